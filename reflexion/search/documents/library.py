"""The user's documents as a search backend."""

import json
import math
import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from tantivy import Occur, Query

from reflexion.aio import in_thread
from reflexion.errors import SetupError
from reflexion.events import Listener
from reflexion.run import Passage
from reflexion.search.backend import Service
from reflexion.search.documents.folder import Listing, list_files
from reflexion.search.documents.index import BODY_WEIGHT, SCHEMA, Index, name_key
from reflexion.search.text import one_line
from reflexion.search.words import STOP_WORDS, query_terms, terms

HEADING_BOOST = 0.3
PAIR_BOOST = 0.2
NAMED_BOOST = 0.5
EXACT_NAME_BOOST = 3.0
LONGEST_NAME_WORDS = 8
LINK_SHARE = 0.4
HITS_WITH_LINKS = 2
HITS_WITH_NEIGHBOUR = 2
PROBLEMS_SHOWN = 20

Stored = dict[str, Any]


class Library(Service):
    name = "documents"
    query_limit = 1000
    local = True

    def __init__(
        self, paths: Sequence[str | os.PathLike[str]], home: Path, results: int, on_event: Listener
    ) -> None:
        self._listing = list_files(paths, home)
        self._index = Index(self._listing, home, on_event)
        self._results = results
        self.warnings = _warnings(self._listing, self._index)
        counts = [entry["passages"] for entry in self._index.entries.values() if entry["passages"]]
        if not counts:
            advice = "Give --docs PDF, DOCX, HTML, Markdown, text, CSV or JSONL files."
            where = ", ".join(map(str, paths))
            raise SetupError(f"Nothing in {where} could be read. {[*self.warnings, advice][0]}")
        loaded = f"Loaded {_count(len(counts), 'file')}, {_count(sum(counts), 'passage')}."
        on_event({"event": "notice", "message": loaded})

    async def search(self, query: str) -> list[Passage]:
        return await in_thread(self._search, query)

    def _search(self, query: str) -> list[Passage]:
        matching = _matching(query)
        hits = self._best(matching, self._results)
        if links := self._links(hits[:HITS_WITH_LINKS]):
            promoted = self._best(matching.or_should_match(*links), self._results + 1)
            hits = _distinct([hits[0], *promoted])[: self._results]
        neighbours = [part for hit in hits[:HITS_WITH_NEIGHBOUR] for part in self._after(hit)]
        return [self._passage(hit) for hit in _distinct(hits + neighbours)]

    def _best(self, query: Query, limit: int) -> list[Stored]:
        searcher = self._index.searcher
        # Copies of one file would fill every place, so look further and keep one of each text.
        found = searcher.search(query, limit * 4, count=False, weight_by_field="weight").hits
        parts = [json.loads(searcher.doc(at)["part"][0]) | {"score": score} for score, at in found]
        return _distinct(parts)[:limit]

    def _links(self, hits: list[Stored]) -> list[Query]:
        """Extra for the documents that the best hits mention by title, as a reader would follow."""
        links = []
        for hit in hits:
            # "notes" in a sentence is a word, and not a mention of notes.txt.
            capitalised = terms(" ".join(w for w in hit["text"].split() if not w.islower()))
            phrases = (name for name in _names(terms(hit["text"])) if " " in name)
            names = {*phrases, *capitalised} - STOP_WORDS - {name_key(hit["title"])}
            named = Query.term_set_query(SCHEMA, "name", list(names))
            bonus = LINK_SHARE * hit["score"] / math.log2(2 + BODY_WEIGHT)
            links.append(Query.const_score_query(named, bonus))
        return links

    def _after(self, hit: Stored) -> list[Stored]:
        same_file = Query.term_query(SCHEMA, "file", hit["file"])
        next_place = Query.term_query(SCHEMA, "position", hit["position"] + 1)
        following = self._best(same_file.and_must_match(next_place), 1)
        return [part for part in following if part["record"] == hit["record"] and part["weight"]]

    def _passage(self, part: Stored) -> Passage:
        label = self._listing.files[self._index.entries[part["file"]]["path"]].label
        source = label + (f"#{part['record']}" if part["record"] else "")
        shown = {name: part[name] for name in ("title", "page", "section", "date", "text")}
        return Passage(source=source.encode(errors="replace").decode(), **shown)


def _matching(query: str) -> Query:
    """BM25 on the words, with extra for headings, adjacent words, and titles named in full."""
    wanted, words = query_terms(query), terms(query)

    def term(field: str, value: str) -> Query:
        return Query.term_query(SCHEMA, field, value, "freq")

    clauses = [(term("body", word), 1.0) for word in wanted]
    clauses += [(term("heading", word), HEADING_BOOST) for word in wanted]
    clauses += [
        (Query.phrase_query(SCHEMA, "body", list(pair)), PAIR_BOOST)
        for pair in dict.fromkeys(pairwise(words))
        if set(pair) <= set(wanted)
    ]
    clauses += [(term("name", name), NAMED_BOOST) for name in dict.fromkeys(_names(words))]
    clauses.append((term("name", name_key(query) or "?"), EXACT_NAME_BOOST))
    return Query.boolean_query(
        [(Occur.Should, Query.boost_query(clause, boost)) for clause, boost in clauses]
    )


def _names(words: list[str]) -> Iterator[str]:
    """Every run of words that could be a title."""
    for start in range(len(words)):
        for end in range(start + 1, min(start + LONGEST_NAME_WORDS, len(words)) + 1):
            if not STOP_WORDS.issuperset(words[start:end]):
                yield " ".join(words[start:end])


def _distinct(parts: list[Stored]) -> list[Stored]:
    firsts: dict[tuple[str, ...], Stored] = {}
    for part in parts:
        firsts.setdefault((part["title"], part["date"], part["text"]), part)
    return list(firsts.values())


def _warnings(listing: Listing, index: Index) -> list[str]:
    problems = list(listing.problems)
    for entry in index.entries.values():
        for problem in entry["problems"]:
            named = problem.replace(entry["path"], listing.files[entry["path"]].label)
            problems.append(named if entry["passages"] else f"Skipped: {named}")
    if len(problems) > PROBLEMS_SHOWN + 1:
        rest = len(problems) - PROBLEMS_SHOWN
        problems[PROBLEMS_SHOWN:] = [f"{rest:,} more files could not be read in full."]
    if others := listing.other_types:
        names = ", ".join(others[:5]) + (", …" if len(others) > 5 else "")
        problems.append(
            f"Skipped {_count(len(others), 'file')} of other types ({names}). "
            "Save as PDF, DOCX, HTML, Markdown, text, CSV or JSONL to include them."
        )
    return [one_line(problem, 600) for problem in problems]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
