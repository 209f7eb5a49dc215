"""The built-in critics, by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reflexion.errors import SetupError, require_extra
from reflexion.models import open_model
from reflexion.reflection.critics.base import Critic
from reflexion.reflection.critics.chart import ChartCritic
from reflexion.reflection.critics.function import FunctionCritic
from reflexion.reflection.critics.judge import JudgeCritic
from reflexion.reflection.critics.pyright import PyrightCritic
from reflexion.reflection.critics.run import RunCritic, read_tests
from reflexion.reflection.critics.sql import SqlCritic
from reflexion.reflection.database import Database
from reflexion.reflection.dataset import read_dataset
from reflexion.reflection.rubric import CHART_RUBRIC, DEFAULT_RUBRIC, Rubric, read_rubric
from reflexion.reflection.sandbox import Sandbox

__all__ = ["Critic", "choose_critics", "create_critic"]

# The files that each critic reads.
_READS = {
    "judge": ("rubric",),
    "pyright": (),
    "run": ("tests",),
    "sql": ("database",),
    "chart": ("data", "rubric"),
}
_CHART_SECONDS = 60


def create_critic(
    name: str,
    *,
    database: str | Path | None = None,
    tests: str | Path | None = None,
    data: str | Path | None = None,
    rubric: Rubric | None = None,
    model: Any = None,
    no_sandbox: bool = False,
) -> Critic:
    """Set up `judge`, `pyright`, `run`, `sql` or `chart`. Keywords are the flags of `refine`."""
    files = {"database": database, "tests": tests, "data": data, "rubric": rubric}
    _check_files([name], files)
    critic: Critic
    if name == "judge":
        critic = JudgeCritic(DEFAULT_RUBRIC if rubric is None else read_rubric(rubric))
    elif name == "pyright":
        critic = PyrightCritic()
    elif name == "run":
        source = None if tests is None else read_tests(tests)
        critic = RunCritic(Sandbox(isolated=not no_sandbox), source)
    elif name == "sql":
        if database is None:
            raise SetupError("The sql critic needs a SQLite file. Name it with --database.")
        critic = SqlCritic(Database(database))
    else:
        if data is None:
            raise SetupError("The chart critic needs a table. Name a CSV file with --data.")
        require_extra("critics", "The chart critic", "pandas", "matplotlib")
        criteria = CHART_RUBRIC if rubric is None else read_rubric(rubric)
        table = read_dataset(data)
        critic = ChartCritic(Sandbox(not no_sandbox, _CHART_SECONDS), table, criteria)
    critic.model = None if model is None else open_model(model)
    return critic


def choose_critics(wanted: Any, *, no_sandbox: bool = False, **files: Any) -> list[Critic]:
    """Critics from names, functions and critics. With none, the files that were given decide."""
    listed = list(wanted) if isinstance(wanted, list | tuple) else [wanted] if wanted else []
    if not listed:
        by_file = {"database": "sql", "tests": "run", "data": "chart"}
        listed = [name for key, name in by_file.items() if files.get(key) is not None]
        if not listed or (files.get("rubric") is not None and "chart" not in listed):
            listed.append("judge")
    chosen: list[Any] = []
    for one in listed:
        parts = one.lower().replace(",", " ").split() or [one] if isinstance(one, str) else [one]
        chosen += [part for part in parts if not (isinstance(part, str) and part in chosen)]
    _check_files([one for one in chosen if isinstance(one, str)], files)
    return [_as_critic(one, no_sandbox, files) for one in chosen]


def _as_critic(one: Any, no_sandbox: bool, files: dict[str, Any]) -> Critic:
    if isinstance(one, str):
        own = {key: files.get(key) for key in _READS[one]}
        return create_critic(one, no_sandbox=no_sandbox, **own)
    if isinstance(one, Critic):
        return one
    if callable(one):
        return FunctionCritic(one)
    raise SetupError(
        f"A {type(one).__name__} is not a critic. Pass a name, a function or create_critic(...)."
    )


def _check_files(names: Sequence[str], files: dict[str, Any]) -> None:
    for name in names:
        if name not in _READS:
            raise SetupError(f'There is no critic "{name}". Choose from: {", ".join(_READS)}.')
    for key, value in files.items():
        readers = [name for name, keys in _READS.items() if key in keys]
        if value is not None and not set(readers).intersection(names):
            raise SetupError(f"--{key} is for the {readers[0]} critic. Add --critic {readers[0]}.")
