"""Run the code of `job.json`, check it, and write `report.json`."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from .faults import SOLUTION, describe


def limit(limits: dict[str, int]) -> None:
    # Windows has no such limits, and macOS refuses some.
    with suppress(ImportError):
        import resource

        for name, value in limits.items():
            with suppress(ValueError, OSError):
                resource.setrlimit(getattr(resource, name), (value, value))


def run(job: dict[str, Any]) -> dict[str, Any]:
    checked = bool(job["tests"] or job["examples"])
    solution = ModuleType("solution" if checked else "__main__")
    solution.__file__ = SOLUTION
    sys.modules[solution.__name__] = solution
    sys.argv = [SOLUTION]
    Path(SOLUTION).write_text(job["code"], encoding="utf-8", errors="replace")
    try:
        if job["chart"]:
            from . import figures

            vars(solution).update(figures.prepare(job["chart"]))
        try:
            exec(compile(job["code"], SOLUTION, "exec"), vars(solution))
        except SystemExit as ending:
            if ending.code or checked:
                raise
        if job["chart"]:
            return figures.inspect()
    except BaseException as error:
        return {"failures": [describe(error)]}
    results: list[str | None] = []
    if job["tests"]:
        from .testing import run_tests

        results += run_tests(job["tests"], solution)
    if job["examples"]:
        from .sessions import run_examples

        results += run_examples(job["examples"], solution)
    return {
        "ran": True,
        "failures": [failure for failure in results if failure],
        "checks": len(results),
        "checks_passed": results.count(None),
    }


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text(encoding="utf-8"))
    limit(job["limits"])
    process = os.getpid()
    report = json.dumps(run(job), ensure_ascii=False)
    # A child that the code forked arrives here too.
    if os.getpid() == process:
        (folder / "report.json").write_text(report, encoding="utf-8", errors="replace")
    # Threads that the code left running must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
