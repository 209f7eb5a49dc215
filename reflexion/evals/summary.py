"""Score the saved runs of a folder, and compare the arms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reflexion.evals import paired
from reflexion.evals.cases import Case
from reflexion.evals.folder import Folder
from reflexion.evals.plan import Arm, Plan, Variant
from reflexion.evals.result import METRICS, ArmResult, CaseResult, Estimate, Evaluation, Fault
from reflexion.evals.scoring import Scorer
from reflexion.evals.trials import Stage, Trial
from reflexion.report import wording
from reflexion.run import Usage

_RIGHT_OR_WRONG = ("tests_passed", "same_rows", "exact_match")
_WARNINGS_SHOWN = 3


@dataclass
class _Finished:
    case: Case
    trials: dict[Variant, Trial]

    def stage(self, arm: Arm) -> Stage:
        return self.trials[arm.variant].stages[arm.stage]

    @property
    def stages(self) -> list[Stage]:
        return [stage for trial in self.trials.values() for stage in trial.stages]


def summarise(plan: Plan, cases: Sequence[Case], folder: Folder, scorer: Scorer) -> Evaluation:
    """A case counts only once every arm has finished it, so that the arms stay paired."""
    result = Evaluation(kind=plan.kind, model=plan.opened.get("model", ""))
    finished = []
    for case in cases:
        saved = {variant: folder.trial(case, variant) for variant in plan.variants}
        one = _Finished(case, {variant: trial for variant, trial in saved.items() if trial})
        marks = [scorer.marks.find(case, stage) for stage in one.stages if case.rubric]
        errors = [trial.record.error for trial in one.trials.values()]
        if error := next(filter(None, errors + [mark.error for mark in marks if mark]), None):
            result.faults.append(Fault(id=case.id, error=error))
        elif len(one.trials) < len(saved) or None in marks:
            result.unfinished += 1
        else:
            finished.append(one)
    if not finished:
        result.conclusion = "No case has finished, so there is nothing to compare."
        return result
    result.cases = [_case_result(one, plan, scorer) for one in finished]
    *baselines, last = plan.arms
    scored = {name for case in result.cases for name in case.arms[last.name].scores}
    result.metric = metric = next(name for name in METRICS if name in scored)
    for arm in plan.arms:
        result.arms[arm.name] = _arm_result(arm, finished, result, scorer)
    for baseline in reversed(baselines):
        pairs = [
            (c.id, c.arms[last.name].scores, c.arms[baseline.name].scores) for c in result.cases
        ]
        if changes := [(case, a[metric] - b[metric]) for case, a, b in pairs if metric in b]:
            result.comparisons.append(paired.compare(last.name, baseline.name, changes))
    result.conclusion = paired.sentence(result.comparisons[0])
    result.notes = [*_notes(plan, result), *_run_notes(finished, scorer)]
    return result


def _case_result(one: _Finished, plan: Plan, scorer: Scorer) -> CaseResult:
    case = one.case
    answers = {arm.name: scorer.score(case, one.stage(arm)) for arm in plan.arms}
    for arm in plan.arms:
        answers[arm.name].run = Folder.run_name(case, arm.variant)
    expected = case.sql or " | ".join(case.answers) or None
    return CaseResult(id=case.id, question=case.task, expected=expected, arms=answers)


def _arm_result(
    arm: Arm, finished: Sequence[_Finished], result: Evaluation, scorer: Scorer
) -> ArmResult:
    metric = result.metric
    answers = [case.arms[arm.name] for case in result.cases]
    estimates = {name: _estimate([one.scores for one in answers], name) for name in METRICS}
    counted = [answer for answer in answers if metric in answer.scores]
    no_answer = sum(answer.text is None for answer in counted)
    right = sum(answer.scores[metric] == 1 for answer in counted)
    by_round = []
    if arm.stage == -1 and arm.variant != "one-search":
        runs = [(one.case, one.trials[arm.variant]) for one in finished]
        for number in range(max(trial.rounds for _, trial in runs) + 1):
            scores = [scorer.score(case, trial.after_round(number)).scores for case, trial in runs]
            by_round.append(_estimate(scores, metric))
    return ArmResult(
        scores={name: estimate for name, estimate in estimates.items() if estimate},
        right=right if metric in _RIGHT_OR_WRONG else None,
        wrong=len(counted) - right - no_answer if metric in _RIGHT_OR_WRONG else None,
        no_answer=no_answer,
        usage=sum((one.stage(arm).usage for one in finished), Usage()),
        seconds=round(sum(one.stage(arm).seconds for one in finished), 3),
        by_round=by_round,
    )


def _estimate(scores: Sequence[dict[str, float]], metric: str) -> Estimate | None:
    values = [one[metric] for one in scores if metric in one]
    return paired.estimate(values) if values else None


def _notes(plan: Plan, result: Evaluation) -> Iterator[str]:
    if plan.is_versus:
        for arm, prefix in (("A", ""), ("B", "versus_")):
            own = [name for name in (f"{prefix}prompts", "prompts") if name in plan.options]
            prompts = f"--{own[0].replace('_', '-')}" if own else "the built-in prompts"
            yield f"{arm} is {plan.opened.get(f'{prefix}model')} with {prompts}."
    counted = result.arms[plan.arms[-1].name].scores[result.metric].cases
    if lacking := len(result.cases) - counted:
        cases = wording.count(lacking, "case")
        yield f"The score for {METRICS[result.metric]} leaves out {cases} with no right answer."
    if result.metric in ("supported", "critics_passed"):
        yield (
            'No case has an "answer", "sql", "test" or "rubric", so the score is the loop\'s own '
            "check, which favours reflection."
        )
    if result.metric == "rubric" and {"judge", "chart"} & set(plan.options.get("critic", ())):
        yield "A model both steered the rewrites and scored them, which favours reflection."


def _run_notes(finished: Sequence[_Finished], scorer: Scorer) -> Iterator[str]:
    records = [trial.record for one in finished for trial in one.trials.values()]
    if stopped := sum(record.stop_reason in ("budget", "deadline") for record in records):
        yield f"{wording.count(stopped, 'run')} stopped at a limit, and scored what they had then."
    marks = {
        scorer.marks.name(one.case, stage): scorer.marks.find(one.case, stage)
        for one in finished
        for stage in one.stages
        if one.case.rubric
    }
    judging = sum((mark.usage for mark in marks.values() if mark), Usage())
    if judging.model_calls:
        calls = wording.count(judging.model_calls, "model call")
        yield f"Scoring by rubric took {calls} more ({wording.cost(judging.cost_usd)})."
    warnings = Counter(warning for record in records for warning in record.warnings)
    for warning, times in warnings.most_common(_WARNINGS_SHOWN):
        yield f"In {wording.count(times, 'run')}: {warning}"
