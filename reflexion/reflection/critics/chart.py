"""Draw the chart, check the figure, and show it to a model that can see."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

from reflexion.errors import ServiceError
from reflexion.models import Model
from reflexion.models.faults import RequestRejected
from reflexion.refinement import Critique
from reflexion.reflection.critics.base import Submission, clipped, nothing_to_check
from reflexion.reflection.critics.run import CodeCritic, score
from reflexion.reflection.dataset import Dataset
from reflexion.reflection.extract import extract_code
from reflexion.reflection.rubric import Judgement, judge
from reflexion.reflection.sandbox import Sandbox


@dataclass
class ChartCritic(CodeCritic):
    sandbox: Sandbox
    data: Dataset
    criteria: Sequence[str]
    model: Model | None = None
    name = "chart"
    uses_model = True

    def context(self, *, small: bool) -> str:
        return self.data.describe(examples=3 if small else 8)

    async def review(self, submission: Submission) -> Critique:
        for warning in self.data.warnings:
            submission.meter.warn(warning)
        code = extract_code(submission.draft)
        if code is None:
            return nothing_to_check(submission.draft, "python")
        outcome = await self.sandbox.run(code, chart=self.data.for_sandbox())
        picture = base64.b64decode(outcome.picture_base64 or "")
        path = _save(picture, submission) if picture else None
        # The figure's own checks are the first half of the score, and the model's the second.
        if not outcome.passed:
            feedback = clipped("\n".join(outcome.failures), 2000)
            if "KeyError" in feedback:
                feedback += f"\nThe columns of df are {list(self.data.columns)}."
            checked = score(outcome) / 2 if outcome.checks else 0.0
            return Critique(passed=False, score=checked, feedback=feedback, picture=path)
        judgement = await self._look(picture, code, submission)
        if judgement is None:
            submission.meter.warn(
                "No model has seen the chart. Name one that reads images with --critic-model."
            )
            return Critique(passed=True, feedback="The figure passed its checks.", picture=path)
        return Critique(
            passed=judgement.score == 1,
            score=(1 + judgement.score) / 2,
            feedback=str(judgement),
            picture=path,
        )

    async def _look(self, picture: bytes, code: str, submission: Submission) -> Judgement | None:
        model = self.model or submission.model()
        # Nothing is known of a model on the user's own server, so one that they chose is tried.
        worth_trying = (
            self.model and not model.endpoint.profile and not model.name.startswith("local:")
        )
        if not (model.vision or worth_trying):
            return None
        try:
            return await judge(
                model,
                submission.prompts,
                submission.meter,
                task=submission.task,
                answer=code,
                criteria=self.criteria,
                picture=picture,
            )
        except RequestRejected:
            return None


def _save(picture: bytes, submission: Submission) -> str:
    path = submission.pictures / f"round-{submission.round}.png"
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(picture)
    except OSError as error:
        raise ServiceError(
            f"{path} cannot be written ({error.strerror}). Set REFLEXION_HOME to another folder."
        ) from None
    return str(path)
