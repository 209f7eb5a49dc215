"""`reflexion batch`."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from reflexion.cli import options as flag
from reflexion.cli.running import say, stop_on_sigterm
from reflexion.errors import ServiceError, SetupError


def batch(
    file: Annotated[Path, typer.Argument(help="Questions: text, CSV or JSONL.")],
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A .csv or .jsonl file. Without it, JSON lines are printed."
        ),
    ] = None,
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Questions at a time.")
    ] = 4,
    rate_limit: Annotated[
        float | None,
        typer.Option(metavar="N", min=0.01, help="The most requests a minute, over all questions."),
    ] = None,
    model: flag.Model = None,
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
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
) -> None:
    """Answer a file of questions. Limits hold for each one. Run it again to carry on."""
    options = flag.research_options(locals())
    if output and output.resolve() == file.resolve():
        raise SetupError("--output is the file of questions. Choose another name.")
    raise typer.Exit(_run(file, output, options, concurrency, rate_limit))


def _run(
    file: Path, output: Path | None, options: dict[str, Any], concurrency: int, rate: float | None
) -> int:
    from reflexion.api.batch import Question, answer_all, read_questions
    from reflexion.api.research import open_researcher
    from reflexion.api.runs import with_store
    from reflexion.limits import Pace
    from reflexion.report.progress import Progress
    from reflexion.report.sheet import Sheet
    from reflexion.report.terminal import usage_line
    from reflexion.run import Record, Run
    from reflexion.settings import load_settings

    sheet = Sheet(output)
    questions = read_questions(file, str((output or file).resolve()))
    tally: Counter[str] = Counter()
    spent = Record(id="")
    status = 0
    stop_on_sigterm()
    with Progress() as progress:
        researcher = open_researcher(options, load_settings(), progress)
        for warning in researcher.sources.warnings:
            progress({"event": "warning", "message": warning})
        written = sheet.start()
        todo = [question for question in questions if question.key not in written]
        tally["answered earlier"] = len(questions) - len(todo)

        def on_result(question: Question, run: Run) -> None:
            sheet.add(run, question.line, question.label)
            spent.usage += run.usage
            tally["skipped" if question.error else _outcome(run)] += 1
            if run.error:
                where = "" if question.error else f"Line {question.line}: "
                progress({"event": "warning", "message": f"{where}{run.error}"})
            progress({"event": "batch", "done": tally.total(), "total": len(questions)})

        progress({"event": "batch", "done": tally.total(), "total": len(questions)})
        # The embedded model writes one reply at a time, and a queued call would time out.
        at_once = 1 if researcher.model.name.startswith("local:") else concurrency
        started = time.monotonic()
        try:
            with_store(
                lambda store: answer_all(
                    todo,
                    researcher,
                    options,
                    store,
                    concurrency=at_once,
                    pace=Pace(rate),
                    on_result=on_result,
                )
            )
        except KeyboardInterrupt:
            status = 130
        except ServiceError as error:
            status = 2 if isinstance(error, SetupError) else 1
        spent.seconds = time.monotonic() - started
    tally["not reached"] = len(questions) - tally.total()
    say(f"{', '.join(f'{n} {what}' for what, n in tally.items() if n)}: {usage_line(spent)}")
    if tally["failed"] or tally["not reached"] or tally["cut short"]:
        say(
            "Run the command again to carry on"
            + (", with higher limits." if tally["cut short"] else ".")
        )
    return status or int(bool(tally["failed"]))


def _outcome(run: Any) -> str:
    return "failed" if run.error else "cut short" if run.resumable else "answered"
