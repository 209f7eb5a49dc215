import shutil
from pathlib import Path

import pytest

from reflexion.api import load_run
from reflexion.errors import RunError, SetupError
from reflexion.evals import evaluate
from reflexion.evals.folder import Folder
from reflexion.testing import ScriptedModel
from tests.evals.helpers import CASES, NAMES, bridge_in, read_or_guess, research


class BadKey(Exception):
    status_code = 401


def failing_on(names, error):
    return lambda prompt: error if bridge_in(prompt) in names else read_or_guess(prompt)


def asked_about(options):
    return {bridge_in(prompt) for prompt in options["model"].prompts}


def test_a_fault_is_not_a_wrong_answer_and_only_that_case_is_tried_again():
    faulty = research(failing_on(["Bexa"], RuntimeError("on fire")))
    first = evaluate(CASES[:3], output="out", **faulty)

    assert [case.id for case in first.cases] == ["Arlo", "Cavo"]
    assert (first.arms["full loop"].right, first.arms["full loop"].wrong) == (2, 0)
    assert "Bexa: scripted failed (on fire)" in str(first)

    mended = research()
    second = evaluate(CASES[:3], output="out", **mended)

    assert (second.arms["full loop"].right, second.faults) == (3, [])
    assert asked_about(mended) == {"Bexa"}


def test_a_fatal_fault_stops_with_everything_kept():
    with pytest.raises(RunError, match="rejected the key") as raised:
        evaluate(CASES[:4], output="out", **research(failing_on(["Bexa"], BadKey())))

    so_far = raised.value.run
    assert (len(so_far.cases), len(so_far.faults), so_far.unfinished) == (1, 1, 2)
    assert evaluate("out") == so_far


def test_many_faults_in_a_row_stop_a_go_but_do_not_block_the_next():
    options = research(failing_on(NAMES[:5], RuntimeError("down")), output="out")
    for finished in (0, 1):
        with pytest.raises(RunError, match="5 cases failed in a row") as raised:
            evaluate(CASES[:6], **options)
        assert len(raised.value.run.cases) == finished


def test_a_longer_limit_and_moved_rows_run_only_the_new_cases():
    evaluate(CASES, limit=1, output="out", **research())
    options = research()
    result = evaluate([CASES[1], CASES[0]], output="out", **options)

    assert len(result.cases) == 2
    assert asked_about(options) == {"Bexa"}


def test_saved_runs_are_scored_again_with_no_model_opened(monkeypatch):
    first = evaluate(CASES[:1], output="out", **research())
    monkeypatch.setattr("reflexion.evals.runner.open_loops", None)
    corrected = evaluate([CASES[0] | {"answer": 1900}], output="out", **research())
    shutil.move("out", "moved")

    assert [arm.right for arm in first.arms.values()] == [0, 0, 1]
    assert [arm.right for arm in corrected.arms.values()] == [1, 0, 0]
    assert evaluate("moved") == corrected
    assert load_run(f"moved/{first.cases[0].arms['full loop'].run}").short_answer == "1931"


def test_a_damaged_run_is_made_again():
    first = evaluate(CASES[:1], output="out", **research())
    Path("out", first.cases[0].arms["one search"].run).write_bytes(b'{"id": "cut sho')
    options = research()

    assert evaluate("out").unfinished == 1
    assert len(evaluate(CASES[:1], output="out", **options).cases) == 1
    assert len(options["model"].prompts) == 1


@pytest.mark.parametrize(
    ("change", "flag"),
    [
        ({"max_iterations": 2}, "--max-iterations"),
        ({"early_stop": False}, "--no-early-stop"),
        ({"model": ScriptedModel(["x"], model_name="other")}, "--model"),
    ],
)
@pytest.mark.parametrize("cases", [1, 2])
def test_runs_with_different_options_are_not_mixed(change, flag, cases):
    evaluate(CASES[:1], output="out", **research())
    with pytest.raises(SetupError, match=f"different {flag}"):
        evaluate(CASES[:cases], output="out", **research(**change))


def test_an_edited_prompt_counts_as_a_different_option():
    Path("mine").mkdir()
    Path("mine/responder.md").write_text("{{ question }}", encoding="utf-8")
    evaluate(CASES[:1], output="out", **research(prompts="mine"))
    Path("mine/responder.md").write_text("Quick: {{ question }}", encoding="utf-8")
    with pytest.raises(SetupError, match="different --prompts"):
        evaluate(CASES[:1], output="out", **research(prompts="mine"))


def test_a_go_that_finished_nothing_does_not_bind_the_options():
    with pytest.raises(RunError):
        evaluate(CASES[:1], output="out", **research(failing_on(NAMES, BadKey())))
    assert evaluate(CASES[:1], output="out", **research(max_iterations=2)).cases


def test_a_folder_in_use_or_with_other_files_is_refused():
    with Folder("busy").claim(), pytest.raises(SetupError, match="still running"):
        evaluate(CASES, output="busy", **research())
    Path("busy/plot.png").write_bytes(b"mine")
    with pytest.raises(SetupError, match="holds other files"):
        evaluate(CASES, output="busy", **research())
    with pytest.raises(SetupError, match="holds no readable evaluation"):
        evaluate("busy")
    with pytest.raises(SetupError, match="cannot be saved"):
        evaluate(CASES, output="busy/plot.png", **research())
