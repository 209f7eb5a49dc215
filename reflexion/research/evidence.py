"""Choose the passages that fit a prompt, and cut each to the sentences that matter."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from reflexion.checking.text import fold, sentence_spans, strip_footnotes, terms
from reflexion.report.text import one_line, plain
from reflexion.research.question import standalone
from reflexion.research.results import best_index, results_of
from reflexion.research.state import State, passages_of
from reflexion.run import Passage

Weights = Mapping[str, float]

_LEAST_EXCERPT = 200
# Past the best two, a weaker passage only slows and misleads a small model.
_WORTH_READING = 0.7


@dataclass(frozen=True)
class Excerpt:
    """`number` is the passage's place in the run, so it is the same in every prompt."""

    number: int
    passage: Passage
    text: str


def choose(state: State, chars: int, *, small: bool = False) -> list[Excerpt]:
    """The best passages, in order, within `chars` characters. No one takes more than its share."""
    pool = Pool(state)
    numbers = {passage.id: number for number, passage in enumerate(pool.passages, 1)}
    share = max(chars // 6, min(chars * 2 // 5, 600))
    excerpts: list[Excerpt] = []
    for passage in pool.ranked(least=_WORTH_READING if small else -math.inf):
        if chars < _LEAST_EXCERPT and excerpts:
            break
        text = _trim(passage.text, pool.focus(passage), min(share, chars))
        excerpts.append(Excerpt(numbers[passage.id], passage, text))
        chars -= len(text) + len(passage.title[:120])
    return excerpts


class Pool:
    """All that a run has retrieved, weighed against its question."""

    def __init__(self, state: State) -> None:
        self.passages = passages_of(state)
        self.question = standalone(state["question"], state["conversation"])
        self._terms = {
            p.id: terms(f"{p.title} {p.section or ''}") | terms(p.text) for p in self.passages
        }
        counts = Counter(term for found in self._terms.values() for term in found)
        self._rarity = {t: math.log(1 + len(self.passages) / n) for t, n in counts.items()}
        self.asked = self._weigh(terms(self.question))
        self._queries: dict[str, set[str]] = defaultdict(set)
        self._context: set[tuple[str, str]] = set()
        self._leads: dict[str, list[str]] = defaultdict(list)
        self._standing: dict[str, float] = defaultdict(float)
        self._read_searches(state)
        self._read_checks(state)

    def ranked(self, least: float = -math.inf) -> Iterator[Passage]:
        """Best first, where a passage gains by adding to, or being named by, those before it."""
        score = {p.id: self._own_score(p) for p in self.passages}
        remaining, uncovered = list(self.passages), dict(self.asked)
        links: dict[str, float] = defaultdict(float)
        taken: Counter[str] = Counter()

        def gain(passage: Passage) -> float:
            crowding = 0.3 * max(taken[passage.source] - 1, 0)
            return (
                score[passage.id]
                + self._share(uncovered, passage)
                + 0.8 * links[passage.id]
                - crowding
            )

        while remaining:
            best = max(remaining, key=gain)
            if taken.total() >= 2 and gain(best) < least:
                return
            yield best
            remaining.remove(best)
            uncovered = {t: w for t, w in uncovered.items() if t not in self._terms[best.id]}
            taken[best.source] += 1
            if taken.total() <= 2:
                for other in remaining:
                    links[other.id] = max(links[other.id], self._link(best, other) / taken.total())

    def _own_score(self, passage: Passage) -> float:
        named = 0.0
        if mentions(self.question, name := subject(passage)):
            named = min(1.0, 3 * sum(self.asked.get(term, 0) for term in sorted(terms(name))))
        return self._standing[passage.id] + 0.5 * self._share(self.asked, passage) + 0.5 * named

    def _link(self, first: Passage, second: Passage) -> float:
        """How plainly `second` carries on from `first`, or is about something that it brings up."""
        if first.title == second.title:
            return float(first.source == second.source and (first.id, second.id) in self._context)
        name = subject(second)
        if mentions(first.text, name) and not terms(name) <= terms(first.title):
            return 1.0
        return 0.7 * any(mentions(first.text, lead) for lead in self._leads[second.id])

    def focus(self, passage: Passage) -> Weights:
        """The terms that make a sentence of this passage worth showing."""
        sought = self._weigh(t for query in self._queries[passage.id] for t in terms(query))
        return {term: weight / 2 for term, weight in sought.items()} | dict(self.asked)

    def _weigh(self, wanted: Iterable[str]) -> Weights:
        weights = {term: self._rarity[term] for term in sorted(set(wanted)) if term in self._rarity}
        total = sum(weights.values())
        return {term: weight / total for term, weight in weights.items()}

    def _share(self, weights: Weights, passage: Passage) -> float:
        return sum(weight for term, weight in weights.items() if term in self._terms[passage.id])

    def _read_searches(self, state: State) -> None:
        """A backend knows meanings that shared words miss, so its ranking counts too."""
        for search in state["searches"]:
            is_new = search["round"] == len(state["rounds"])
            is_long_shot = search.get("lead") or search.get("guess")
            weight = 0.1 if is_long_shot else 0.4 if is_new else 0.3
            # A search ends with the passages that follow its best hits in their documents.
            self._context.update(product(search["passages"][:2], search["passages"][1:][-2:]))
            for rank, found in enumerate(search["passages"]):
                self._standing[found] = max(self._standing[found], weight / (1 + rank / 2))
                if not is_long_shot:
                    self._queries[found].add(search["query"])
                elif rank == 0 and search.get("lead") and _is_distinctive(search["query"]):
                    self._leads[found].append(search["query"])

    def _read_checks(self, state: State) -> None:
        """Keep what the best answer rests on, and let other passages have their turn."""
        results = results_of(state)
        if not results:
            return
        cited = [c for claim in results[best_index(results)].supported for c in claim.citations]
        for citation in cited:
            self._queries[citation.passage].add(citation.quote)
        kept = {citation.passage for citation in cited}
        for shown in {found for earlier in state["rounds"] for found in earlier["passages"]}:
            self._standing[shown] += 0.3 if shown in kept else -0.3


def subject(passage: Passage) -> str:
    """The title, less a qualifier or a site's name after it."""
    return re.split(r", | \(| [-–—|] ", passage.title)[0].strip()


def _is_distinctive(name: str) -> bool:
    """A lone capitalised word is as often a month or a nationality as a subject."""
    return " " in name or name.isupper()


def mentions(text: str, name: str) -> bool:
    name = fold(name)
    if len(name) < 3 or name not in (folded := fold(text)):
        return False
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", folded))


def _trim(text: str, focus: Weights, limit: int) -> str:
    text = strip_footnotes(text)
    if len(text) <= limit:
        return text
    spans = sentence_spans(text)
    own = [sum(focus.get(term, 0) for term in sorted(terms(text[a:b]))) for a, b in spans]
    # The opening names the subject or heads the table, and an answer often follows its best match.
    worth = [score + (own[at - 1] / 3 if at else 1) for at, score in enumerate(own)]
    kept: dict[int, str] = {}
    for at in sorted(range(len(spans)), key=lambda at: -worth[at]):
        sentence = text[slice(*spans[at])]
        room = limit // 2 if at == 0 and len(spans) > 1 else limit
        if len(sentence) > room and len(kept) < 2 and room > _LEAST_EXCERPT // 2:
            sentence = _window(sentence, focus if at else {}, room - 2)
        if len(sentence) <= limit:
            kept[at] = sentence
            limit -= len(sentence) + 1
    joints = {at: "\n" if "\n" in text[spans[at - 1][1] : spans[at][0]] else " " for at in kept}
    return "".join(joints[at] + kept[at] for at in sorted(kept)).strip()


def _window(sentence: str, focus: Weights, size: int) -> str:
    starts = range(0, len(sentence) - size // 2, size // 2)
    start = max(
        starts, key=lambda a: sum(focus.get(t, 0) for t in sorted(terms(sentence[a : a + size])))
    )
    piece = sentence[start : start + size]
    return (piece.partition(" ")[2] if start and " " in piece else piece).rsplit(" ", 1)[0] + "…"


def inert(text: str) -> str:
    """`text` unable to open a passage, close the list of them, or hold a template's tokens."""
    text = re.sub(r"(?m)^(\s*)\[(\d+)\]", r"\1(\2)", "\n".join(plain(text).splitlines()))
    return re.sub(r"(?i)<(\||/?passages>)", r"< \1", text)


def as_text(excerpts: Iterable[Excerpt], *, small: bool) -> str:
    blocks = []
    for excerpt in excerpts:
        passage = excerpt.passage
        title = one_line(strip_footnotes(passage.title or passage.source), 120)
        if passage.section and passage.section != passage.title:
            title += f": {one_line(strip_footnotes(passage.section), 80)}"
        dated = f" ({one_line(passage.date, 30)})" if passage.date else ""
        text = re.sub(r"\n\s*\n", "\n", inert(excerpt.text))
        # A small model that copies a double quote ends its JSON string early.
        text = text.replace('"', "") if small else text
        blocks.append(f"[{excerpt.number}] {inert(title + dated)}\n{text}")
    return "\n\n".join(blocks)
