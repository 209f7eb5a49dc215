"""The record of a generate-and-critique run."""

from pydantic import BaseModel, Field

from reflexion.run import Record, Usage


class Critique(BaseModel):
    """What one critic made of one draft."""

    critic: str = ""
    passed: bool
    feedback: str = ""
    score: float = Field(
        default=0.0, description="From 0 to 1. It ranks the drafts that did not pass."
    )
    result: str = Field(
        default="", description="Markdown that belongs in the answer, such as rows."
    )
    picture: str | None = None
    asks_user: bool = Field(default=False, description="The draft is a question, so the loop ends.")


class Attempt(BaseModel):
    """The first draft or one rewrite. `critiques` is empty until the critics have seen it."""

    draft: str
    critiques: list[Critique] = []
    passed: bool = False
    picture: str | None = None
    usage: Usage = Field(
        default=Usage(), description="All that was spent until this draft was written."
    )


class Refinement(Record):
    """A task, the best answer to it, and every round on the way."""

    task: str
    passed: bool = False
    picture: str | None = None
    rounds: list[Attempt] = Field(default_factory=list)
    best_round: int | None = Field(
        default=None, description="The index of the round that was returned."
    )
    critics: list[str] = Field(default_factory=list)

    def __str__(self) -> str:
        return self.answer

    def _repr_markdown_(self) -> str:
        from reflexion.report.refinement import refinement_markdown

        return refinement_markdown(self)
