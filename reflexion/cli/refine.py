"""`reflexion refine`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from reflexion.cli import options as flag
from reflexion.cli.running import run_job, text_or_input


def _option(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(
        name, metavar=metavar, help=help, rich_help_panel="Critics", show_default=False
    )


def refine(
    task: Annotated[str, typer.Argument(metavar="TASK", help="The task, or - for standard input.")],
    critic: Annotated[
        list[str] | None,
        _option("--critic", "NAME", "judge, pyright, run, sql or chart. Repeat it for several."),
    ] = None,
    rubric: Annotated[
        Path | None, _option("--rubric", "FILE", "For judge: a yes/no criterion on each line.")
    ] = None,
    tests: Annotated[
        Path | None, _option("--tests", "FILE", "For run: asserts, unittest or pytest tests.")
    ] = None,
    database: Annotated[
        Path | None, _option("--database", "FILE", "For sql: a SQLite file, which is only read.")
    ] = None,
    data: Annotated[Path | None, _option("--data", "FILE", "For chart: a CSV table.")] = None,
    critic_model: Annotated[
        str | None, _option("--critic-model", "NAME", "The critics' model, if not --model.")
    ] = None,
    no_sandbox: Annotated[
        bool, _option("--no-sandbox", None, "Run generated code with your own access.")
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
