"""A model scores the draft by a rubric."""

from collections.abc import Sequence
from dataclasses import dataclass

from reflexion.models import Model
from reflexion.refinement import Critique
from reflexion.reflection.critics.base import Critic, Submission
from reflexion.reflection.rubric import judge


@dataclass
class JudgeCritic(Critic):
    criteria: Sequence[str]
    model: Model | None = None
    name = "judge"
    uses_model = True

    async def review(self, submission: Submission) -> Critique:
        judgement = await judge(
            self.model or submission.model(),
            submission.prompts,
            submission.meter,
            task=submission.task,
            answer=submission.draft,
            criteria=self.criteria,
        )
        return Critique(passed=judgement.score == 1, score=judgement.score, feedback=str(judgement))
