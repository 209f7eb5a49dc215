"""What can be said of a claim whose evidence is in another language: only its digits compare."""

import re
from collections.abc import Sequence

from reflexion.checking.base import Statement
from reflexion.checking.evidence import sentences_of
from reflexion.checking.text import language, language_differs
from reflexion.run import Passage

_NUMBER = re.compile(r"\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}\b)*")
# Up to here a source may spell a number out, or name it as a month.
_LARGEST_SPELT = 20


def is_foreign(statement: Statement, passages: Sequence[Passage]) -> bool:
    """Whether at least half of the passages are in another language than the statement."""
    text = statement.text if language(statement.text) else f"{statement.text} {statement.question}"
    foreign = sum(language_differs(text, passage.text) for passage in passages)
    return bool(foreign) and foreign * 2 >= len(passages)


def unmatched_number(text: str, passages: Sequence[Passage]) -> str:
    """The reason, if no passage has the digits of some number, however they are grouped."""
    given = {_digits(n) for p in passages for n in _NUMBER.findall(f"{p.title} | {p.text}")}
    wanted = [n for n in _NUMBER.findall(text) if _digits(n) not in given and _is_comparable(n)]
    if wanted:
        items = (item for s in sentences_of(text, passages) for item in s.reading.items)
        given |= {_digits(f"{item.quantity.value:f}") for item in items if item.quantity}
    for number in wanted:
        digits = _digits(number)
        if not any(digits == other or digits == _rounded(other, len(digits)) for other in given):
            return f"no passage gives {number}"
    return ""


def _digits(number: str) -> str:
    return "".join(str(int(digit)) for digit in number if digit.isdecimal()).strip("0")


def _is_comparable(number: str) -> bool:
    is_date = re.fullmatch(r"\d\d?\.\d\d?\.\d+", number)
    return not is_date and not (len(number) < 3 and int(number) <= _LARGEST_SPELT)


def _rounded(digits: str, length: int) -> str:
    """1187432 at length 2 is 12, as in "1,2 Millionen". A year is too short to be rounded."""
    if not 4 < len(digits) < 30 or not 0 < length < len(digits):
        return digits
    return str(round(int(digits), length - len(digits))).strip("0")
