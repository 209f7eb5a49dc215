"""Builds passages out of a document's headings, paragraphs and tables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, zip_longest

from reflexion.search.text import WHOLE_CHARACTERS, clean, one_line, split, unwrap

TABLE_CHARACTERS = 600

_BIBLIOGRAPHY_HEADING = re.compile(
    r"^(?:[\dIVX]+\.? +)?(references|(selected )?bibliography|(works|literature) cited|citations"
    r"|further reading|literatur(verzeichnis)?|références|bibliographie|referencias|bibliografía"
    r"|参考文献):? *$",
    re.IGNORECASE | re.MULTILINE,
)
_UNIT = re.compile(r"(?!(?i:n/?a|none|null|tbd|[-–—?])$)\D{1,8}")
_YEAR = re.compile(r"\b(?:1[89]|20)\d\d[a-z]?\b")
_CITATION = re.compile(
    r"^(?:\[\d+\] |\d+\. )?(?:[A-Z][\w'’-]+,? (?:[A-Z]\.[ ,]|[A-Z]{1,2}[,.] |et al)|[A-Z]\. ?[A-Z])"
    r".*\b(?:1[89]|20)\d\d|\. (?:ISBN |doi:)",
    re.MULTILINE,
)


@dataclass
class Part:
    """A passage before it has a source. `record` numbers the records of a JSONL file."""

    text: str
    page: int | None = None
    section: str | None = None
    title: str | None = None
    date: str | None = None
    record: int | None = None


@dataclass
class Document:
    """`parts` may be lazy, and `problems` is complete only once they have all been read."""

    parts: Iterable[Part] = ()
    title: str | None = None
    date: str | None = None
    problems: list[str] = field(default_factory=list)


def is_bibliography(part: Part) -> bool:
    """A list of other works: full of the subject's words, but with no answers in it."""
    if part.section and _BIBLIOGRAPHY_HEADING.fullmatch(part.section.rpartition(": ")[2]):
        return bool(_YEAR.search(part.text)) or part.text.startswith(part.section)
    lines = part.text.count("\n") + 1
    if lines < 3 or len(_YEAR.findall(part.text)) < 3:
        return False
    return len(_CITATION.findall(part.text)) >= max(3, lines / 3)


def prose_parts(text: str, page: int | None = None, section: str | None = None) -> list[Part]:
    return [Part(chunk, page, section) for chunk in split(clean(text))]


def plain_parts(pages: Iterable[tuple[int | None, str]]) -> Iterator[Part]:
    """Text with no markup, in which the one section that can be told apart is the bibliography."""
    heading: str | None = None
    for page, text in pages:
        text = clean(text)
        starts = [0, *(found.start() for found in _BIBLIOGRAPHY_HEADING.finditer(text)), len(text)]
        for start, end in pairwise(starts):
            opening = _BIBLIOGRAPHY_HEADING.match(text, start, end)
            heading = opening[0].strip() if opening else heading
            for index, part in enumerate(prose_parts(unwrap(text[start:end]), page)):
                # An appendix may follow, and is known by its lack of years.
                if not (opening and index == 0) and len(_YEAR.findall(part.text)) < 2:
                    heading = None
                part.section = heading
                yield part


def table_parts(
    header: Sequence[str], rows: Iterable[Sequence[str]], section: str | None = None
) -> Iterator[Part]:
    """A few rows a passage. Each cell follows its column's name, so a row can be quoted alone."""
    names = [one_line(name) for name in header]
    lines: list[str] = []
    rows = iter(rows)
    opening = list(islice(rows, 2))
    if len(opening) == 2 and _holds_units(*opening):
        units = zip_longest(names, opening.pop(0), fillvalue="")
        names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in units]
    for row in chain(opening, rows):
        labels = names + [""] * (len(row) - len(names))
        cells = [(name, " ".join(cell.split())) for name, cell in zip(labels, row, strict=False)]
        line = clean("; ".join(f"{name}: {cell}" if name else cell for name, cell in cells if cell))
        if lines and sum(map(len, lines)) + len(line) > TABLE_CHARACTERS:
            yield from _row_parts(lines, section)
            lines = []
        if line:
            lines.append(line)
    yield from _row_parts(lines, section)


def _holds_units(row: Sequence[str], below: Sequence[str]) -> bool:
    """True of a row with nothing but signs such as "kg" or "$", each above a number."""
    filled = [pair for pair in zip_longest(row, below, fillvalue="") if pair[0]]
    return bool(filled) and all(_UNIT.fullmatch(a) and b[-1:].isdigit() for a, b in filled)


def _row_parts(lines: list[str], section: str | None) -> Iterator[Part]:
    for index, chunk in enumerate(split("\n".join(lines), WHOLE_CHARACTERS)):
        # The rest of a very long row still says which row it belongs to.
        row_name = f"{one_line(lines[0].partition('; ')[0], 100)}; … " if index else ""
        yield Part(row_name + chunk, section=section)
