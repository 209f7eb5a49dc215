"""The result of an evaluation, which feeds the table, the plot and the JSON."""

from typing import Literal

from pydantic import BaseModel, Field

from reflexion.run import FORMAT_VERSION, Usage

# The first of these that the cases allow is the one that the arms are compared on.
METRICS = {
    "tests_passed": "tests passed",
    "same_rows": "same rows",
    "exact_match": "exact match",
    "f1": "F1",
    "contains": "contains",
    "rubric": "rubric",
    "supported": "supported",
    "critics_passed": "critics passed",
}


class Estimate(BaseModel):
    """A mean score from 0 to 1, and its 95% interval."""

    mean: float
    low: float
    high: float
    cases: int


class Answer(BaseModel):
    """What one arm gave for one case. `text` is what was scored, or null for no answer."""

    text: str | None
    scores: dict[str, float]
    run: str = Field(default="", description="The saved run, as a path inside the output folder.")


class CaseResult(BaseModel):
    id: str
    question: str
    expected: str | None = None
    arms: dict[str, Answer]


class ArmResult(BaseModel):
    """`usage` and `seconds` are totals. `right` and `wrong` are null for a graded metric."""

    scores: dict[str, Estimate]
    right: int | None
    wrong: int | None
    no_answer: int
    usage: Usage
    seconds: float
    by_round: list[Estimate | None] = Field([], description="Item 0 is the first draft.")


class Comparison(BaseModel):
    """`arm` against `baseline`, case by case. `broken` holds the ids of the worse cases."""

    arm: str
    baseline: str
    difference: float
    better: int
    worse: int
    p_value: float
    verdict: Literal["better", "worse", "same", "unclear"]
    broken: list[str]


class Fault(BaseModel):
    id: str
    error: str


class Evaluation(BaseModel):
    """Scores over the cases that every arm finished. Print it for the table."""

    format_version: int = FORMAT_VERSION
    kind: Literal["research", "refine"]
    model: str = ""
    metric: str = ""
    conclusion: str = ""
    arms: dict[str, ArmResult] = {}
    comparisons: list[Comparison] = []
    cases: list[CaseResult] = []
    faults: list[Fault] = []
    unfinished: int = 0
    notes: list[str] = []

    def __str__(self) -> str:
        from reflexion.evals.table import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from reflexion.evals.table import as_html

        return as_html(self)
