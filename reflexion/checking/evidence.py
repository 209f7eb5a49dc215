"""Picks the passages that could support a claim, and the sentences in them that bear on it."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reflexion.checking import words
from reflexion.checking.base import Quote, Statement
from reflexion.checking.reading import Item, Reading, read
from reflexion.checking.text import fold, name_spans, names, sentence_spans, terms
from reflexion.run import Passage

MOST_PASSAGES = 3
MOST_SENTENCES = 24
MOST_QUOTES = 4


@dataclass(frozen=True, eq=False)
class Sentence:
    quote: Quote
    reading: Reading
    heading: Reading


def heading_of(passage: Passage) -> str:
    return f"{passage.title} | {passage.section}" if passage.section else passage.title


def vocabulary(passage: Passage) -> frozenset[str]:
    return _vocabulary(passage.text, heading_of(passage))


@functools.lru_cache(maxsize=2048)
def _vocabulary(text: str, heading: str) -> frozenset[str]:
    return terms(text) | terms(heading)


def ranked(text: str, passages: Sequence[Passage], hints: Sequence[Passage]) -> list[Passage]:
    """The passages by the terms that they share with `text`, and then by the model's hint."""
    wanted, hinted = terms(text), {hint.id for hint in hints}
    usable = {passage.id: passage for passage in passages if passage.text.strip()}
    return sorted(usable.values(), key=lambda p: (-len(wanted & vocabulary(p)), p.id not in hinted))


def groups(
    statement: Statement, text: str, passages: Sequence[Passage]
) -> Iterator[tuple[Passage, ...]]:
    """What to try: the cited passages, then the best ones alone, then the best ones in pairs."""
    eligible = _about_the_subject(statement, passages)
    hints = [hint for hint in ranked(text, statement.hints, ()) if hint in eligible]
    if hints:
        yield tuple(hints[: 2 * MOST_PASSAGES])
    order = ranked(text, eligible, hints)
    best = order[:MOST_PASSAGES]
    yield from ((passage,) for passage in best if [passage] != hints)
    wanted = terms(text)
    for first in best:
        rest = wanted - vocabulary(first)
        others = [other for other in order if rest & vocabulary(other)]
        others.sort(key=lambda other: -len(rest & vocabulary(other)))
        linked = (other for other in others[:8] if _are_linked(text, first, other))
        if second := next(linked, None):
            yield first, second


def _about_the_subject(statement: Statement, passages: Sequence[Passage]) -> Sequence[Passage]:
    """For "He was born in 1950", not the passages that open on someone never mentioned."""
    if fold(statement.text.split(" ")[0]) not in words.PRONOUNS:
        return passages
    earlier = [statement.before[start:end] for start, end in sentence_spans(statement.before)]
    # A lone name in mid-sentence is more often a place or a nationality than a subject.
    subjects = [n for said in earlier for n in names(said) if " " in n or n == names(said)[0]]
    mentioned = terms(" ".join(subjects + names(statement.question)))
    sources = {passage.source for passage in passages if mentioned & vocabulary(passage)}
    if not sources:
        return passages
    return [p for p in passages if p.source in sources or not _opens_on_a_name(p.text)]


def _opens_on_a_name(text: str) -> bool:
    return any(start <= len("The ") for start, _ in name_spans(text[:60])[:1])


def _are_linked(claim: str, first: Passage, second: Passage) -> bool:
    """Whether two passages can be about the same matter, so that joining them invents nothing."""
    if first.source and first.source == second.source:
        return True
    pairs = ((first, second), (second, first))
    return all(_is_mentioned(this, terms(claim)) for this, _ in pairs) or any(
        _opens_on_a_name(this.text) and _is_mentioned(this, terms(other.text))
        for this, other in pairs
    )


