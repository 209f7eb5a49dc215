"""`reflexion ask`."""

from typing import Annotated, Any

import typer

from reflexion.cli import options as flag
from reflexion.cli.review import terminal_reviewer
from reflexion.cli.running import run_job, text_or_input
from reflexion.errors import SetupError


def ask(
    question: Annotated[
        str | None,
        typer.Argument(metavar="QUESTION", help="The question, or - for standard input."),
    ] = None,
    model: flag.Model = None,
    search: flag.Search = None,
    docs: flag.Docs = None,
    allow_domain: flag.AllowDomain = None,
    block_domain: flag.BlockDomain = None,
    follow_up: Annotated[
        str | None, typer.Option(metavar="RUN", help="Ask on from this run, with its evidence.")
    ] = None,
    review: Annotated[
        bool, typer.Option("--review", help="Pause after each critique, to steer or accept.")
    ] = False,
    max_iterations: flag.MaxIterations = None,
    no_early_stop: flag.NoEarlyStop = False,
    checker: flag.Checker = None,
    strict: flag.Strict = False,
    persona: flag.Persona = None,
    words: flag.Words = None,
    prompts: flag.Prompts = None,
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
    as_json: flag.Json = False,
    output: flag.Output = None,
) -> None:
    """Research a question, and check each sentence of the answer against its source."""
    flags = dict(locals())
    if review and question in (None, "-"):
        raise SetupError("--review reads standard input, so give the question as an argument.")
    text = text_or_input(question)

    from reflexion.report.terminal import print_run
    from reflexion.settings import load_settings

    def make_job(progress: Any) -> Any:
        from reflexion.api.research import research_job

        reviewer = terminal_reviewer(progress) if review else None
        options = {**flag.research_options(flags), "follow_up": follow_up, "review": reviewer}
        return research_job(text, options, load_settings(), progress)

    run_job(make_job, as_json=as_json, show=print_run, output=output)
