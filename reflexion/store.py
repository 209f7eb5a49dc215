"""Saved runs: LangGraph's checkpoints, and beside them one table of records and their options."""

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflexion.aio import in_thread
from reflexion.errors import ServiceError, SetupError, require_extra
from reflexion.run import FORMAT_VERSION, Record
from reflexion.settings import Settings

_TABLE = """CREATE TABLE IF NOT EXISTS reflexion_runs (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, started_at TEXT NOT NULL,
    summary TEXT NOT NULL, options TEXT NOT NULL, record TEXT NOT NULL)"""
_SUMMARY = {"id", "question", "task", "status", "passed", "stop_reason", "started_at", "usage"}


@dataclass
class Saved:
    """`kind` is "research" or "refine"; `options` are what a resume needs to set the run up."""

    kind: str
    options: dict[str, Any]
    record: dict[str, Any]


def check_version(record: dict[str, Any]) -> None:
    version = record.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SetupError(f"This run has the newer format {version}. Upgrade Reflexion to open it.")


class Store:
    """What SQLite and PostgreSQL have in common."""

    def __init__(self, checkpointer: Any) -> None:
        self.checkpointer = checkpointer

    async def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        raise NotImplementedError

    def claim(self, run_id: str) -> Any:
        """An async context manager that keeps other processes from working on this run."""
        raise NotImplementedError

    async def compact(self, run_id: str) -> None:
        """Drop the checkpoints that a finished run no longer needs."""

    async def save(self, kind: str, options: dict[str, Any], record: Record) -> None:
        await self._sql(
            "INSERT INTO reflexion_runs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET "
            "summary = excluded.summary, options = excluded.options, record = excluded.record",
            record.id,
            kind,
            record.started_at,
            record.model_dump_json(include=_SUMMARY),
            json.dumps(options),
            record.model_dump_json(),
        )

    async def find(self, run_id: str) -> Saved | None:
        rows = await self._sql(
            "SELECT kind, options, record FROM reflexion_runs WHERE id = ?", run_id
        )
        if not rows:
            return None
        kind, options, record = rows[0]
        saved = Saved(kind, json.loads(options), json.loads(record))
        check_version(saved.record)
        return saved

    async def resolve(self, prefix: str) -> str:
        """The id of the one run that starts with `prefix`."""
        rows = await self._sql(
            "SELECT id FROM reflexion_runs WHERE substr(id, 1, ?) = ? LIMIT 2", len(prefix), prefix
        )
        if not rows or not prefix:
            raise SetupError(f'There is no saved run "{prefix}". List them with: reflexion runs')
        if len(rows) > 1:
            raise SetupError(f'Several runs start with "{prefix}". Give more of the id.')
        return str(rows[0][0])

    async def load(self, prefix: str) -> Saved:
        saved = await self.find(await self.resolve(prefix))
        if saved is None:
            raise SetupError(f'The run "{prefix}" was just deleted. See: reflexion runs')
        return saved

    async def summaries(self) -> list[dict[str, Any]]:
        rows = await self._sql("SELECT kind, summary FROM reflexion_runs ORDER BY started_at DESC")
        return [{**json.loads(summary), "kind": kind} for kind, summary in rows]

    async def delete(self, run_id: str) -> None:
        async with self.claim(run_id):
            await self.checkpointer.adelete_thread(run_id)
            await self._sql("DELETE FROM reflexion_runs WHERE id = ?", run_id)


def _busy(run_id: str) -> SetupError:
    return SetupError(f"Run {run_id} is still going in another process. Wait for it, or stop it.")


