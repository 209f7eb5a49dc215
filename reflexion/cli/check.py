"""`reflexion check`: audit a finished run, or score pairs of claim and evidence."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reflexion.errors import LimitReached, ServiceError, SetupError

if TYPE_CHECKING:
    from reflexion.checking import Checker


def check(
    run: Annotated[
        str | None, typer.Argument(metavar="RUN|FILE", help="A run's id, or its exported JSON.")
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Score rows of claim and evidence: JSONL, JSON or CSV."),
    ] = None,
    checker: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --pairs: lexical, nli or judge.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model for --checker judge.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Check a run's markers, quotes and cited sentences again, with no network."""
    if run is not None and pairs is None:
        if checker or model:
            raise SetupError(
                "A run is checked with its own checker. Leave out --checker and --model."
            )
        passed = _audit(run, as_json)
    elif pairs is not None and run is None:
        passed = _score(pairs, checker, model, as_json)
    else:
        raise SetupError("Give either a run, as in reflexion check RUN, or --pairs FILE.")
    if not passed:
        raise typer.Exit(1)


def _audit(name: str, as_json: bool) -> bool:
    from reflexion.api import load_run
    from reflexion.checking.audit import audit
    from reflexion.report.text import one_line

    report = audit(load_run(name))
    if as_json:
        typer.echo(json.dumps({"passed": not report.problems, **asdict(report)}))
        return not report.problems
    for problem in report.problems:
        typer.echo(f"{one_line(problem.sentence, 200)}\n    {one_line(problem.reason, 300)}")
    if count := len(report.problems):
        typer.echo(f"Failed: {count} problem{'s' * (count != 1)}.")
    elif report.cited:
        sentences = f"{report.cited} cited sentence{'s' * (report.cited != 1)}"
        typer.echo(f"Passed: {sentences}, with every marker and quote in order.")
    else:
        typer.echo("Passed: the answer shows nothing as cited.")
    for note in report.notes:
        typer.echo(note)
    return not report.problems


def _score(path: Path, name: str | None, model: str | None, as_json: bool) -> bool:
    from reflexion.aio import run_sync
    from reflexion.checking.pairs import read_pairs, score
    from reflexion.limits import Meter
    from reflexion.report.text import one_line

    pairs = read_pairs(path)
    checker, meter = _open(name, model), Meter()
    try:
        for pair in pairs:
            result = run_sync(score(pair, checker, meter))
            reason = f" ({result['reason']})" if result["reason"] else ""
            line = f"{result['verdict']}: {one_line(pair.claim + reason)}"
            typer.echo(json.dumps(result) if as_json else line)
    except (ServiceError, LimitReached) as error:
        meter.warn(str(error))
        return False
    finally:
        for warning in meter.warnings:
            typer.echo(one_line(warning), err=True)
    return True


def _open(name: str | None, model: str | None) -> "Checker":
    from reflexion.checking import open_checker
    from reflexion.settings import Settings

    name = name or ("judge" if model else Settings().reflexion_checker)
    if (name or "").strip().lower() != "judge":
        if model:
            raise SetupError("Only the judge checker uses a model. Leave out --model.")
        return open_checker(name)
    from reflexion.models import open_model

    return open_checker(name, open_model(model))
