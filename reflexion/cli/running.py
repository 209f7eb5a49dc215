"""Run a job from the command line: progress, the result, the bill, and the exit status."""

import gc
import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from reflexion.errors import RunError, SetupError
from reflexion.events import Listener

if TYPE_CHECKING:
    from reflexion.driver import Job
    from reflexion.run import Record

_MOST_INPUT_BYTES = 1_000_000


def say(message: str) -> None:
    """One line on standard error."""
    from reflexion.report.text import plain

    print(plain(message), file=sys.stderr)


def print_json(value: Any) -> None:
    # ASCII, so that no console's encoding can damage it.
    print(json.dumps(value, indent=2))


def text_or_input(argument: str | None) -> str:
    """The argument, or standard input if it is `-`, or is absent and something is piped in."""
    from reflexion.files import decode

    if argument not in (None, "-"):
        return str(argument)
    if sys.stdin is None or (argument is None and sys.stdin.isatty()):
        return ""
    piped = sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
    if len(piped) > _MOST_INPUT_BYTES:
        raise SetupError("Standard input holds over 1 MB. Shorten it; give documents as files.")
    return decode(piped)


def stop_on_sigterm() -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def present(
    record: Any, *, as_json: bool, show: Callable[[Any], None], output: Path | None
) -> None:
    if as_json:
        print_json(record.model_dump(mode="json"))
    else:
        show(record)
    sys.stdout.flush()
    if output:
        from reflexion.report.export import write_report

        write_report(record, output)
        say(f"Wrote {output}")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing LangChain makes many objects that never die, so collecting only takes time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run_job(
    make_job: "Callable[[Listener], Job[Any]]",
    *,
    as_json: bool,
    show: Callable[[Any], None],
    output: Path | None = None,
) -> None:
    from reflexion.aio import run_sync
    from reflexion.api.running import execute
    from reflexion.report.export import check_output
    from reflexion.report.progress import Progress
    from reflexion.report.terminal import usage_line
    from reflexion.settings import load_settings

    if output:
        check_output(output)
    stop_on_sigterm()
    status = 0
    with Progress() as progress:
        with _collector_paused():
            job = make_job(progress)
        try:
            run_sync(execute(job, load_settings(), save=True))
        except RunError as error:
            status = 2 if isinstance(error.__cause__, SetupError) else 1
        except KeyboardInterrupt:
            status = 130
    if (record := job.latest) is None:
        raise typer.Exit(status)
    if status == 2 and not as_json and not record.answer:
        raise SetupError(record.error)
    present(record, as_json=as_json, show=show, output=output)
    if record.error:
        say(f"Error: {record.error}")
    say(f"Run {record.id}: {usage_line(record)}")
    if command := resume_command(record, job):
        say(f"Carry on with: {command}")
    raise typer.Exit(status)


def resume_command(record: "Record", job: "Job[Any]") -> str | None:
    if not record.resumable:
        return None
    command, limits = f"reflexion resume {record.id}", job.budget.limits
    if record.stop_reason == "budget" and limits.max_cost is not None:
        command += f" --max-cost {max(limits.max_cost * 2, 0.05):g}"
    if record.stop_reason == "budget" and limits.max_tokens is not None:
        command += f" --max-tokens {max(limits.max_tokens * 2, 10_000)}"
    if record.stop_reason == "deadline" and limits.deadline is not None:
        command += f" --deadline {max(limits.deadline * 2, 60):g}"
    return command
