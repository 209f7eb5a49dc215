"""Read the cases: a task each, and whatever says that an answer to it is right."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reflexion.errors import SetupError
from reflexion.evals.code import runnable_tests
from reflexion.files import Row, read_rows
from reflexion.models.replies import storable
from reflexion.reflection.rubric import read_rubric

Cases = str | Path | Iterable[Mapping[str, Any]]

_TASK = ("question", "questions", "task", "prompt", "input", "query")
_ANSWER = (
    *("answer", "answers", "expected", "expected_answer", "expected_output", "right_answer"),
    *("correct_answer", "gold", "gold_answer", "ground_truth", "reference", "target"),
)
_SQL = ("sql", "gold_sql", "expected_sql")
_TESTS = ("test", "tests", "test_list")
_RUBRIC = ("rubric", "criteria")
_ID = ("id", "task_id", "_id")


class Case(BaseModel):
    """The loop is given `task` and nothing else.

    `key` names the case's saved runs. It follows from the task alone, so that rows can be added,
    moved and corrected between goes.
    """

    id: str
    key: str = ""
    task: str
    answers: list[str] = []
    sql: str = ""
    tests: str = ""
    rubric: list[str] = []


def read_cases(cases: Cases, limit: int | None = None, *, for_sql: bool = False) -> list[Case]:
    """With `for_sql`, a `query` or `answer` column can hold the right query."""
    if isinstance(cases, str | Path):
        origin, unit = str(cases), "Line"
        rows = read_rows(cases, expect=(*_TASK, *_ANSWER, *_SQL, *_TESTS, *_ID))
    else:
        origin, unit, rows = "cases", "Item", _listed_rows(cases)
    rows = [Row(row.line, _by_column(row.values), row.error) for row in rows[:limit]]
    if not rows:
        raise SetupError(f'{origin} holds no cases. Give each a "question" and an "answer".')
    columns = list(dict.fromkeys(name for row in rows for name in row.values))
    task_columns = [name for name in _TASK if name in columns]
    if columns and not task_columns:
        found = ", ".join(name[:30] for name in columns[:8])
        raise SetupError(f'{origin} has no "question" column. Name one so; it has: {found}.')
    if len(task_columns) > 1:
        task_columns = [name for name in task_columns if name != "query"]
    read: list[Case] = []
    seen: Counter[str] = Counter()
    for number, row in enumerate(rows, 1):
        try:
            case = _as_case(row, number, task_columns, for_sql)
        except SetupError as problem:
            raise SetupError(
                f"{unit} {row.line} of {origin} cannot be used: {problem}. Correct or remove it."
            ) from None
        seen[case.task] += 1
        case.key = hashlib.sha256(f"{seen[case.task]} {case.task}".encode()).hexdigest()[:16]
        read.append(case)
    return read


def _listed_rows(cases: Any) -> list[Row]:
    if hasattr(cases, "columns") and hasattr(cases, "to_dict"):
        cases = cases.to_dict("records")
    if isinstance(cases, Mapping) or not isinstance(cases, Iterable):
        raise SetupError(f"cases is a {type(cases).__name__}. Pass a path or a list of dicts.")
    return [
        Row(number, dict(one))
        if isinstance(one, Mapping)
        else Row(number, error="it is not a dict")
        for number, one in enumerate(cases, 1)
    ]


def _by_column(values: Mapping[Any, Any]) -> dict[str, Any]:
    return {re.sub(r"[\s-]+", "_", str(name).strip().lower()): v for name, v in values.items()}


def _as_case(row: Row, number: int, task_columns: Sequence[str], for_sql: bool) -> Case:
    if row.error:
        raise SetupError(row.error)

    def cell(columns: Iterable[str]) -> list[str]:
        return next(filter(None, (_texts(row.values.get(name), name) for name in columns)), [])

    task = "\n".join(cell(task_columns))
    if not task:
        raise SetupError("it has no question")
    also_sql = [name for name in ("query", *_ANSWER) if for_sql and name not in task_columns]
    tests = "\n".join(cell(_TESTS))
    criteria = [line for text in cell(_RUBRIC) for line in text.splitlines()]
    return Case(
        id=" ".join(cell(_ID)) or str(number),
        task=task,
        answers=[] if for_sql else cell(_ANSWER),
        sql="\n".join(cell([*_SQL, *also_sql])),
        tests=tests and runnable_tests(tests, "".join(cell(["entry_point"]))),
        rubric=read_rubric(criteria) if criteria else [],
    )


def _texts(value: Any, column: str) -> list[str]:
    """A cell's text, or that of each item of a list. An empty cell has none."""
    if isinstance(value, Mapping):
        if "text" not in value:
            raise SetupError(f'its "{column}" is an object, where text is needed')
        return _texts(value["text"], column)
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item, column)]
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return []
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    # A column of years with one gap comes out of pandas as 1940.0.
    whole = isinstance(value, float) and value.is_integer()
    text = storable(str(int(value) if whole else value)).strip()
    return [text] if text else []
