import shutil
from pathlib import Path

import pytest

from reflexion.errors import SetupError
from reflexion.evals import evaluate
from reflexion.evals.code import program
from reflexion.testing import ScriptedModel
from tests.evals.helpers import fenced, shop

sandboxed = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")

PROMPT = '''from math import floor

def half(x):
    return x / 2

def whole_half(x):
    """Half of x, rounded down.
    >>> whole_half(5)
    2
    """
'''
PROBLEM = {
    "prompt": PROMPT,
    "entry_point": "whole_half",
    "test": "def check(candidate):\n    assert candidate(-7771) == -3886\n",
}
RIGHT = fenced("def whole_half(x):\n    return floor(half(x))")
ROWS_ARE_FINE = {"reason": "They fit.", "correct": True}


def verdict(met):
    return {"criterion_1": {"reason": "So it reads.", "met": met}}


def test_reflection_that_breaks_right_drafts_is_reported_as_worse():
    def give_in(prompt):
        return "Lyon" if "Think again" in prompt else "Paris"

    def doubter(draft):
        return "Think again." if draft == "Paris" else None

    cases = [{"task": f"Capital of France, take {n}?", "answer": "Paris"} for n in range(7)]
    result = evaluate(cases, critic=doubter, model=ScriptedModel([give_in]))

    assert result.comparisons[0].verdict == "worse"
    assert result.conclusion.endswith("0 better, 7 worse, p = 0.016: final is worse.")
    assert "reflection broke, against first draft:\n  1: Capital of France, take 0?" in str(result)
    assert [score.mean for score in result.arms["final"].by_round] == [1, 0]


def test_sql_is_scored_by_its_rows_and_the_right_query_stays_hidden(tmp_path):
    right = "SELECT name, price FROM items WHERE price > 2.0001"
    drafts = ["SELECT cost FROM items", "SELECT price, name FROM items WHERE price > 2 ORDER BY 1"]
    model = ScriptedModel([fenced(draft, "sql") for draft in drafts])
    critic_model = ScriptedModel([ROWS_ARE_FINE])
    result = evaluate(
        [{"question": "What costs over 2?", "query": right}],
        database=shop(tmp_path / "shop.db"),
        model=model,
        critic_model=critic_model,
    )

    assert result.metric == "same_rows"
    assert [(arm.right, arm.wrong) for arm in result.arms.values()] == [(0, 1), (1, 0)]
    assert [arm.usage.model_calls for arm in result.arms.values()] == [1, 3]
    assert "2.0001" not in " ".join(model.prompts + critic_model.prompts)


def test_a_right_query_that_does_not_run_is_refused(tmp_path):
    case = {"id": "q1", "question": "How many?", "sql": "SELECT nothing FROM items"}
    with pytest.raises(SetupError, match="The SQL of case q1 cannot be used"):
        evaluate([case], database=shop(tmp_path / "shop.db"), model=ScriptedModel(["unused"]))


@sandboxed
def test_code_runs_with_the_prompts_helpers_and_is_steered_by_its_examples_alone():
    model = ScriptedModel([fenced("def whole_half(x):\n    return half(x)"), RIGHT])
    result = evaluate([PROBLEM], critic="run", model=model)

    assert [arm.right for arm in result.arms.values()] == [0, 1]
    assert "2.5" in model.prompts[1]
    assert "7771" not in " ".join(model.prompts)


@sandboxed
def test_code_that_fails_only_the_hidden_tests_gets_no_second_try():
    model = ScriptedModel([fenced("def whole_half(x):\n    return int(half(x))"), RIGHT])
    result = evaluate([PROBLEM], critic="run", model=model)

    assert result.cases[0].arms["final"].scores == {"tests_passed": 0, "critics_passed": 1}
    assert len(model.prompts) == 1


@sandboxed
def test_a_reply_with_no_code_is_no_answer():
    result = evaluate([PROBLEM], critic="run", model=ScriptedModel(["I cannot do that."]))

    assert (result.arms["final"].wrong, result.arms["final"].no_answer) == (0, 1)


@pytest.mark.parametrize(
    "code",
    [
        "return floor(half(x))",
        "from __future__ import annotations\ndef whole_half(x: Unknown):\n    return floor(x / 2)",
    ],
)
def test_a_bare_body_and_a_future_import_both_make_a_program(code):
    names = {}
    exec(program(PROMPT, code), names)
    assert names["whole_half"](5) == 2


def test_a_task_in_words_adds_nothing_to_the_code():
    assert program("Write a function that halves.", "x = 1") == "x = 1"


def test_a_rubric_scores_each_distinct_answer_once_and_the_marks_are_kept():
    judge = ScriptedModel([lambda prompt: verdict("Dear Ada" in prompt)])
    first = evaluate(
        [{"task": "Write to her.", "rubric": "Does it greet her?"}],
        critic=lambda draft: None if "Dear" in draft else "Be polite.",
        model=ScriptedModel(["Pay up.", "Dear Ada, please pay."]),
        critic_model=judge,
        output="out",
    )

    assert [arm.scores["rubric"].mean for arm in first.arms.values()] == [0, 1]
    assert evaluate("out") == first
    assert len(judge.prompts) == 2


def test_a_judge_that_fails_is_a_fault_and_only_the_mark_is_made_again():
    model = ScriptedModel(["Hello."])
    options = {"critic": lambda draft: None, "model": model, "output": "out"}
    cases = [{"task": "Greet.", "rubric": "Is it kind?"}]
    failed = evaluate(cases, critic_model=ScriptedModel([RuntimeError("down")]), **options)
    mended = evaluate(cases, critic_model=ScriptedModel([verdict(True)]), **options)

    assert not failed.cases
    assert "down" in failed.faults[0].error
    assert mended.arms["final"].scores["rubric"].mean == 1
    assert len(model.prompts) == 1


def test_a_judge_that_also_steered_is_said_to_favour_reflection():
    result = evaluate(
        [{"task": "Greet."}],
        critic="judge",
        rubric=["Is it kind?"],
        model=ScriptedModel(["Hello."]),
        critic_model=ScriptedModel([verdict(True)]),
    )

    assert result.comparisons[0].verdict == "same"
    assert "favours reflection" in result.notes[0]


class SeeingModel(ScriptedModel):
    def _generate(self, messages, *arguments, **options):
        assert messages[-1].content[1]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
        return super()._generate(messages, *arguments, **options)


@sandboxed
def test_a_chart_is_scored_by_its_picture_and_only_by_a_model_that_sees():
    Path("sales.csv").write_text("month,units\n1,5\n2,8\n", encoding="utf-8")
    chart = "df.plot(x='month', y='units', title='Sales', xlabel='Month', ylabel='Units')"
    options = {"data": "sales.csv", "rubric": ["Is it clear?"], "max_iterations": 0}
    options |= {"model": ScriptedModel([fenced(chart)]), "output": "out"}
    with pytest.raises(SetupError, match="not known to read images"):
        evaluate([{"task": "Plot sales."}], **options)

    judge = SeeingModel([verdict(True)], profile={"image_inputs": True})
    result = evaluate([{"task": "Plot sales."}], critic_model=judge, **options)

    assert result.arms["first draft"].scores["rubric"].mean == 1
    assert list(Path("out/pictures").glob("*/round-0.png"))
