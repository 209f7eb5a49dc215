"""Cleans retrieved text, and cuts it into passages."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from datetime import date
from email.utils import parsedate_to_datetime
from itertools import pairwise
from typing import TYPE_CHECKING

from reflexion.report.text import plain
from reflexion.search.words import STOP_WORDS, UNSPACED

if TYPE_CHECKING:
    from semantic_text_splitter import TextSplitter

PASSAGE_CHARACTERS = 900
# A search result or record up to this length is one thought, and is better left whole.
WHOLE_CHARACTERS = 1600
FRAGMENT_CHARACTERS = 80

_WINDOW = 30_000
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\ufffe\uffff\U000e0000-\U000e007f]")
_FIXED_SPACE = re.compile("[\xa0\u2007\u2009\u202f]")
_OWN_LINE = re.compile(r"[-*•▪–|>#]\s|\[?\d{1,3}[.)\]]\s|[A-Z][\w ]{0,24}:\s")
_UNSPACED = re.compile(f"(?![\uac00-\ud7af])[{UNSPACED}，、]")


def clean(text: str) -> str:
    """`text` without terminal escapes, control characters or characters that hide or reorder."""
    if not text.isprintable():
        text = _FIXED_SPACE.sub(" ", _INVISIBLE.sub("", plain(text)))
    return unicodedata.normalize("NFC", text).strip()


def one_line(text: object, limit: int = 300) -> str:
    line = " ".join(clean(str(text or "")).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def iso_date(value: object) -> str | None:
    """YYYY-MM-DD where the value is a timestamp, and otherwise the value as it was written."""
    written = one_line(value, 40)
    try:
        if re.match(r"\d{4}-\d\d-\d\d", written):
            return date.fromisoformat(written[:10]).isoformat()
        return parsedate_to_datetime(written).date().isoformat()
    except (ValueError, OverflowError):
        return written or None


def unwrap(text: str) -> str:
    """Join lines that were broken only to fit a width, so that sentences stay in one piece."""
    return "\n\n".join(map(_unwrap_paragraph, re.split(r"\n(?:[ \t]*\n)+", text)))


def _unwrap_paragraph(paragraph: str) -> str:
    lines = [stripped for line in paragraph.split("\n") if (stripped := line.strip())]
    if not lines:
        return ""
    full_width = max(36, 0.75 * sorted(map(len, lines))[len(lines) * 3 // 4])
    pieces = [lines[0]]
    for above, line in pairwise(lines):
        if _UNSPACED.match(above[-1]) and _UNSPACED.match(line) and len(above) >= 15:
            joint = ""
        elif _OWN_LINE.match(line) or above[-1] in ".!?。！？|":
            joint = "\n"
        elif (above[-1] == "-" and above[-2:-1].isalpha()) or line[0] == "⁄":
            joint = ""
        else:
            runs_on = line[0].islower() or above.rpartition(" ")[2] in STOP_WORDS
            joint = " " if runs_on or len(above) >= full_width else "\n"
        pieces += [joint, line]
    return "".join(pieces)


@functools.cache
def _splitter() -> "TextSplitter":
    from semantic_text_splitter import TextSplitter

    return TextSplitter(PASSAGE_CHARACTERS)


def split(text: str, whole_up_to: int = PASSAGE_CHARACTERS) -> list[str]:
    """Passages that end at a paragraph where they can, else at a sentence, else at a word."""
    if len(text) <= whole_up_to:
        return [text] if text.strip() else []
    passages: list[str] = []
    for chunk in _chunks(text):
        # A heading or caption belongs with what follows, and says nothing as a passage alone.
        if passages and len(passages[-1]) < FRAGMENT_CHARACTERS:
            passages[-1] += f"\n\n{chunk}"
        else:
            passages.append(chunk)
    return passages


def _chunks(text: str) -> Iterator[str]:
    # The splitter's time grows faster than its input, so it gets a long text a window at a time.
    start = 0
    while start < len(text):
        found = _splitter().chunk_indices(text[start : start + _WINDOW])
        cut_short = start + _WINDOW < len(text) and found and found[-1][0]
        start += found.pop()[0] if cut_short else _WINDOW
        yield from (chunk for _, chunk in found)
