"""Saved runs: find, list, delete and resume them."""

import json
import os
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from reflexion.aio import in_thread, run_sync
from reflexion.api.running import checked_keywords, execute, resumed_options
from reflexion.driver import Job
from reflexion.errors import SetupError
from reflexion.events import Listener, ignore
from reflexion.files import decode
from reflexion.refinement import Refinement
from reflexion.run import RESUMABLE, Run
from reflexion.settings import Settings, load_settings
from reflexion.store import Saved, Store, check_version, open_store

T = TypeVar("T")

LARGEST_EXPORT_BYTES = 200_000_000


def with_store(work: Callable[[Store], Awaitable[T]]) -> T:
    async def opened() -> T:
        async with open_store(load_settings()) as store:
            return await work(store)

    return run_sync(opened())


def load_saved(run_id: str) -> Saved:
    return with_store(lambda store: store.load(run_id.strip()))


def load_record(id_or_path: str) -> Run | Refinement:
    """A saved run by its id or the start of it, or a run that was exported as JSON."""
    path = Path(os.path.expanduser(id_or_path))  # noqa: PTH111 (pathlib raises on an unknown user)
    if id_or_path.strip().isalnum() and (len(id_or_path) > 200 or not path.is_file()):
        return as_record(load_saved(id_or_path).record)
    try:
        if path.stat().st_size > LARGEST_EXPORT_BYTES:
            raise SetupError(f"{path} is over 200 MB, which no run is. Check the path.")
        fields = json.loads(decode(path.read_bytes()))
        if isinstance(fields, dict):
            check_version(fields)
        return as_record(fields)
    except OSError as error:
        if path.suffix or len(path.parts) > 1:
            raise SetupError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
        return as_record(load_saved(id_or_path).record)
    except (json.JSONDecodeError, ValidationError, TypeError, RecursionError) as error:
        why = str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            why = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
        raise SetupError(
            f"{path} is not an exported run ({why}). "
            "Make one with: reflexion show RUN --output run.json"
        ) from None


def load_run(id_or_path: str) -> Run:
    record = load_record(id_or_path)
    if not isinstance(record, Run):
        raise SetupError(f"{id_or_path} is a refine run, with no sources. Give a run of ask.")
    return record


def as_record(fields: Mapping[str, Any]) -> Run | Refinement:
    return Refinement.model_validate(fields) if "task" in fields else Run.model_validate(fields)


def resume_job(
    saved: Saved, given: Mapping[str, Any], settings: Settings, on_event: Listener
) -> Job[Any]:
    record, options = as_record(saved.record), resumed_options(saved.options, given)
    keywords = {name: value for name, value in given.items() if name != "review"}
    if isinstance(record, Run):
        from reflexion.api.research import Options, research_job

        checked_keywords(keywords, Options)
        job: Job[Any] = research_job(record.question, options, settings, on_event, record)
    else:
        from reflexion.api.refine import Options as RefineOptions
        from reflexion.api.refine import refine_job

        checked_keywords(keywords, RefineOptions)
        job = refine_job(record.task, options, settings, on_event, record)
    return job


def resume(run_id: str, *, on_event: Listener | None = None, **options: Any) -> Any:
    """Carry on a saved run, repeating no finished call. A finished run is just returned.

    The run keeps its options. Pass new limits, and again any object that it was given, such as a
    chat model. `max_cost` and `max_tokens` count all that the run has spent.
    """
    return run_sync(aresume(run_id, on_event=on_event, **options))


async def aresume(run_id: str, *, on_event: Listener | None = None, **options: Any) -> Any:
    """`resume`, for async callers."""
    settings = load_settings()
    saved = await in_thread(load_saved, run_id)
    if saved.record["stop_reason"] not in RESUMABLE:
        return as_record(saved.record)
    job = await in_thread(resume_job, saved, options, settings, on_event or ignore)
    return await execute(job, settings, save=True)
