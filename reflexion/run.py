"""The record of a research run, which feeds every view of it."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from reflexion.schemas import Reflection

FORMAT_VERSION = 1

Verdict = Literal["supported", "unsupported", "unchecked"]
Status = Literal["supported", "partly_supported", "unsupported", "unchecked", "no_evidence"]
StopReason = Literal[
    "done",
    "no_progress",
    "max_iterations",
    "step_limit",
    "accepted",
    "budget",
    "deadline",
    "error",
    "interrupted",
]
RESUMABLE = (None, "error", "interrupted", "budget", "deadline")


class Passage(BaseModel):
    """A piece of retrieved text. Left empty, `id` is derived from its source, page and text."""

    id: str = ""
    title: str = ""
    source: str = ""
    page: int | None = None
    section: str | None = None
    date: str | None = None
    text: str

    @model_validator(mode="after")
    def _derive_id(self) -> Self:
        if not self.id:
            content = f"{self.source}\0{self.page}\0{self.text}".encode(errors="replace")
            self.id = hashlib.sha256(content).hexdigest()[:12]
        return self


class Citation(BaseModel):
    """The exact words of a passage that support a claim."""

    reference: int
    passage: str
    quote: str


class Claim(BaseModel):
    """One sentence of the answer, and what the check found."""

    text: str
    verdict: Verdict
    reason: str = ""
    citations: list[Citation] = []


class Reference(BaseModel):
    """A cited source, numbered in order of first use."""

    number: int
    title: str
    source: str
    page: int | None = None
    section: str | None = None
    date: str | None = None


class Round(BaseModel):
    """The draft or one revision, as the model gave it."""

    answer: str
    short_answer: str | None = None
    reflection: Reflection = Reflection()
    queries: list[str] = Field(
        default=[], description="The searches that the model asked for next."
    )
    searched: list[str] = Field(
        default=[], description="The searches that were run for this round."
    )
    passages: list[str] = Field(
        default=[], description="The ids of the passages that the model was shown."
    )
    status: Status | None = None


class Usage(BaseModel):
    """What was spent. `cost_usd` is null when a price is unknown."""

    model_calls: int = 0
    searches: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        mine, theirs = self.cost_usd, other.cost_usd
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            searches=self.searches + other.searches,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=None if mine is None or theirs is None else round(mine + theirs, 10),
        )


def new_id() -> str:
    return secrets.token_hex(6)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Record(BaseModel):
    """What the records of both graphs have in common."""

    format_version: int = FORMAT_VERSION
    id: str
    answer: str = ""
    stop_reason: StopReason | None = None
    usage: Usage = Usage()
    model: str = ""
    started_at: str = ""
    seconds: float = Field(default=0.0, description="Time spent working, over all resumes.")
    warnings: list[str] = []
    error: str | None = None

    @property
    def resumable(self) -> bool:
        return self.stop_reason in RESUMABLE


class Run(Record):
    """A question, its checked answer, and all the evidence behind it."""

    question: str
    short_answer: str | None = None
    status: Status | None = None
    claims: list[Claim] = []
    references: list[Reference] = []
    passages: list[Passage] = []
    unanswered: list[str] = []
    rounds: list[Round] = []
    best_round: int | None = Field(
        default=None, description="The index of the round that was returned."
    )
    checker: str = ""

    def __str__(self) -> str:
        from reflexion.report.markdown import answer_with_references

        return answer_with_references(self)

    def _repr_html_(self) -> str:
        from reflexion.report.html import notebook_html

        return notebook_html(self)
