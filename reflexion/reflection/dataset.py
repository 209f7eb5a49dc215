"""The user's table for a chart, rewritten as plain CSV so that pandas reads it as it was meant."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reflexion.errors import SetupError
from reflexion.files import parse_table, read_rows, read_text

_MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "#div/0!", "#value!"}
_DECORATION = re.compile(r"^[$€£¥]\s*|(?<=^-)[$€£¥]|\s*[$€£¥%]$|(?<=\d)[\s'’](?=\d{3}(?!\d))")
_NUMBER = {
    ".": re.compile(
        r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
    ),
    ",": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|0|[1-9]\d*)(?:,\d+)?(?:[eE][-+]?\d+)?"),
}
_ISO_DATE = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?Z?)?")
_TOTAL = re.compile(r"(?:grand )?totals?:?|sum", re.IGNORECASE)


@dataclass
class Column:
    kind: Literal["number", "date", "text"]
    cells: list[str]


@dataclass
class Dataset:
    file_name: str
    columns: dict[str, Column]
    warnings: list[str] = field(default_factory=list)

    def describe(self, examples: int) -> str:
        rows = len(next(iter(self.columns.values())).cells)
        lines = [f"df has {rows:,} rows and these columns:"]
        for name, column in self.columns.items():
            values = list(dict.fromkeys(filter(None, column.cells)))
            shown = [v if column.kind == "number" else repr(v[:40]) for v in values[:examples]]
            more = ", ..." if len(values) > examples else ""
            gaps = ", some missing" if "" in column.cells else ""
            lines.append(f"{name!r} ({column.kind}{gaps}): {', '.join(shown)}{more}")
        return "\n".join(lines)

    def for_sandbox(self) -> dict[str, Any]:
        text = io.StringIO()
        cells = zip(*(column.cells for column in self.columns.values()), strict=True)
        csv.writer(text, lineterminator="\n").writerows([self.columns, *cells])
        return {
            "csv": text.getvalue(),
            # Models read a file even when told that the data is loaded.
            "file_names": ["data.csv", f"{Path(self.file_name).stem}.csv"],
            "text": [name for name, column in self.columns.items() if column.kind == "text"],
            "dates": [name for name, column in self.columns.items() if column.kind == "date"],
        }


def read_dataset(path: str | Path) -> Dataset:
    header, rows = _read_cells(path)
    if not rows:
        raise SetupError(f"{path} holds no rows. Give --data a table with a header line.")
    data = Dataset(Path(path).name, {})
    if len(rows) > 2 and _TOTAL.fullmatch(rows[-1][0]):
        data.warnings.append(f'The last row of {data.file_name}, "{rows.pop()[0]}", is left out.')
    columns = [[row[i] if i < len(row) else "" for row in rows] for i in range(len(header))]
    marks = [_decimal_marks(cells) for cells in columns]
    # A column such as "1,234" fits both conventions, so the others decide.
    certain = {found[0] for found in marks if len(found) == 1}
    for index, (name, cells, fitting) in enumerate(zip(header, columns, marks, strict=True), 1):
        if not name and not any(cells):
            continue
        name = name or f"column {index}"
        name = f"{name} {index}" if name in data.columns else name
        if not fitting:
            data.columns[name] = _not_numbers(cells)
            continue
        mark = "," if fitting == [","] or (certain == {","} and "," in fitting) else "."
        data.columns[name] = Column("number", [_as_number(cell, mark) for cell in cells])
        unsure = len(fitting) == 2 and len(certain) != 1
        if unsure and (doubtful := next((cell for cell in cells if "," in cell), None)):
            data.warnings.append(
                f'"{doubtful}" in the column "{name}" is read as {_as_number(doubtful, mark)}. '
                "If its comma marks decimals, save the file with decimal points."
            )
    return data


def _read_cells(path: str | Path) -> tuple[list[str], list[list[str]]]:
    text = read_text(path)
    if Path(path).suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(
        r"\s*\[?\s*\{", text
    ):
        records = read_rows(path)
        if bad := next((record for record in records if record.error), None):
            raise SetupError(f"Line {bad.line} of {path} cannot be read: {bad.error}.")
        names = list(dict.fromkeys(name for record in records for name in record.values))
        values = ([record.values.get(name) for name in names] for record in records if names)
        return names, [["" if value is None else str(value) for value in row] for row in values]
    table = parse_table(text)
    rows = []
    for line, cells in table.rows:
        if cells is None:
            raise SetupError(f"Line {line} of {path} has a quotation mark that is never closed.")
        if len(cells) > len(table.header):
            raise SetupError(
                f"Line {line} of {path} has {len(cells)} cells, but the header has "
                f"{len(table.header)}. Put quotes around text that holds the separator."
            )
        rows.append(cells)
    return [" ".join(name.split()) for name in table.header], rows


def _bare(cell: str) -> str:
    """A number without its currency or grouping spaces; "" for a missing one."""
    if cell.lower() in _MISSING:
        return ""
    negative = cell.startswith("(") and cell.endswith(")")
    return "-" * negative + _DECORATION.sub("", cell[1:-1] if negative else cell.replace("−", "-"))


def _decimal_marks(cells: Sequence[str]) -> list[str]:
    """The decimal marks under which every cell is a number."""
    values = set(filter(None, map(_bare, set(cells))))
    return [mark for mark, form in _NUMBER.items() if values and all(map(form.fullmatch, values))]


def _as_number(cell: str, mark: str) -> str:
    return _bare(cell).replace("," if mark == "." else ".", "").replace(",", ".")


def _not_numbers(cells: list[str]) -> Column:
    present = ["" if cell.lower() in _MISSING else cell for cell in cells]
    if any(present) and all(map(_ISO_DATE.fullmatch, filter(None, present))):
        return Column("date", present)
    return Column("text", cells)