def _is_mentioned(passage: Passage, elsewhere: frozenset[str]) -> bool:
    if not _opens_on_a_name(passage.text):
        return True
    subjects = [*names(passage.text[:200])[:1], re.sub(r"\(.*", "", passage.title)]
    return any(
        terms(name) and len(terms(name) & elsewhere) * 2 > len(terms(name)) for name in subjects
    )


def sentences_of(text: str, passages: Sequence[Passage]) -> list[Sentence]:
    """The sentences of the passages, in order. A long passage gives those nearest to `text`."""
    found = []
    for passage in passages:
        rows = _readable(passage.text)
        if len(rows) > MOST_SENTENCES:
            wanted = terms(text)
            nearest = sorted(rows, key=lambda row: -len(wanted & terms(row[2])))
            rows = tuple(sorted(nearest[:MOST_SENTENCES]))
        heading = read(heading_of(passage))
        found += [Sentence(Quote(passage, a, b), read(said), heading) for a, b, said in rows]
    return found


@functools.lru_cache(maxsize=1024)
def _readable(text: str) -> tuple[tuple[int, int, str], ...]:
    """Each sentence's place and words. A table row is read with the header of each cell."""
    rows = []
    header: list[str] = []
    for start, end in sentence_spans(text):
        said = text[start:end]
        cells = [cell.strip() for cell in said.strip("|").split("|")]
        if not re.search(r"[^\W_]", said):
            continue
        if len(cells) > 1 and len(cells) == len(header):
            said = " | ".join(_labelled(*pair) for pair in zip(header, cells, strict=True))
        else:
            header = cells if len(cells) > 1 and not any(map(str.isdecimal, cells[:1])) else []
        rows.append((start, end, said))
    return tuple(rows)


def _labelled(label: str, cell: str) -> str:
    """Under "Height (m)", 42 reads "height 42 m"."""
    unit = re.search(r"\((?:in )?([$€£]?) ?(.*?)\)", label)
    if unit and re.fullmatch(r"[\d.,]+", cell):
        label, cell = (
            label.replace(unit[0], ""),
            f"{unit[1]}{cell}{'' if unit[1] else ' '}{unit[2]}",
        )
    return f"{label.lower()} {cell}"


def is_stated(item: Item, stems: frozenset[str]) -> bool:
    return not item.senses.isdisjoint(stems)


def choose(
    claim: Reading, sentences: Sequence[Sentence], needed: Sequence[Sentence]
) -> list[Sentence]:
    """`needed`, and the fewest other sentences that hold the most of the claim's words."""

    def held(sentence: Sentence, wanted: list[frozenset[str]]) -> int:
        return sum(not senses.isdisjoint(sentence.reading.stems) for senses in wanted)

    # Each word of a name counts by itself, lest one John stand in for another.
    wanted = [word.senses for word in claim.of("word")]
    wanted += [frozenset([part]) for name in claim.of("name") for part in name.stems]
    chosen = list(dict.fromkeys(needed))
    while len(chosen) < MOST_QUOTES and sentences:
        said = frozenset[str]().union(*(sentence.reading.stems for sentence in chosen))
        missing = [senses for senses in wanted if senses.isdisjoint(said)]
        best = max(
            sentences,
            key=lambda s: (
                held(s, missing),
                held(s, wanted),
                bool(s.reading.negative_clauses) == bool(claim.negative_clauses),
            ),
        )
        if chosen and not held(best, missing):
            break
        chosen.append(best)
    return chosen


def as_quotes(chosen: Sequence[Sentence], passages: Sequence[Passage]) -> tuple[Quote, ...]:
    """The quotes in reading order, with neighbouring sentences joined."""
    quotes: list[Quote] = []
    for passage in passages:
        spans = {(s.quote.start, s.quote.end) for s in chosen if s.quote.passage.id == passage.id}
        for start, end in sorted(spans):
            last = quotes[-1] if quotes and quotes[-1].passage is passage else None
            if last and not passage.text[last.end : start].strip(" "):
                start = quotes.pop().start
            quotes.append(Quote(passage, start, end))
    return tuple(quotes)
