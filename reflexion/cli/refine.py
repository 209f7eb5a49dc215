"""`reflexion refine`."""

from pathlib import Path
from typing import Annotated

import typer

from reflexion.cli import options as flag
from reflexion.cli.running import run_job, text_or_input

_CRITICS = "Critics"


def refine(
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task, or - for standard input.")],
    critic: Annotated[
        list[str] | None,
        flag.option(
            "--critic",
            "NAME",
            "judge, pyright, run, sql or chart. Repeat it for several.",
            _CRITICS,
        ),
    ] = None,
    rubric: Annotated[
        Path | None,
        flag.option("--rubric", "FILE", "For judge: a yes/no criterion on each line.", _CRITICS),
    ] = None,
    tests: Annotated[
        Path | None,
        flag.option("--tests", "FILE", "For run: asserts, unittest or pytest tests.", _CRITICS),
    ] = None,
    database: Annotated[
        Path | None,
        flag.option("--database", "FILE", "For sql: a SQLite file, which is only read.", _CRITICS),
    ] = None,
    data: Annotated[
        Path | None, flag.option("--data", "FILE", "For chart: a CSV table.", _CRITICS)
    ] = None,
    critic_model: Annotated[
        str | None,
        flag.option("--critic-model", "NAME", "The critics' model, if not --model.", _CRITICS),
    ] = None,
    no_sandbox: Annotated[
        bool,
        flag.option("--no-sandbox", None, "Run generated code with your own access.", _CRITICS),
    ] = False,
    model: flag.Model = None,
    max_iterations: flag.MaxIterations = None,
    prompts: flag.Prompts = None,
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
    as_json: flag.Json = False,
) -> None:
    """Do any task, and rewrite the work until its critics pass it."""
    flags = dict(locals())

    from reflexion.api.refine import Options, refine_job
    from reflexion.report.refinement import print_refinement
    from reflexion.settings import load_settings

    task = text_or_input(task)
    options = {name: flags[name] for name in Options.__annotations__}
    run_job(
        lambda progress: refine_job(task, options, load_settings(), progress),
        as_json=as_json,
        show=print_refinement,
    )
