"""`evaluate`: read the cases, make the runs that are missing, score them, and write the report."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from reflexion.driver import describe
from reflexion.errors import RunError, SetupError, require_extra
from reflexion.evals.cases import Case, Cases, read_cases
from reflexion.evals.folder import Folder
from reflexion.evals.plan import Options, flag, given_options, make_plan, open_critics
from reflexion.evals.plot import as_png
from reflexion.evals.result import Evaluation
from reflexion.evals.runner import Runner
from reflexion.evals.scoring import Scorer
from reflexion.evals.summary import summarise
from reflexion.events import Listener, ignore
from reflexion.reflection.critics import Critic
from reflexion.reflection.critics.chart import ChartCritic
from reflexion.reflection.critics.judge import JudgeCritic
from reflexion.reflection.rubric import read_rubric


def evaluate(
    cases: Cases,
    *,
    output: str | Path | None = None,
    limit: int | None = None,
    on_event: Listener | None = None,
    **options: Unpack[Options],
) -> Evaluation:
    """Run `cases` with and without reflection, and compare the scores.

    `cases` is a CSV or JSONL file, or a list of dicts. The keywords are those of `ask`, or with
    `critic` those of `refine`; limits apply to each run. `versus_model` and `versus_prompts`
    compare two set-ups instead. Runs are kept in the folder `output`, where the same call carries
    on; given that folder as `cases`, it scores them again with no model. A fault on one case is
    listed in `faults`. One that stops it all raises RunError, which holds the result so far.
    """
    require_extra("eval", "An evaluation", "scipy", "matplotlib")
    given = given_options(options)
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise SetupError(f"--limit is {limit}. Give a whole number that is 1 or more.")
    if isinstance(cases, str | Path) and Path(cases).expanduser().is_dir():
        return _score_again(Folder(cases), given | ({"output": output} if output else {}), limit)
    critics = open_critics(given)
    plan = make_plan(given, critics)
    read = read_cases(cases, limit, for_sql=plan.database is not None)
    _fill_in_rubrics(read, given, critics)
    with ExitStack() as stack:
        folder = Folder(output or stack.enter_context(tempfile.TemporaryDirectory()))
        scorer = Scorer(plan, read, folder, no_sandbox="no_sandbox" in given)
        stack.enter_context(folder.claim())
        runner = Runner(plan, given, critics, folder, scorer.marks, on_event or ignore)
        fault = runner.complete(read)
        result = summarise(plan, read, folder, scorer)
        if output:
            _write_report(result, folder)
    if fault:
        raise RunError(describe(fault), result) from fault
    return result


def _score_again(folder: Folder, given: Mapping[str, Any], limit: int | None) -> Evaluation:
    plan, cases = folder.load()
    if stray := sorted(given.keys() - {"no_sandbox", "database"}):
        raise SetupError(
            f"A folder is scored as it stands, so {flag(stray[0])} does not apply. "
            "Leave it out, or give the file of cases."
        )
    if "database" in given:
        plan.database = str(given["database"])
    cases = cases[:limit]
    scorer = Scorer(plan, cases, folder, no_sandbox="no_sandbox" in given)
    result = summarise(plan, cases, folder, scorer)
    _write_report(result, folder)
    return result


def _fill_in_rubrics(
    cases: Sequence[Case], options: Mapping[str, Any], critics: Sequence[Critic]
) -> None:
    """A case with no criteria of its own takes --rubric, or with no right answer its critic's."""
    stated = read_rubric(options["rubric"]) if "rubric" in options else []
    judges = [critic for critic in critics if isinstance(critic, JudgeCritic | ChartCritic)]
    for case in cases:
        has_right_answer = case.answers or case.sql or case.tests
        fallback = list(judges[0].criteria) if judges and not has_right_answer else []
        case.rubric = case.rubric or stated or fallback


def _write_report(result: Evaluation, folder: Folder) -> None:
    folder.write_json("result.json", result.model_dump())
    folder.write("result.txt", f"{result}\n".encode())
    if result.cases:
        folder.write("plot.png", as_png(result))
