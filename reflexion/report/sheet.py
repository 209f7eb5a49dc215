"""A batch's results as a JSONL or CSV file, which grows by a whole record at a time."""

import csv
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reflexion.errors import SetupError
from reflexion.report.text import plain
from reflexion.run import RESUMABLE, Run

# The start of a run's id is the key of its question.
KEY_LENGTH, ID_LENGTH = 12, 18
COLUMNS = (
    "line", "label", "question", "answer", "short_answer", "status", "references", "unanswered",
    "stop_reason", "error", "cost_usd", "id",
)  # fmt: skip


def as_json_line(run: Run, line: int, label: str) -> str:
    return json.dumps({**run.model_dump(mode="json"), "line": line, "label": label or None}) + "\n"


def as_csv_line(run: Run, line: int, label: str) -> str:
    cells: dict[str, Any] = {
        **{name: getattr(run, name, None) for name in COLUMNS},
        "line": line,
        "label": label,
        "references": "\n".join(
            f"[{r.number}] {r.title}, {r.source}" + (f", page {r.page}" if r.page else "")
            for r in run.references
        ),
        "unanswered": "\n".join(run.unanswered),
        "cost_usd": run.usage.cost_usd,
    }
    text = io.StringIO()
    # Quoting every cell keeps a semicolon from opening a new one where it is the separator.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(
        _never_a_formula(cells[name]) for name in COLUMNS
    )
    return text.getvalue()


def _never_a_formula(value: Any) -> str:
    text = "" if value is None else plain(str(value))
    return (
        f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) or text[:1] == "\t" else text
    )


class Sheet:
    """With no path, JSON lines go to standard output."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._is_csv = path is not None and path.suffix.lower() == ".csv"
        if path is not None and path.suffix.lower() not in (".csv", ".jsonl"):
            raise SetupError(f"{path} must end in .csv or .jsonl. Change --output.")

    def start(self) -> set[str]:
        """The keys of finished questions. Other records, and a torn one, make way for new ones."""
        if self._path is None:
            return set()
        kept: set[str] = set()
        fresh = self._path.with_name(f".{self._path.name}.new")
        try:
            with fresh.open("w", encoding="utf-8", newline="") as file:
                # Without the mark, Excel reads UTF-8 as the local code page.
                file.write("\ufeff" + ",".join(COLUMNS) + "\r\n" if self._is_csv else "")
                for run_id, stop_reason, record in self._records(self._path):
                    if stop_reason not in RESUMABLE and run_id[:KEY_LENGTH] not in kept:
                        kept.add(run_id[:KEY_LENGTH])
                        file.write(record)
            fresh.replace(self._path)
        except OSError as error:
            raise SetupError(
                f"{self._path} cannot be written ({error.strerror}). Change --output."
            ) from None
        except (ValueError, KeyError, TypeError, csv.Error):
            raise SetupError(
                f"{self._path} holds something other than a batch's results. Change --output."
            ) from None
        finally:
            fresh.unlink(missing_ok=True)
        return kept

    def add(self, run: Run, line: int, label: str) -> None:
        record = (as_csv_line if self._is_csv else as_json_line)(run, line, label)
        if self._path is None:
            print(record, end="", flush=True)
            return
        with self._path.open("a", encoding="utf-8", newline="") as file:
            file.write(record)

    def _records(self, path: Path) -> Iterator[tuple[str, str | None, str]]:
        if not path.exists():
            return
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            if not self._is_csv:
                for line in file:
                    if line.endswith("\n") and line.strip():
                        run = Run.model_validate_json(line)
                        yield run.id, run.stop_reason, line
                    elif line.strip() and not '{"format_version"'.startswith(line[:17]):
                        raise ValueError("not a torn record")
                return
            csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
            rows = csv.reader(file)
            if tuple(next(rows, COLUMNS)) != COLUMNS:
                raise ValueError("another table")
            for row in rows:
                if len(row) == len(COLUMNS) and len(row[-1]) == ID_LENGTH:
                    text = io.StringIO()
                    csv.writer(text, quoting=csv.QUOTE_ALL).writerow(row)
                    yield row[-1], row[COLUMNS.index("stop_reason")], text.getvalue()
