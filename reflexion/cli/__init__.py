"""The `reflexion` command. Each command imports what is heavy inside itself, so help is instant."""

import gc
import io
import logging
import sys
from typing import Annotated

import typer

from reflexion.cli import ask, runs
from reflexion.cli.running import say
from reflexion.errors import ReflexionError, SetupError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (ask.ask, runs.runs, runs.show, runs.resume, runs.delete):
    app.command()(command)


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


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    logging.getLogger("stamina").addHandler(logging.NullHandler())
    # Importing LangChain makes a great many objects that never die; collecting less often saves time.
    gc.set_threshold(100_000)
    try:
        app(prog_name="reflexion")
    except ReflexionError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, SetupError) else 1)
    finally:
        gc.freeze()
