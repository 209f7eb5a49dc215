"""Score answers by a rubric. Verdicts are saved, so each is paid for once."""

import hashlib
import json
from contextlib import suppress

from pydantic import BaseModel

from reflexion.aio import run_sync
from reflexion.evals.cases import Case
from reflexion.evals.folder import Folder
from reflexion.evals.trials import Stage
from reflexion.limits import Meter
from reflexion.models import Model
from reflexion.prompts import Prompts
from reflexion.reflection.rubric import judge
from reflexion.run import Usage


class Mark(BaseModel):
    """The share of the criteria that an answer meets, and the judge's reasons."""

    score: float = 0.0
    reasons: str = ""
    usage: Usage = Usage()
    error: str | None = None


class Marks:
    """An answer that two arms share has one mark, so the judge's noise cannot part them."""

    def __init__(self, folder: Folder, *, of_pictures: bool) -> None:
        self._folder = folder
        self._of_pictures = of_pictures

    def find(self, case: Case, stage: Stage) -> Mark | None:
        if not (stage.picture if self._of_pictures else stage.text.strip()):
            return Mark()
        if (fields := self._folder.read(self.name(case, stage))) is not None:
            with suppress(ValueError):
                return Mark(**fields)
        return None

    def lacks(self, case: Case, stage: Stage) -> bool:
        mark = self.find(case, stage)
        return mark is None or mark.error is not None

    def make(self, case: Case, stage: Stage, model: Model) -> None:
        meter = Meter()
        judging = judge(
            model,
            # The built-in prompt, since the user's own may be what is being compared.
            Prompts(),
            meter,
            task=case.task,
            answer="" if self._of_pictures else stage.text,
            criteria=case.rubric,
            picture=self._folder.picture(stage) if self._of_pictures else None,
        )
        judgement = run_sync(judging)
        self.save(
            case, stage, Mark(score=judgement.score, reasons=str(judgement), usage=meter.used)
        )

    def save(self, case: Case, stage: Stage, mark: Mark) -> None:
        self._folder.write_json(self.name(case, stage), mark.model_dump())

    def name(self, case: Case, stage: Stage) -> str:
        judged = json.dumps([case.task, case.rubric, stage.text]).encode()
        return f"marks/{hashlib.sha256(judged).hexdigest()[:16]}.json"
