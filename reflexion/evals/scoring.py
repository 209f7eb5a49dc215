"""Score one answer by everything that its case allows. No model is called here."""

from collections.abc import Sequence

from reflexion.aio import run_sync
from reflexion.errors import SetupError
from reflexion.evals import matching
from reflexion.evals.cases import Case
from reflexion.evals.code import program
from reflexion.evals.folder import Folder
from reflexion.evals.judging import Marks
from reflexion.evals.plan import Plan
from reflexion.evals.result import Answer
from reflexion.evals.trials import Stage
from reflexion.reflection.database import Database
from reflexion.reflection.extract import extract_code, extract_sql
from reflexion.reflection.sandbox import Sandbox

_MOST_ROWS = 200_000


class Scorer:
    """Making one refuses a case that could not be scored, before anything is spent on it."""

    def __init__(
        self, plan: Plan, cases: Sequence[Case], folder: Folder, *, no_sandbox: bool
    ) -> None:
        self.marks = Marks(folder, of_pictures=plan.scores_pictures)
        self._verdicts: dict[tuple[str, str, str], bool] = {}
        self._right_rows: dict[str, matching.Rows] = {}
        with_sql = [case for case in cases if case.sql]
        if with_sql and not plan.database:
            raise SetupError("These cases hold SQL. Add --critic sql and --database FILE.")
        if with_sql and plan.database:
            self._database = Database(plan.database, max_rows=_MOST_ROWS)
            self._right_rows = {case.sql: self._rows_of(case) for case in with_sql}
        if any(case.tests for case in cases):
            if plan.kind == "research":
                raise SetupError("These cases hold tests for code. Add --critic run.")
            self._sandbox = Sandbox(isolated=not no_sandbox)

    def score(self, case: Case, stage: Stage) -> Answer:
        scores: dict[str, float] = {}
        # A research reply with no supported sentence may only say that nothing was found.
        given = (stage.text.strip() if stage.sentences else "") or None
        if case.answers:
            given = (stage.short_answer or "").strip() or None
            scores |= _word_scores(given or "", stage.sentences, case.answers)
        if case.sql:
            given = extract_sql(stage.text)
            scores["same_rows"] = given is not None and self._has_right_rows(case, given)
        if case.tests:
            given = extract_code(stage.text)
            scores["tests_passed"] = given is not None and self._passes_tests(case, given)
        if case.rubric and (mark := self.marks.find(case, stage)):
            scores["rubric"] = mark.score
        if stage.supported is not None:
            scores["supported"] = stage.supported
        if stage.passed is not None:
            scores["critics_passed"] = stage.passed
        return Answer(text=given, scores=scores)

    def _rows_of(self, case: Case) -> matching.Rows:
        right = self._database.query(case.sql)
        if right.error or right.truncated:
            problem = (right.error or "it returns too many rows").rstrip(".")
            raise SetupError(f"The SQL of case {case.id} cannot be used: {problem}. Correct it.")
        return right.rows

    def _has_right_rows(self, case: Case, query: str) -> bool:
        key = (case.key, "sql", query)
        if key not in self._verdicts:
            found = self._database.query(query)
            self._verdicts[key] = not (found.error or found.truncated) and matching.same_rows(
                found.rows, self._right_rows[case.sql], ordered=matching.is_ordered(case.sql)
            )
        return self._verdicts[key]

    def _passes_tests(self, case: Case, code: str) -> bool:
        key = (case.key, "code", code)
        if key not in self._verdicts:
            outcome = run_sync(self._sandbox.run(program(case.task, code), tests=case.tests))
            self._verdicts[key] = outcome.passed
        return self._verdicts[key]


def _word_scores(short: str, sentences: list[str], rights: list[str]) -> dict[str, float]:
    return {
        "exact_match": any(matching.exact_match(short, right) for right in rights),
        "f1": max(matching.f1(short, right) for right in rights),
        "contains": any(matching.contains(sentences, short, right) for right in rights),
    }
