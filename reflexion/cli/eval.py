"""`reflexion eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reflexion.cli import options as flag
from reflexion.cli.running import print_json, say, stop_on_sigterm
from reflexion.errors import RunError, SetupError

_COMPARE, _CRITICS = "Compare two set-ups", "Refine, in place of research"


def evaluate(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="Cases as CSV or JSONL, or a folder of results to score again."
        ),
    ],
    output: Annotated[
        Path | None,
        flag.option("--output", "FOLDER", "Where results are kept (default NAME-eval)."),
    ] = None,
    limit: Annotated[int | None, flag.option("--limit", "N", "Take the first N cases.")] = None,
    model: flag.Model = None,
    rubric: Annotated[
        Path | None, flag.option("--rubric", "FILE", "Score by these yes/no criteria, one a line.")
    ] = None,
    critic_model: Annotated[
        str | None,
        flag.option("--critic-model", "NAME", "The model of the critics and the rubric."),
    ] = None,
    versus_model: Annotated[
        str | None,
        flag.option("--versus-model", "NAME", "Set this model against --model.", _COMPARE),
    ] = None,
    versus_prompts: Annotated[
        Path | None,
        flag.option("--versus-prompts", "FOLDER", "Set these prompts against --prompts.", _COMPARE),
    ] = None,
    search: flag.Search = None,
    docs: flag.Docs = None,
    allow_domain: flag.AllowDomain = None,
    block_domain: flag.BlockDomain = None,
    max_iterations: flag.MaxIterations = None,
    no_early_stop: flag.NoEarlyStop = False,
    checker: flag.Checker = None,
    strict: flag.Strict = False,
    persona: flag.Persona = None,
    words: flag.Words = None,
    prompts: flag.Prompts = None,
    critic: Annotated[
        list[str] | None,
        flag.option("--critic", "NAME", "judge, pyright, run, sql or chart.", _CRITICS),
    ] = None,
    database: Annotated[
        Path | None, flag.option("--database", "FILE", "For sql: a SQLite file.", _CRITICS)
    ] = None,
    tests: Annotated[
        Path | None,
        flag.option("--tests", "FILE", "For run: tests that the loop may see.", _CRITICS),
    ] = None,
    data: Annotated[
        Path | None, flag.option("--data", "FILE", "For chart: a CSV table.", _CRITICS)
    ] = None,
    no_sandbox: Annotated[
        bool,
        flag.option("--no-sandbox", None, "Run generated code with your own access.", _CRITICS),
    ] = False,
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
    as_json: flag.Json = False,
) -> None:
    """Measure whether reflection helps on your own cases. Limits apply to each run."""
    flags = dict(locals()) | {"early_stop": not no_early_stop}

    from reflexion import evals
    from reflexion.evals.plan import Options
    from reflexion.report.progress import Progress

    options: Any = {name: flags[name] for name in Options.__annotations__ if name in flags}
    if not file.is_dir():
        output = output or Path(f"{file.stem}-eval")
    folder = output or file
    stop_on_sigterm()
    stopped_by = None
    try:
        with Progress() as progress:
            result = evals.evaluate(file, output=output, limit=limit, on_event=progress, **options)
        status = 1 if result.faults else 0
    except RunError as error:
        result, stopped_by = error.run, error
        status = 2 if isinstance(error.__cause__, SetupError) else 1
    except KeyboardInterrupt:
        status = 130
        try:
            result = evals.evaluate(folder, no_sandbox=no_sandbox)
        except (SetupError, KeyboardInterrupt):
            raise typer.Exit(status) from None
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print(result, flush=True)
    if stopped_by:
        say(f"Error: {stopped_by}")
    say(f"The runs{', the table and plot.png' if result.cases else ''} are in {folder}")
    if status and output:
        say("Run the same command again to carry on.")
    raise typer.Exit(status)
