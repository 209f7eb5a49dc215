"""The tool schemas that the Responder and the Revisor are bound to."""

from typing import Any

from pydantic import BaseModel, Field, field_validator


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return [value] if isinstance(value, str) else value


class Reflection(BaseModel):
    """A critique of an answer."""

    missing: str = Field(default="", description="What the answer lacks. Empty if nothing.")
    superfluous: str = Field(
        default="", description="What the answer does not need. Empty if nothing."
    )

    @field_validator("missing", "superfluous", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        parts = _as_list(value)
        return " ".join(map(str, parts)) if isinstance(parts, list) else str(parts)


class AnswerQuestion(BaseModel):
    """Answer the question, critique the answer, and ask for searches."""

    answer: str = Field(description="The answer, in the language of the question.")
    short_answer: str = Field(
        default="", description="The bare name, date, number, yes or no. Empty if there is none."
    )
    reflection: Reflection = Reflection()
    search_queries: list[str] = Field(
        default=[], description="Up to three searches that would improve the answer."
    )

    @field_validator("answer")
    @classmethod
    def _not_blank(cls, value: str) -> str:
        if not value.strip():
            raise ValueError("must not be empty")
        return value.strip()

    @field_validator("short_answer", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else ""
        return "" if value is None else str(value).strip()

    @field_validator("reflection", mode="before")
    @classmethod
    def _as_reflection(cls, value: Any) -> Any:
        return {"missing": value} if value is None or isinstance(value, str | list) else value

    @field_validator(
        "search_queries", "references", "unanswered", mode="before", check_fields=False
    )
    @classmethod
    def _as_strings(cls, value: Any) -> Any:
        items = _as_list(value or None)
        if not isinstance(items, list):
            return items
        return [str(item).strip() for item in items if item is not None and str(item).strip()]


class ReviseAnswer(AnswerQuestion):
    """Answer the question from the numbered passages, critique it, and ask for searches."""

    references: list[str] = Field(default=[], description="The numbers of the passages used.")
    unanswered: list[str] = Field(
        default=[], description="The parts of the question that the passages do not answer."
    )
