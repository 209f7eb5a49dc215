"""Make the runs and the marks that a folder still lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reflexion.driver import describe
from reflexion.errors import ServiceError, SetupError
from reflexion.evals.cases import Case
from reflexion.evals.folder import Folder
from reflexion.evals.judging import Mark, Marks
from reflexion.evals.loops import Loop, open_loops
from reflexion.evals.plan import Plan, Variant
from reflexion.evals.trials import is_fatal, run_trial
from reflexion.events import Listener
from reflexion.models import Model, open_model
from reflexion.reflection.critics import Critic
from reflexion.settings import load_settings

MOST_FAULTS_IN_A_ROW = 5


@dataclass
class Runner:
    plan: Plan
    options: Mapping[str, Any]
    critics: Sequence[Critic]
    folder: Folder
    marks: Marks
    on_event: Listener
    _loops: dict[Variant, Loop] = field(init=False)
    _judge: Model = field(init=False)

    def complete(self, cases: Sequence[Case]) -> BaseException | None:
        """Returns the fault that stopped it, if one did. With nothing to do, no model is opened."""
        if earlier := self.folder.earlier_plan():
            self.folder.refuse_mixing(earlier.options, self.plan.options)
            self.plan.opened = earlier.opened
        waiting = [case for case in cases if not self._is_complete(case)]
        # New cases go first, so that those which always fail cannot keep them from their turn.
        waiting.sort(key=lambda case: self.folder.trial(case, "loop") is not None)
        if waiting:
            self._open(judging=any(case.rubric for case in waiting))
        self.folder.save(self.plan, cases)
        in_a_row = 0
        for done, case in enumerate(waiting, len(cases) - len(waiting)):
            self.on_event({"event": "batch", "done": done, "total": len(cases)})
            fault = self._run(case) or self._mark(case)
            in_a_row = in_a_row + 1 if fault else 0
            if is_fatal(fault):
                return fault
            if fault:
                self.on_event({"event": "warning", "message": f"Case {case.id}: {describe(fault)}"})
                if in_a_row == MOST_FAULTS_IN_A_ROW:
                    return ServiceError(f"{in_a_row} cases failed in a row. {describe(fault)}")
        if waiting:
            self.on_event({"event": "batch", "done": len(cases), "total": len(cases)})
        return None

    def _is_complete(self, case: Case) -> bool:
        trials = [self.folder.trial(case, variant) for variant in self.plan.variants]
        if not all(trial and trial.stages for trial in trials):
            return False
        stages = (stage for trial in trials if trial for stage in trial.stages)
        return not (case.rubric and any(self.marks.lacks(case, stage) for stage in stages))

    def _open(self, *, judging: bool) -> None:
        settings = load_settings()
        self._loops = loops = open_loops(
            self.plan, self.options, self.critics, settings, self.folder.path, self.on_event
        )
        # The settings choose what the options leave open, and they too can change between goes.
        opened = {"model": loops["loop"].model.name, "checker": loops["loop"].checker}
        if "versus" in loops:
            opened["versus_model"] = loops["versus"].model.name
        self.folder.refuse_mixing(self.plan.opened or opened, opened)
        self.plan.opened = opened
        if judging:
            wanted = self.options.get("critic_model", loops["loop"].model)
            self._judge = open_model(wanted, settings, on_event=self.on_event)
            if self.plan.scores_pictures and not self._judge.vision:
                raise SetupError(
                    f"Charts are scored by their picture, and {self._judge.name} is not known to "
                    "read images. Name a model that does with --critic-model."
                )

    def _run(self, case: Case) -> BaseException | None:
        for variant in self.plan.variants:
            if (saved := self.folder.trial(case, variant)) and saved.stages:
                continue
            trial = run_trial(self._loops[variant].job(case.task))
            self.folder.save_trial(case, variant, trial)
            if trial.record.error:
                return trial.fatal or ServiceError(trial.record.error)
        return None

    def _mark(self, case: Case) -> BaseException | None:
        trials = (self.folder.trial(case, variant) for variant in self.plan.variants if case.rubric)
        for stage in (stage for trial in trials if trial for stage in trial.stages):
            try:
                if self.marks.lacks(case, stage):
                    self.marks.make(case, stage, self._judge)
            except ServiceError as fault:
                self.marks.save(case, stage, Mark(error=str(fault)))
                return fault
        return None
