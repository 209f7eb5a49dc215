"""Picks the best parts of a long text, and fuses the rankings of several backends."""

import math
from collections import Counter, defaultdict

from reflexion.run import Passage
from reflexion.search.text import WHOLE_CHARACTERS, split
from reflexion.search.words import query_terms, terms

LONGEST_TEXT = 2_000_000
# The usual constants of BM25 and of reciprocal rank fusion.
_K1, _B = 1.2, 0.75
_FUSION_OFFSET = 60


def with_text(passage: Passage, text: str) -> Passage:
    return Passage(**passage.model_dump(exclude={"id", "text"}), text=text)


def best_parts(page: list[Passage], query: str, count: int) -> list[Passage]:
    """The `count` passages of one page that match best, or its opening where none matches."""
    parts = [
        (passage, text)
        for passage in page
        for text in split(passage.text[:LONGEST_TEXT], WHOLE_CHARACTERS)
    ]
    parts = list({text: (passage, text) for passage, text in parts}.values())
    scores = _bm25([text for _, text in parts], query)
    order = sorted(range(len(parts)), key=lambda index: -scores[index])
    best = [index for index in order if scores[index]] or order
    return [with_text(*parts[index]) for index in best[:count]]


def _bm25(texts: list[str], query: str) -> list[float]:
    counts = [Counter(terms(text)) for text in texts]
    mean_length = sum(count.total() for count in counts) / max(len(counts), 1)
    scores = [0.0] * len(texts)
    for term in query_terms(query):
        holders = [index for index, count in enumerate(counts) if term in count]
        rarity = math.log(1 + (len(texts) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index in holders:
            times, length = counts[index][term], counts[index].total()
            scores[index] += rarity * times / (times + _K1 * (1 - _B + _B * length / mean_length))
    return scores


def fuse(rankings: list[list[Passage]]) -> list[Passage]:
    """Reciprocal rank fusion. A page that several backends found rises, and repeats are merged."""
    votes: defaultdict[tuple[str, int | None], dict[int, float]] = defaultdict(dict)
    entries = []
    for backend, ranking in enumerate(rankings):
        for rank, passage in enumerate(ranking):
            vote = 1 / (_FUSION_OFFSET + rank)
            votes[passage.source, passage.page].setdefault(backend, vote)
            entries.append((backend, vote, passage))

    def score(entry: tuple[int, float, Passage]) -> float:
        backend, vote, passage = entry
        others = votes[passage.source, passage.page]
        return vote + sum(theirs for other, theirs in others.items() if other != backend)

    return _merged([passage for _, _, passage in sorted(entries, key=score, reverse=True)])


def _merged(passages: list[Passage]) -> list[Passage]:
    """One copy of each text, in the best place. Within a page, a text absorbs its excerpts."""
    kept: list[tuple[str, Passage]] = []
    for passage in passages:
        wording = " ".join(passage.text.casefold().split())
        for index, (earlier_wording, earlier) in enumerate(kept):
            same_page = (earlier.source, earlier.page) == (passage.source, passage.page)
            # The same words under another title or date can state another fact.
            same_heading = (earlier.title, earlier.date) == (passage.title, passage.date)
            repeats = same_page and (wording in earlier_wording or earlier_wording in wording)
            if repeats or (wording == earlier_wording and same_heading):
                longer = len(wording) > len(earlier_wording)
                fuller = passage if longer else earlier
                dated = fuller.model_copy(update={"date": earlier.date or passage.date})
                kept[index] = (wording if longer else earlier_wording, dated)
                break
        else:
            kept.append((wording, passage))
    return [passage for _, passage in kept]
