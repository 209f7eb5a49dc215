"""A SQLite file that can only be read, and only for so long and so many rows."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reflexion.errors import SetupError

_MOST_BYTES = 32_000_000
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
# SQLite asks for these itself when it opens a virtual table, such as json_each or a text index.
_INTERNAL = ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
_ONLY_SELECT = "The database is read-only: only one SELECT statement is allowed."


@dataclass
class Rows:
    """A query's result or its `error`. `read` holds each table and column that it used."""

    columns: list[str] = field(default_factory=list)
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    truncated: bool = False
    error: str | None = None
    read: list[tuple[str, str]] = field(default_factory=list)


class Database:
    """`tables` maps each table and view to its columns and their types."""

    def __init__(self, path: str | Path, *, seconds: float = 10.0, max_rows: int = 1000) -> None:
        self.path = Path(path).expanduser().resolve()
        self.seconds, self.max_rows = seconds, max_rows
        self.tables: dict[str, dict[str, str]] = {}
        self.joins: list[str] = []
        if not self.path.is_file():
            problem = "is a folder" if self.path.is_dir() else "does not exist"
            raise SetupError(f"{path} {problem}. Give --database a SQLite file.")
        try:
            with self._connect() as connection:
                self._read_schema(connection)
        except sqlite3.Error as error:
            raise SetupError(
                f"{path} cannot be read as SQLite ({error}). Give --database a SQLite file."
            ) from None
        if not self.tables:
            raise SetupError(f"{path} has no tables. Give --database a SQLite file with data.")

    def schema(self, *, types: bool = True) -> str:
        lines = ["Tables:"]
        for table, columns in self.tables.items():
            listed = (
                f"{as_name(c)} {kind if types else ''}".strip() for c, kind in columns.items()
            )
            lines.append(f"{as_name(table)}({', '.join(listed)})")
        return "\n".join([*lines, "Joins:", *self.joins] if self.joins else lines)

    def query(self, sql: str, values: Sequence[Any] = (), seconds: float | None = None) -> Rows:
        """Run one statement. This blocks, so async callers use a thread."""
        result = Rows()
        seconds = self.seconds if seconds is None else seconds
        deadline = time.monotonic() + seconds

        def authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and first and second:
                result.read.append((first, second))
            allowed = action in _READING or (action, first) in _INTERNAL
            return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

        try:
            with self._connect() as connection:
                connection.set_authorizer(authorize)
                connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
                self._fetch(connection.execute(sql, values), result)
        except (sqlite3.Error, ValueError, MemoryError) as error:
            said = str(error)
            if said == "interrupted":
                said = f"The query was stopped after {seconds:g} seconds. Make it do less work."
            elif any(word in said for word in ("authoriz", "one statement", "not be modified")):
                said = _ONLY_SELECT
            return Rows(error=said or "The query ran out of memory.")
        return result

    def _fetch(self, cursor: sqlite3.Cursor, result: Rows) -> None:
        if cursor.description is None:
            result.error = _ONLY_SELECT
            return
        result.columns = [column[0] for column in cursor.description]
        size = 0
        for row in cursor:
            if len(result.rows) == self.max_rows or size > _MOST_BYTES:
                result.truncated = True
                break
            size += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
            result.rows.append(row)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MOST_BYTES)
            connection.execute("PRAGMA query_only = ON")
            yield connection

    def _read_schema(self, connection: sqlite3.Connection) -> None:
        names = connection.execute(
            "SELECT name FROM sqlite_master "
            "WHERE type IN ('table', 'view') AND substr(name, 1, 7) != 'sqlite_'"
        ).fetchall()
        for (table,) in names:
            # A view of a dropped table, or a table of a missing extension, cannot be queried.
            with suppress(sqlite3.OperationalError):
                columns = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
                self.tables[table] = dict(connection.execute(columns, (table,)))
        keys = """SELECT key."from", key."table", coalesce(key."to", (
            SELECT name FROM pragma_table_info(key."table") WHERE pk = key.seq + 1), 'rowid')
            FROM pragma_foreign_key_list(?) AS key"""
        self.joins = [
            f"{as_name(table)}.{as_name(column)} = {as_name(other)}.{as_name(target)}"
            for table in self.tables
            for column, other, target in connection.execute(keys, (table,))
        ]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_name(name: str) -> str:
    """`name` as a query has to spell it: in quotes if it has odd characters or is a keyword."""
    if name.isidentifier():
        with closing(sqlite3.connect(":memory:")) as trial, suppress(sqlite3.Error):
            trial.execute(f"SELECT 1 AS {name}")
            return name
    return quoted(name)
