"""One run of one task, and what it would have returned had it stopped at each stage."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from reflexion.aio import run_sync
from reflexion.driver import Job
from reflexion.errors import RunError, ServiceError, SetupError
from reflexion.refinement import Attempt, Refinement
from reflexion.run import Round, Run, Usage


class Stage(BaseModel):
    """An answer, and all that was spent to reach it.

    `sentences` are those that it stands by: the supported ones, or all of an unchecked draft.
    `supported` is their share, and `passed` the critics' word, where there is such a thing.
    """

    text: str = ""
    short_answer: str | None = None
    sentences: list[str] = []
    supported: float | None = None
    passed: bool | None = None
    picture: str | None = None
    usage: Usage = Usage()
    seconds: float = 0.0


@dataclass
class Trial:
    """`stages` are the first draft, the best answer after each round, and last the result."""

    record: Run | Refinement
    stages: list[Stage]
    # The fault would meet every later case too.
    fatal: BaseException | None = None

    @property
    def rounds(self) -> int:
        return len(self.stages) - 2

    def after_round(self, number: int) -> Stage:
        return self.stages[min(number, len(self.stages) - 1)]


def run_trial(job: Job[Any]) -> Trial:
    """A fault is not raised: it is the `error` of the trial's record."""
    stages: list[Stage] = []

    def note(record: Run | Refinement) -> None:
        if not stages and record.rounds:
            stages.append(_first_draft(record))
        if isinstance(record, Refinement) and record.rounds and record.rounds[0].critiques:
            # The draft's verdict and picture come a step later, and are no part of its cost.
            first = record.rounds[0]
            stages[0].passed, stages[0].picture = first.passed, first.picture
        if len(record.rounds) > len(stages) and _is_checked(record.rounds[len(stages)]):
            stages.append(_returned(record))

    job.on_record = note
    try:
        record = run_sync(job.run())
    except RunError as error:
        return Trial(error.run, [], error.__cause__ if is_fatal(error.__cause__) else None)
    final = _returned(record)
    return Trial(record, [*(stages or [final]), final])


def is_fatal(error: BaseException | None) -> bool:
    return isinstance(error, SetupError) or (isinstance(error, ServiceError) and error.fatal)


def _is_checked(one: Round | Attempt) -> bool:
    return bool(one.status if isinstance(one, Round) else one.critiques)


def _first_draft(record: Run | Refinement) -> Stage:
    if isinstance(record, Refinement):
        return _returned(record)
    draft = record.rounds[0]
    return Stage(
        text=draft.answer,
        short_answer=draft.short_answer,
        sentences=[draft.answer],
        usage=record.usage,
        seconds=record.seconds,
    )


def _returned(record: Run | Refinement) -> Stage:
    stage = Stage(usage=record.usage, seconds=record.seconds)
    if isinstance(record, Run):
        stage.text, stage.short_answer = record.answer, record.short_answer
        stage.sentences = [claim.text for claim in record.claims if claim.verdict == "supported"]
        stage.supported = len(stage.sentences) / max(len(record.claims), 1)
        return stage
    stage.passed, stage.picture = record.passed, record.picture
    if record.best_round is not None:
        stage.text = stage.short_answer = record.rounds[record.best_round].draft
        stage.sentences = [stage.text]
    return stage
