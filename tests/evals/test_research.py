import json
import re
from pathlib import Path

import pytest

from reflexion.errors import SetupError
from reflexion.evals import evaluate
from reflexion.testing import ScriptedModel, StaticSearch
from tests.evals.helpers import CASES, NAMES, bridge_in, fact, read_or_guess, research


def counts(arm):
    return arm.right, arm.wrong, arm.no_answer


def test_a_loop_that_finds_more_is_reported_as_better():
    result = evaluate(CASES[:6], **research())

    assert counts(result.arms["no search"]) == (0, 6, 0)
    assert counts(result.arms["one search"]) == (0, 0, 6)
    assert counts(result.arms["full loop"]) == (6, 0, 0)
    assert result.conclusion == (
        "Full loop against one search: 6 better, 0 worse, p = 0.031: full loop is better."
    )
    assert [one.baseline for one in result.comparisons] == ["one search", "no search"]


def test_each_arm_is_billed_for_its_own_work_and_the_draft_is_not_asked_for_twice():
    options = research(price=(1, 2))
    result = evaluate(CASES[:1], **options)

    usage = [arm.usage for arm in result.arms.values()]
    assert [(one.model_calls, one.searches) for one in usage] == [(1, 0), (1, 1), (2, 2)]
    assert len(options["model"].prompts) == 3
    assert 0 < usage[0].cost_usd < usage[2].cost_usd


def test_a_run_that_ends_early_keeps_its_score_in_later_rounds():
    late = {"answer": "The Bexa Bridge opened in the year 1900.", "search_queries": ["ferry"]}
    misses = [{**late, "search_queries": ["Bexa Bridge archive"]}, late]

    def reply(prompt):
        return misses.pop() if bridge_in(prompt) == "Bexa" and misses else read_or_guess(prompt)

    result = evaluate(CASES[:2], **research(reply))

    assert [score.mean for score in result.arms["full loop"].by_round] == [0, 0.5, 1]


def test_the_right_answer_and_the_rubric_never_reach_the_loop():
    options = research(critic_model=ScriptedModel([{"criterion_1": {"reason": "", "met": True}}]))
    case = {**CASES[0], "id": "XYZZY", "answer": "PLUGH", "rubric": "Does it say QUUX?"}
    result = evaluate([case], **options)

    sent = " ".join(options["model"].prompts + options["search"].queries)
    assert CASES[0]["question"] in sent
    assert not re.search("XYZZY|PLUGH|QUUX", sent)
    assert result.arms["full loop"].scores["rubric"].mean == 1


def test_a_reply_that_only_repeats_the_question_does_not_contain_the_answer():
    case = {"question": "Is the Arlo Bridge or the Bexa Bridge older?", "answer": "Arlo Bridge"}
    model = ScriptedModel([{"answer": "The Arlo Bridge is older.", "short_answer": "Arlo Bridge"}])
    result = evaluate([case], model=model, search=StaticSearch(), checker="lexical", output="out")

    answers = result.cases[0].arms
    saved = json.loads(Path("out", answers["full loop"].run).read_bytes())
    assert "Arlo Bridge" in saved["answer"]
    assert answers["full loop"].scores["contains"] == 0
    assert answers["no search"].scores["contains"] == 1


def test_without_right_answers_the_share_of_supported_sentences_is_compared():
    result = evaluate([{"question": CASES[0]["question"]}], **research())

    assert result.metric == "supported"
    assert [one.baseline for one in result.comparisons] == ["one search"]
    assert result.arms["one search"].no_answer == 1
    assert "the loop's own check" in " ".join(result.notes)


def test_a_case_with_no_right_answer_is_left_out_of_that_score():
    result = evaluate([CASES[0], {"question": CASES[1]["question"]}], **research())

    assert result.arms["full loop"].scores["exact_match"].cases == 1
    assert result.arms["full loop"].scores["supported"].cases == 2
    assert "leaves out 1 case" in result.notes[0]


def test_a_worse_model_is_reported_as_worse_with_the_cases_that_it_lost():
    guesser = ScriptedModel([{"answer": "It is old.", "short_answer": "old"}], model_name="guesser")
    result = evaluate(CASES[:6], **research(versus_model=guesser, max_iterations=1))

    assert result.conclusion == "B against A: 0 better, 6 worse, p = 0.031: B is worse."
    assert result.comparisons[0].broken == NAMES[:6]
    assert "B is guesser with the built-in prompts." in result.notes


def test_two_prompt_folders_are_compared(tmp_path):
    (tmp_path / "blind").mkdir()
    (tmp_path / "blind/revisor.md").write_text("No sources. {{ question }}", encoding="utf-8")
    options = research(versus_prompts="blind", max_iterations=1)
    result = evaluate(CASES[:1], **options)

    assert (result.arms["A"].right, result.arms["B"].right) == (1, 0)
    assert sum(fact("Arlo") in prompt for prompt in options["model"].prompts) == 1


def test_a_run_that_meets_a_limit_is_scored_as_it_stands_and_noted():
    result = evaluate(CASES[:1], **research(max_tokens=1))

    assert [counts(arm) for arm in result.arms.values()] == [(0, 0, 1)] * 3
    assert "2 runs stopped at a limit" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        ({}, {"critic": "judge"}, "is for research, and --critic for refine"),
        ({}, {"no_sandbox": True}, "--no-sandbox is for refine"),
        ({}, {"limit": 0}, "--limit is 0"),
        ({}, {"max_iterations": 0}, "--max-iterations is 0"),
        ({"sql": "SELECT 1"}, {}, "Add --critic sql"),
        ({"test": "assert f()"}, {}, "Add --critic run"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_spent(case, options, message):
    options = research(**options)
    with pytest.raises(SetupError, match=message):
        evaluate([CASES[0] | case], **options)
    assert not options["model"].prompts


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="Did you mean 'versus_model'"):
        evaluate(CASES, versus_modle="x")
