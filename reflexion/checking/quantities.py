"""Reads numbers, measurements and dates, however they are spelt, and compares them."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reflexion.checking.text import CJK, is_unspaced
from reflexion.checking.units import (
    MONTHS,
    NUMBER_WORDS,
    ORDINAL_WORDS,
    SCALES,
    SHORT_SCALES,
    UNITS,
    Unit,
)

Bound = Literal["", "about", "over", "under"]
CALENDAR = ("year", "decade", "month", "day")
# How far from a round figure "about" and "more than" reach.
ABOUT, BEYOND = 0.1, 2.0
_WRITTEN_ALIKE = (
    {"year", "count"},
    {"ordinal", "count"},
    {"degrees", "celsius"},
    {"degrees", "fahrenheit"},
)


@dataclass(frozen=True)
class Quantity:
    """`value` is as written, in `unit`; `step` is the place value of its last significant digit.

    A `day` has the value 503 for 3 May. A `minor` one, such as "one", is often no count at all.
    """

    start: int
    end: int
    value: float
    unit: Unit
    step: float = 1.0
    bound: Bound = ""
    minor: bool = False

    @property
    def kind(self) -> str:
        return self.unit.kind

    @property
    def amount(self) -> float:
        return self.value * self.unit.size


def _either(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_LETTER = rf"[^\W\d_{CJK}]"
_SPELT = _either([*NUMBER_WORDS, *SCALES.keys() - {"bn"}])
_START = re.compile(r"\d+|[^\W\d_]+")
_OPENERS = frozenset([*NUMBER_WORDS, *ORDINAL_WORDS, *SCALES, *MONTHS, "half", "quarter"])
_MONTH = rf"(?P<month>{_either(MONTHS)})\b"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_DATES = [
    re.compile(r"(?P<year>\d{4})[-/](?P<month>[01]\d)[-/](?P<day>[0-3]\d)(?!\d)(?:t[\d:+.z-]+\w)?"),
    re.compile(r"(?P<day>[0-3]?\d)\.(?P<month>[01]?\d)\.(?P<year>\d{4})\b"),
    re.compile(rf"{_DAY}\.?(?: of)?[ -]{_MONTH}(?:\.?,?[ -](?P<year>\d{{4}})\b)?"),
    re.compile(rf"{_MONTH}\.? (?:the )?{_DAY}\b(?![.,:]\d\d?\b)(?:,? ?(?P<year>\d{{4}})\b)?"),
    re.compile(rf"{_MONTH}(?:\.?,? (?:of )?(?P<year>\d{{4}})\b)?"),
]
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5}
_FRACTION = re.compile(rf"(?:(one|two|three|four)[ -])?({_either(_PARTS)})s?(?= of )")
_SLASHED = re.compile(r"(\d\d?)/(\d\d?)/(\d{4})\b")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))? ?([ap])\.?m\b\.?|(\d\d?):(\d\d)(?::\d\d)?\b")
_DIGITS = re.compile(r"\d{1,3}(?:([, '’])\d{3})(?:\1\d{3})*(?:\.\d+)?(?!\d)|\d+(?:[.,]\d+)*")
_WORDS = re.compile(
    rf"(?:half a )?(?:{_SPELT})\b(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_SPELT})\b)*"
)
_SCALE = re.compile(rf"[ -]?({_either(SCALES)})s?\b")
_SHORT_SCALE = re.compile(rf"({_either(SHORT_SCALES)})\b")
_UNIT = re.compile(rf"[ -]?({_either(UNITS)})(?!{_LETTER})")
_CURRENCY = re.compile(r"(us\$|[$€£¥₹]|\b(?:usd|eur|gbp|chf|jpy|cny|inr)) ?$")
_RANGE = re.compile(r" ?(?:[–—-]|to|and|or) ?")
_BOUNDS: dict[Bound, str] = {
    "about": r"about|around|approximately|approx\.|roughly|nearly|almost|some|circa|estimated|~",
    "over": r"no (?:less|fewer) than|at least|exceed\w*|>|"
    r"(?:more|(?:great|high|tall|long|larg)er) than|over|above",
    "under": r"no more than|(?:less|fewer|lower) than|under|below|at most|up to|<",
}
_BOUND = re.compile(
    rf"(?<!\w)(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _BOUNDS.items())})(?: an?)? ?$"
)


def find_quantities(text: str, *, decimal_comma: bool = False) -> list[Quantity]:
    """The quantities of a sentence, in order. A date gives its day and its year apart."""
    lower = "".join(letter.lower()[0] for letter in text) if "İ" in text else text.lower()
    found: list[Quantity] = []
    for opener in _START.finditer(lower):
        at = opener.start()
        if (found and at < found[-1].end) or not (opener[0].isdecimal() or opener[0] in _OPENERS):
            continue
        inside_word = at and lower[at - 1].isalpha() and not is_unspaced(lower[at - 1])
        if inside_word and not _CURRENCY.search(lower, max(at - 4, 0), at):
            continue
        found += (
            _fraction(lower, at)
            or _moment(text, lower, at)
            or _number(text, lower, at, decimal_comma)
        )
    return list(_with_ranges_filled(lower, found))


def _fraction(lower: str, at: int) -> list[Quantity]:
    part = _FRACTION.match(lower, at)
    lead = lower[max(at - 8, 0) : at]
    if not part or re.search(r"\b(?:the|first|second|third|fourth|last) $", lead):
        return []
    share = 100 * NUMBER_WORDS[part[1] or "one"] / _PARTS[part[2]]
    return [Quantity(at, part.end(), share, UNITS["%"], step=5, bound="about")]


def _moment(text: str, lower: str, at: int) -> list[Quantity]:
    if clock := _CLOCK.match(lower, at):
        hour = int(clock[4]) if clock[4] else int(clock[1]) % 12 + 12 * (clock[3] == "p")
        minute = int(clock[2] or clock[5] or 0)
        return [Quantity(at, clock.end(), hour * 100 + minute, Unit("clock"))]
    if slashed := _SLASHED.match(lower, at):
        # Either order may be meant, so both are read, and neither can count against a claim.
        a, b, year = map(int, slashed.groups())
        days = {month * 100 + day for month, day in ((a, b), (b, a)) if month <= 12}
        return [
            *(Quantity(at, slashed.end(), day, Unit("day")) for day in sorted(days)),
            Quantity(*slashed.span(3), year, Unit("year")),
        ]
    date = next(filter(None, (pattern.match(lower, at) for pattern in _DATES)), None)
    if date is None:
        return []
    parts = date.groupdict()
    month = MONTHS.get(parts["month"]) or int(parts["month"])
    if not parts["year"] and not text[date.start("month")].isupper():
        return []
    if not (parts["year"] or parts.get("day")):
        lead = r"\b(?:in|of|by|since|until|from|to|and|during|last|early|late|mid|im)[ -]$"
        if not re.search(lead, lower[:at]) or re.match(r" [A-Z]", text[date.end() :]):
            return []
    value, kind = (month * 100 + int(parts["day"]), "day") if parts.get("day") else (month, "month")
    if not parts["year"]:
        return [Quantity(at, date.end(), value, Unit(kind))]
    pairs = ((value, kind), (int(parts["year"]), "year"))
    return [Quantity(at, date.end(), number, Unit(name)) for number, name in pairs]


def _number(text: str, lower: str, at: int, decimal_comma: bool) -> list[Quantity]:
    start, lead = at, lower[max(at - 24, 0) : at]
    if digits := _DIGITS.match(lower, at):
        end = digits.end()
        value, step = _parse_digits(digits[0], decimal_comma)
        if re.search(r"(?:^|[\s(])[-−]$|\bminus $", lead) and not re.search(r"\d\W*$", lead):
            value, start = -value, at - (1 if lead[-1] != " " else 6)
        if suffix := re.compile(r"(st|nd|rd|th)\b|(?<=\d{3}0)'?s\b").match(lower, end):
            return [Quantity(at, suffix.end(), value, Unit("ordinal" if suffix[1] else "decade"))]
    elif at and text[at].isupper() and not lead.rstrip().endswith(("|", ":", ",")):
        return []  # Part of a name, as in "Formula One".
    elif spelt := _WORDS.match(lower, at):
        end, value, step = spelt.end(), _parse_words(spelt[0]), 1.0
    else:
        word = re.compile(r"\w+").findall(lower, at)[0]
        if word not in ORDINAL_WORDS or lead.endswith(("per ", "a ")):
            return []
        rank = ORDINAL_WORDS[word]
        return [Quantity(at, at + len(word), rank, Unit("ordinal"), minor=rank < 3)]

    unit = None
    if currency := _CURRENCY.search(lead):
        unit, start = UNITS[currency[1]], at - len(currency[0])
    scale = _SCALE.match(lower, end)
    if not scale and (currency or lower[end : end + 1] == "k" or text[end : end + 1] in ("M", "B")):
        scale = _SHORT_SCALE.match(lower, end)
    if scale:
        times = (SCALES | SHORT_SCALES)[scale[1]]
        value, step, end = value * times, step * times, scale.end()
    is_year = bool(digits and len(digits[0]) == 4 and 1000 <= value <= 2100 and not scale)
    if not unit and (written := _UNIT.match(lower, end)):
        unit, end = UNITS[written[1]], written.end()
    bound: Bound = ""
    if (hedge := _BOUND.search(lower, max(start - 24, 0), start)) and (unit or not is_year):
        bound = next(name for name in _BOUNDS if hedge[name])
        start = hedge.start()
    minor = not (digits or unit or scale) and value <= 2
    unit = unit or Unit("year" if is_year and digits and digits[0].isdecimal() else "count")
    return [
        Quantity(start, end, value, unit, step if scale or bound else min(step, 1), bound, minor)
    ]


def _parse_digits(written: str, decimal_comma: bool) -> tuple[float, float]:
    plain = re.sub(r"[ '’]", "", written)
    thousands = "." if decimal_comma or re.fullmatch(r"\d+(\.\d{3})+(,\d+|\.\d{3})", plain) else ","
    plain = re.sub(rf"[{thousands}](?=\d{{3}}(?!\d)|\d\d,\d{{3}})", "", plain).replace(",", ".")
    whole, *rest = plain.split(".")
    # A version such as 3.11.2 gets a value that no other version has.
    fraction = "".join(rest if len(rest) < 2 else [part.zfill(3) for part in rest])
    zeros = len(whole) - len(whole.rstrip("0") or "0")
    step = 10.0 ** -min(len(fraction), 30) if fraction else 10.0 ** min(zeros, 30)
    return float(f"{whole[:300]}.{fraction}"), step


def _parse_words(written: str) -> float:
    total = group = 0.0
    for word in re.split(r"[ -]", written)[:20]:
        if word in NUMBER_WORDS:
            group += NUMBER_WORDS[word]
        elif word in ("dozen", "hundred"):
            group = (group or 1) * SCALES[word]
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
    return (total + group) / (2 if written.startswith("half") else 1)


def _with_ranges_filled(lower: str, found: list[Quantity]) -> Iterator[Quantity]:
    """In "10 to 12 metres" both ends are metres, and in "2019-20" both are years."""
    for at, this in enumerate(found):
        before, after = found[at - 1] if at else None, found[at + 1 : at + 2]
        if this.kind != "count":
            yield this
        elif (
            before
            and before.kind == "year"
            and re.fullmatch(r"[–/-]\d\d", lower[before.end : this.end])
        ):
            yield replace(this, value=before.value // 100 * 100 + this.value, unit=before.unit)
        elif after and _RANGE.fullmatch(lower, this.end, after[0].start):
            other = after[0]
            scale = _SCALE.search(lower, other.start, other.end)
            if other.kind == "day":
                yield replace(this, value=other.value // 100 * 100 + this.value, unit=other.unit)
            elif other.kind in CALENDAR:
                yield this
            else:
                times = SCALES[scale[1]] if scale else 1
                value = this.value * times if this.value * times <= other.value else this.value
                yield replace(this, value=value, unit=other.unit)
        else:
            yield this


def comparable(claimed: Quantity, given: Quantity) -> bool:
    """Whether the two could be answers to the same question."""
    kinds = (claimed.kind, given.kind)
    return claimed.kind == given.kind or kinds in (("month", "day"), ("decade", "year"))


def bears_out(claimed: Quantity, given: Quantity) -> bool:
    """Whether a source that gives one quantity supports a claim of the other."""
    kinds = {claimed.kind, given.kind}
    if not comparable(claimed, given):
        is_money = "sterling" in kinds and UNITS["pound"] in (claimed.unit, given.unit)
        return (is_money or kinds in _WRITTEN_ALIKE) and claimed.value == given.value
    if claimed.kind != given.kind:
        span = 100 if claimed.kind == "month" else 10
        return given.value // span == (claimed.value if span == 100 else claimed.value // span)
    if {claimed.bound, given.bound} == {"over", "under"}:
        return False
    if math.isclose(claimed.amount, given.amount, rel_tol=1e-12):
        return True
    if claimed.kind in (*CALENDAR, "clock", "ordinal") or claimed.value == given.value:
        return False
    if claimed.bound == "over":
        return claimed.amount < given.amount < claimed.amount * BEYOND
    if claimed.bound == "under":
        return claimed.amount / BEYOND < given.amount < claimed.amount
    gap = abs(claimed.amount - given.amount)
    rounds_to = gap <= claimed.step * claimed.unit.size / 2 and gap <= abs(given.amount) * ABOUT
    # "1.2 million" and "138 feet (from metres)" are understood to be rounded; "12%" is not.
    is_rounded = claimed.bound or claimed.unit != given.unit or claimed.step >= 1000
    return rounds_to and bool(is_rounded)
