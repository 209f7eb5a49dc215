"""Decide what a round searches."""

from collections.abc import Iterable
from itertools import islice

from reflexion.checking.text import fold, names, sentence_spans, terms
from reflexion.research.evidence import Pool, subject
from reflexion.research.question import as_query, parts, standalone
from reflexion.research.results import Result
from reflexion.research.state import Json, Researcher, State

QUERIES_A_ROUND = 3
PAGES_A_ROUND = 2
FREE_LEADS = 6


def first_round(researcher: Researcher, state: State) -> list[Json]:
    question = standalone(state["question"], state["conversation"])
    if researcher.question_only:
        return as_tasks([question], state)
    wanted = state["rounds"][-1]["queries"]
    asked = parts(state["question"])
    by_part = [_about(part, question) for part in asked] if len(asked) > 1 else []
    if not researcher.model.small:
        return as_tasks([question, *wanted, *by_part], state)[: QUERIES_A_ROUND + 1]
    # Facts that a small model made up in its draft would spoil the search.
    guesses = [" ".join(w for w in q.split() if terms(w) <= terms(question)) for q in wanted]
    sure = as_tasks([question, *by_part], state)
    tasks = as_tasks([question, *by_part, *guesses], state)
    return [t if t in sure else {**t, "guess": True} for t in tasks][: QUERIES_A_ROUND + 1]


def next_round(researcher: Researcher, state: State, result: Result) -> list[Json]:
    """What the check found comes first, but leaves room for what the model asked for."""
    question = standalone(state["question"], state["conversation"])
    gaps = [_about(part, question) for part in result.unanswered]
    gaps += [_about(claim.text, question) for claim in result.failed]
    from_check = [task["query"] for task in as_tasks(gaps, state)]
    wanted = [*from_check[:2], *state["rounds"][-1]["queries"], *from_check[2:]]
    tasks = as_tasks(wanted, state)[:QUERIES_A_ROUND]
    if result.settled:
        return tasks
    pool = Pool(state)
    if researcher.model.small and not researcher.sources.local:
        tasks += _as_leads(_names_to_follow(pool), state)[: QUERIES_A_ROUND - len(tasks)]
    return tasks + _pages(researcher, state, pool, as_query(" ".join(gaps)))


def leads(researcher: Researcher, state: State) -> list[Json]:
    """Where searching is free, look up the names that the first results mention, before revising.

    A fact in two steps has its second half under a name that the question does not hold.
    """
    followed = any(search.get("lead") for search in state["searches"])
    if followed or state["results"] or researcher.question_only or not researcher.sources.local:
        return []
    return _as_leads(_names_to_follow(Pool(state)), state)[:FREE_LEADS]


def as_tasks(wanted: Iterable[str], state: State) -> list[Json]:
    """A task for each query that is not, in other words or order, one already made."""
    seen = {_meaning(search["query"]) for search in state["searches"] if "page" not in search}
    tasks = []
    for query in map(as_query, [wanted] if isinstance(wanted, str) else wanted):
        if len(query) > 1 and _meaning(query) not in seen:
            seen.add(_meaning(query))
            tasks.append({"query": query})
    return tasks


def _meaning(query: str) -> frozenset[str]:
    return frozenset(word.strip("?.,!\"'") for word in fold(query).split())


def _as_leads(wanted: Iterable[str], state: State) -> list[Json]:
    return [{**task, "lead": True} for task in as_tasks(wanted, state)]


def _about(text: str, question: str) -> str:
    """`text`, with the question's subject if it names none of it."""
    named = names(question)[:2]
    return (
        text if not named or terms(" ".join(named)) & terms(text) else f"{text} {' '.join(named)}"
    )


def _names_to_follow(pool: Pool) -> list[str]:
    have = {fold(subject(passage)) for passage in pool.passages}
    worth = dict.fromkeys(names(pool.question)[:2], 2.0)
    for rank, passage in enumerate(islice(pool.ranked(), 2)):
        for start, end in sentence_spans(passage.text):
            sentence = passage.text[start:end]
            fit = 0.2 + sum(pool.asked.get(term, 0) for term in sorted(terms(sentence)))
            for name in names(sentence):
                if not terms(name) <= terms(pool.question) | terms(passage.title):
                    score = fit * min(len(name.split()), 2) / 2 / (rank + 1)
                    worth[name] = max(worth.get(name, 0), score)
    return [name for name in sorted(worth, key=lambda name: -worth[name]) if fold(name) not in have]


def _pages(researcher: Researcher, state: State, pool: Pool, query: str) -> list[Json]:
    """The best pages that have been seen only as snippets."""
    read = {search["page"] for search in state["searches"] if "page" in search}
    tasks: list[Json] = []
    for passage in islice(pool.ranked(), 5):
        if passage.source not in read and researcher.sources.can_read(passage):
            read.add(passage.source)
            tasks.append({"query": query, "page": passage.model_dump()})
    return tasks[:PAGES_A_ROUND]
