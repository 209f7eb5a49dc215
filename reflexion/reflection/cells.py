"""Numbers and dates, as spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!", "#value!"}
_DECORATION = re.compile(r"^[$€£¥]\s*|(?<=^-)[$€£¥]|\s*[$€£¥%]$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NEGATIVE = re.compile(r"\((.+)\)|(.*\d)-")
# A leading zero marks a code, such as a postcode, and not a number.
_WHOLE, _EXPONENT = r"0|[1-9]\d*", r"(?:[eE][-+]?\d+)?"
_NUMBER = {
    ".": rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|{_WHOLE})(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[-+]?(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|{_WHOLE})(?:,\d+)?{_EXPONENT}",
}
_DATE_FORMATS = (
    *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?")


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def decimal_marks(cells: Iterable[str]) -> list[str]:
    """The decimal marks under which every cell is a number."""
    values = set(filter(None, map(_bare, set(cells))))
    return [
        mark
        for mark, form in _NUMBER.items()
        if values and all(re.fullmatch(form, value) for value in values)
    ]


def as_number(cell: str, mark: str) -> str:
    return _bare(cell).replace("," if mark == "." else ".", "").replace(",", ".")


def date_readings(cells: Sequence[str]) -> list[list[str]]:
    """Each way to read all of `cells` as ISO dates. 01/02/2024 alone has two."""
    values = {cell for cell in cells if not is_missing(cell)}
    readings = []
    with suppress(ValueError):
        if values and all(_ISO_DATE.fullmatch(v) and datetime.fromisoformat(v) for v in values):
            return [[cell if cell in values else "" for cell in cells]]
    for form in _DATE_FORMATS if values else ():
        with suppress(ValueError):
            dates = {value: datetime.strptime(value, form).date().isoformat() for value in values}
            if (reading := [dates.get(cell, "") for cell in cells]) not in readings:
                readings.append(reading)
    return readings


def _bare(cell: str) -> str:
    """A number without its currency or grouping spaces; "" for a missing one."""
    if is_missing(cell):
        return ""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    return _DECORATION.sub("", text)
