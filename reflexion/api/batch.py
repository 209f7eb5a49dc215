"""Answer many questions with one researcher, a few at a time, each as a saved run."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflexion.api.research import job_for, required_question
from reflexion.api.running import storable_options
from reflexion.errors import RunError, ServiceError, SetupError
from reflexion.files import read_rows, read_text
from reflexion.limits import Pace
from reflexion.report.sheet import ID_LENGTH, KEY_LENGTH
from reflexion.research.state import Researcher
from reflexion.run import Run
from reflexion.store import Store

MOST_QUESTIONS = 100_000
_COLUMNS = ("question", "questions", "query", "prompt")
_LIMITS = ("max_cost", "price", "max_tokens", "deadline")
_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Question:
    """A row of the file. `key` depends on its text, so the file can be edited between goes."""

    key: str
    line: int
    text: str
    label: str = ""
    error: str | None = None


def read_questions(path: Path, scope: str) -> list[Question]:
    """`scope` sets this batch's runs apart from those of another with the same questions."""
    rows = _table_rows(path) if path.suffix.lower() in _TABLES else _text_rows(path)
    if len(rows) > MOST_QUESTIONS:
        raise SetupError(
            f"{path} has over {MOST_QUESTIONS:,} questions. Split it into several files."
        )
    if not rows:
        raise SetupError(f"{path} holds no questions. Write one a line.")
    seen: Counter[tuple[str, str]] = Counter()
    questions = []
    for line, text, label, error in rows:
        try:
            text = text if error else required_question(text)
        except SetupError as problem:
            text, error = "", str(problem) if text.strip() else "it has no question"
        seen[text, label] += 1
        key = _digest([scope, text, label, seen[text, label]])[:KEY_LENGTH]
        error = error and f"Line {line} was skipped: {error}"
        questions.append(Question(key, line, text, label, error))
    return questions


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


_Row = tuple[int, str, str, str | None]


def _text_rows(path: Path) -> list[_Row]:
    lines = enumerate(read_text(path).split("\n"), 1)
    rows: list[_Row] = [(number, line, "", None) for number, line in lines if line.strip()]
    return rows[1:] if rows and rows[0][1].strip().lower() in _COLUMNS else rows


def _table_rows(path: Path) -> list[_Row]:
    if path.suffix.lower() == ".csv":
        lines = [(line, _unquoted(text), "", None) for line, text, *_ in _text_rows(path)]
        # One column with no header is a list of lines, commas and all.
        if lines and all(text.endswith("?") for _, text, *_ in lines[:2]):
            return list(lines)
    rows = read_rows(path, expect=_COLUMNS)
    names = list(dict.fromkeys(name for row in rows for name in row.values))
    if rows and not set(names) & set(_COLUMNS):
        raise SetupError(
            f'{path} has no "question" column. Give that name to one of: {", ".join(names[:8])}.'
        )

    def cell(values: Mapping[str, Any], columns: Iterable[str]) -> str:
        found = (values.get(name) for name in columns)
        return next((str(one).strip() for one in found if isinstance(one, str | int | float)), "")

    return [
        (row.line, cell(row.values, _COLUMNS), cell(row.values, ["id"]), row.error) for row in rows
    ]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].replace('""', '"') if text.startswith('"') and text.endswith('"') else text


async def answer_all(
    questions: Iterable[Question],
    researcher: Researcher,
    options: Mapping[str, Any],
    store: Store,
    *,
    concurrency: int,
    pace: Pace,
    on_result: Callable[[Question, Run], None],
) -> None:
    """A fault ends only its own question, unless every later one would meet it too."""
    waiting = iter(questions)
    fatal: list[ServiceError] = []

    # A run's id is its question's key and then this, so no saved run stands in for other options.
    chosen = {name: value for name, value in options.items() if name not in _LIMITS}
    ending = _digest([researcher.model.name, researcher.checker.name, storable_options(chosen, ())])

    async def answer(question: Question) -> Run:
        run_id = question.key + ending[: ID_LENGTH - KEY_LENGTH]
        if question.error:
            return Run(
                id=run_id,
                question=question.text,
                stop_reason="error",
                error=question.error,
            )
        saved = await store.find(run_id)
        earlier = Run.model_validate(saved.record) if saved else None
        if earlier and not earlier.resumable:
            return earlier
        job = job_for(researcher, question.text, options, earlier=earlier, run_id=run_id)
        job.budget.pace = pace
        try:
            return await job.run(store)
        except RunError as error:
            if isinstance(error.__cause__, ServiceError) and error.__cause__.fatal:
                fatal.append(error.__cause__)
            return Run.model_validate(error.run)

    async def work() -> None:
        while not fatal and (question := next(waiting, None)):
            on_result(question, await answer(question))

    workers = [asyncio.create_task(work()) for _ in range(concurrency)]
    try:
        await asyncio.gather(*workers)
    finally:
        # Each run saves itself as it is cancelled, so the store must outlive them all.
        for worker in workers:
            if not worker.cancelling():
                worker.cancel()
        await asyncio.wait(workers)
    if fatal:
        raise fatal[0]
