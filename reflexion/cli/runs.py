"""`reflexion runs`, `show`, `resume` and `delete`."""

import shutil
from datetime import datetime
from typing import Any

from reflexion.cli import options as flag
from reflexion.cli.review import terminal_reviewer
from reflexion.cli.running import present, print_json, run_job, say


def runs(as_json: flag.Json = False) -> None:
    """List the saved runs, newest first."""
    from reflexion.api.runs import with_store
    from reflexion.report.text import one_line
    from reflexion.run import RESUMABLE

    summaries = with_store(lambda store: store.summaries())
    if as_json:
        return print_json(summaries)
    if not summaries:
        say('There are no saved runs yet. Start one with: reflexion ask "QUESTION"')
    for run in summaries:
        started = datetime.fromisoformat(run["started_at"]).astimezone()
        outcome = run.get("status") or ("passed" if run.get("passed") else "not passed")
        if run["stop_reason"] in (*RESUMABLE, "step_limit"):
            outcome = run["stop_reason"] or "unfinished"
        subject = one_line(run.get("question") or run.get("task", ""), 70)
        print(f"{run['id']}  {started:%Y-%m-%d %H:%M}  {outcome:<16}  {subject}")


def show(run: flag.RunId, as_json: flag.Json = False, output: flag.Output = None) -> None:
    """Show a saved or exported run, or write it as a report."""
    from reflexion.api.runs import load_record
    from reflexion.report.export import check_output
    from reflexion.report.terminal import usage_line

    if output:
        check_output(output)
    record = load_record(run)
    present(record, as_json=as_json, show=_print_record, output=output)
    for warning in record.warnings:
        say(f"Warning: {warning}")
    if record.error:
        say(f"Error: {record.error}")
    say(f"Run {record.id}: {usage_line(record)}")


def resume(
    run: flag.RunId,
    max_cost: flag.MaxCost = None,
    price: flag.Price = None,
    max_tokens: flag.MaxTokens = None,
    deadline: flag.Deadline = None,
    as_json: flag.Json = False,
    output: flag.Output = None,
) -> None:
    """Carry on a run that was cut short, paying for nothing twice."""
    from reflexion.api.runs import load_saved, resume_job
    from reflexion.run import RESUMABLE
    from reflexion.settings import load_settings

    saved = load_saved(run)
    if saved.record["stop_reason"] not in RESUMABLE:
        say("This run has already finished.")
        return show(saved.record["id"], as_json, output)

    def make_job(progress: Any) -> Any:
        reviewer = terminal_reviewer(progress) if saved.options.get("review") else None
        limits = {
            "max_cost": max_cost,
            "price": price,
            "max_tokens": max_tokens,
            "deadline": deadline,
        }
        return resume_job(saved, {**limits, "review": reviewer}, load_settings(), progress)

    run_job(make_job, as_json=as_json, show=_print_record, output=output)


def delete(run: flag.RunId) -> None:
    """Delete a saved run with its checkpoints and pictures."""
    from reflexion.api.runs import with_store
    from reflexion.reflection.loop import pictures_folder
    from reflexion.settings import load_settings

    run_id = with_store(lambda store: store.resolve(run))
    with_store(lambda store: store.delete(run_id))
    shutil.rmtree(pictures_folder(load_settings(), run_id), ignore_errors=True)
    say(f"Deleted run {run_id}.")


def _print_record(record: Any) -> None:
    from reflexion.report.terminal import print_run
    from reflexion.run import Run

    if isinstance(record, Run):
        print_run(record)
    else:
        from reflexion.report.refinement import print_refinement

        print_refinement(record)