class _Sqlite(Store):
    def __init__(self, checkpointer: Any, home: Path) -> None:
        super().__init__(checkpointer)
        self._locks = home / "locks"

    async def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        connection = self.checkpointer.conn
        try:
            async with self.checkpointer.lock:
                rows = await connection.execute_fetchall(statement, values)
                await connection.commit()
        except sqlite3.Error as error:
            raise ServiceError(
                f"The saved runs cannot be used ({error}). Check the disk under REFLEXION_HOME."
            ) from None
        return list(rows)

    @asynccontextmanager
    async def claim(self, run_id: str) -> AsyncIterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(self._locks / run_id, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise _busy(run_id) from None
        try:
            yield
        finally:
            with suppress(OSError):
                Path(lock.lock_file).unlink()  # noqa: ASYNC240
            lock.release()

    async def compact(self, run_id: str) -> None:
        for table in ("writes", "checkpoints"):
            await self._sql(
                f"DELETE FROM {table} WHERE thread_id = ?1 AND checkpoint_id < "
                "(SELECT max(checkpoint_id) FROM checkpoints WHERE thread_id = ?1)",
                run_id,
            )


class _Postgres(Store):
    async def _sql(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        import psycopg

        try:
            async with self.checkpointer.lock:
                cursor = await self.checkpointer.conn.execute(statement.replace("?", "%s"), values)
                rows = await cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            raise ServiceError(
                f"PostgreSQL failed ({type(error).__name__}). Check REFLEXION_DATABASE_URL."
            ) from None
        return [tuple(row.values()) for row in rows]

    @asynccontextmanager
    async def claim(self, run_id: str) -> AsyncIterator[None]:
        [(free,)] = await self._sql("SELECT pg_try_advisory_lock(hashtextextended(?, 0))", run_id)
        if not free:
            raise _busy(run_id)
        try:
            yield
        finally:
            with suppress(ServiceError):
                await self._sql("SELECT pg_advisory_unlock(hashtextextended(?, 0))", run_id)


def _strict_serializer() -> Any:
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    # Otherwise a checkpoint in a shared database could run code when it is loaded.
    return JsonPlusSerializer(allowed_msgpack_modules=None)


@asynccontextmanager
async def open_store(settings: Settings) -> AsyncIterator[Store]:
    url = settings.reflexion_database_url
    opening = _open_postgres(url.get_secret_value()) if url else _open_sqlite(settings.home)
    async with opening as store:
        yield store


@asynccontextmanager
async def _open_sqlite(home: Path) -> AsyncIterator[Store]:
    import aiosqlite
    from filelock import FileLock
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    connection = None
    try:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)  # noqa: ASYNC240
            connection = await aiosqlite.connect(home / "runs.sqlite", timeout=60)
            saver = AsyncSqliteSaver(connection, serde=_strict_serializer())
            # Switching a new file to WAL fails at once, not after a wait, if two processes try.
            setting_up = FileLock(home / "runs.lock", thread_local=False)
            await in_thread(setting_up.acquire)
            try:
                await saver.setup()
                await connection.executescript(
                    f"PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; {_TABLE}"
                )
            finally:
                setting_up.release()
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Runs cannot be saved in {home} ({error}). Set REFLEXION_HOME to another folder."
            ) from None
        yield _Sqlite(saver, home)
    finally:
        if connection is not None:
            await connection.close()


@asynccontextmanager
async def _open_postgres(url: str) -> AsyncIterator[Store]:
    require_extra("postgres", "REFLEXION_DATABASE_URL", "psycopg", "langgraph.checkpoint.postgres")
    import psycopg
    from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
    from psycopg.rows import dict_row

    try:
        connection = await psycopg.AsyncConnection.connect(
            url, autocommit=True, prepare_threshold=0, row_factory=dict_row, connect_timeout=10
        )
    except psycopg.Error:
        # The driver's own message can repeat the address, password included.
        raise SetupError(
            "PostgreSQL refused the connection or was not found. Check REFLEXION_DATABASE_URL."
        ) from None
    async with connection:
        saver = AsyncPostgresSaver(connection, serde=_strict_serializer())
        store = _Postgres(saver)
        # Polled, because set-up builds indexes concurrently, which waits for any blocked query.
        while await store._sql("SELECT pg_try_advisory_lock(7355608)") != [(True,)]:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        await saver.setup()
        await store._sql(_TABLE)
        await store._sql("SELECT pg_advisory_unlock(7355608)")
        yield store
