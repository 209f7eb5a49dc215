"""What a critic is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reflexion.events import emit
from reflexion.limits import Meter
from reflexion.models import Model
from reflexion.prompts import Prompts
from reflexion.refinement import Critique
from reflexion.reflection.extract import asks_question


@dataclass
class Submission:
    """One draft, and what a critic may need to review it. `model` is for one without its own."""

    task: str
    draft: str
    round: int
    meter: Meter
    model: Callable[[], Model]
    prompts: Prompts
    pictures: Path


class Critic:
    """The protocol of all critics. `model` is the critic's own, if it was given one."""

    name = "critic"
    uses_model = False
    model: Model | None = None

    def context(self, *, small: bool) -> str:
        """What the generator must know before it writes, such as a schema."""
        return ""

    def subject(self, draft: str) -> str:
        """The part of `draft` that is reviewed. A rewrite that keeps it has changed nothing."""
        return draft.strip()

    async def review(self, submission: Submission) -> Critique:
        raise NotImplementedError


async def review_all(critics: Sequence[Critic], submission: Submission) -> list[Critique]:
    """Each critic in turn, with its progress event."""
    emit("step", round=submission.round, name="critique")
    critiques = []
    for critic in critics:
        async with submission.meter.until_deadline():
            critique = await critic.review(submission)
        score = 1.0 if critique.passed else critique.score
        critiques.append(critique.model_copy(update={"critic": critic.name, "score": score}))
        emit(
            "critique",
            round=submission.round,
            critic=critic.name,
            passed=critique.passed,
            feedback=critique.feedback,
        )
        if critique.asks_user:
            break
    return critiques


def feedback_of(critiques: Sequence[Critique]) -> str:
    return "\n\n".join(critique.feedback for critique in critiques if not critique.passed)


def with_results(draft: str, critiques: Sequence[Critique]) -> str:
    results = [critique.result for critique in critiques if critique.result]
    # A reply that was cut off leaves its fence open, which would swallow the result.
    closing = "\n```" if results and draft.count("```") % 2 else ""
    return "\n\n".join([draft + closing, *results])


def nothing_to_check(draft: str, language: str) -> Critique:
    if asks_question(draft):
        return Critique(passed=False, asks_user=True, feedback="The reply asks you a question.")
    return Critique(passed=False, feedback=f"There is no code. Give it in a ```{language} block.")


def clipped(text: str, limit: int) -> str:
    """`text` without its middle, if it is too long: a traceback's point is at its end."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[...]\n{text[-(limit // 2) :]}"
