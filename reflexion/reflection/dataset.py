"""The user's table for a chart, rewritten as plain CSV so that pandas reads it as it was meant."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from reflexion.errors import SetupError
from reflexion.files import parse_table, read_rows, read_text
from reflexion.reflection.cells import as_number, date_readings, decimal_marks, is_missing
from reflexion.report.text import plain

_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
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
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    if len(rows) > 2 and _is_units(rows[0], rows[1:]):
        data.warnings.append(f"The first row of {data.file_name} is taken for units, and left out.")
        del rows[0]
    columns = [list(cells) for cells in zip(*rows, strict=True)]
    marks = [decimal_marks(cells) for cells in columns]
    # A column such as "1,234" fits both conventions, so the others decide.
    certain = {found[0] for found in marks if len(found) == 1}
    for index, (name, cells, fitting) in enumerate(zip(header, columns, marks, strict=True), 1):
        if not name and not any(cells):
            continue
        name = name or f"column {index}"
        name = f"{name} {index}" if name in data.columns else name
        if not fitting:
            data.columns[name] = _not_numbers(name, cells, data.warnings)
            continue
        mark = "," if fitting == [","] or (certain == {","} and "," in fitting) else "."
        data.columns[name] = Column("number", [as_number(cell, mark) for cell in cells])
        unsure = len(fitting) == 2 and len(certain) != 1
        if unsure and (doubtful := next((cell for cell in cells if "," in cell), None)):
            data.warnings.append(
                f'"{doubtful}" in the column "{name}" is read as {as_number(doubtful, mark)}. '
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
    table = parse_table(_FENCE.sub("", plain(text)))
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


def _is_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether `row` has words, and no number, over the columns of numbers."""
    over_numbers = [cell for i, cell in enumerate(row) if decimal_marks(r[i] for r in below)]
    words = [cell for cell in over_numbers if not is_missing(cell)]
    return (
        bool(words)
        and not any(re.search(r"(?<![^\W\d])\d", cell) for cell in words)
        and (len(words) > 1 or is_missing(row[0]))
    )


def _not_numbers(name: str, cells: list[str], warnings: list[str]) -> Column:
    readings = date_readings(cells)
    if len(readings) == 1:
        return Column("date", readings[0])
    odd = [cell for cell in dict.fromkeys(cells[:1000]) if not is_missing(cell)]
    words = [cell for cell in odd if not decimal_marks([cell])]
    if readings:
        warnings.append(
            f'The dates in the column "{name}" could have the day or the month first, so they '
            "stay text. Say which in the task, or write them as 2024-01-31."
        )
    elif 0 < len(words) < len(odd) / 3:
        warnings.append(
            f'The column "{name}" stays text because "{words[0][:40]}" is not a number. '
            "Correct that cell if it should be one."
        )
    return Column("text", cells)
