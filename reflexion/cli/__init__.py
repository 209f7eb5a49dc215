"""The `reflexion` command. Each command imports what is heavy inside itself, so help is instant."""

import gc
import io
import logging
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from reflexion.cli import ask, batch, check, eval, mcp, refine, runs, search
from reflexion.cli.running import say
from reflexion.errors import ReflexionError, SetupError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "ask": ask.ask,
    "search": search.search,
    "check": check.check,
    "batch": batch.batch,
    "refine": refine.refine,
    "eval": eval.evaluate,
    "runs": runs.runs,
    "show": runs.show,
    "resume": runs.resume,
    "delete": runs.delete,
    "mcp": mcp.mcp,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("reflexion-research"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A research agent that checks every sentence of its answer against the passage it cites."""


def run(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="reflexion")
    except ReflexionError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, SetupError) else 1)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    logging.getLogger("stamina").addHandler(logging.NullHandler())
    gc.set_threshold(100_000)
    try:
        run()
    finally:
        gc.freeze()
