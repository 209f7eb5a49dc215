import asyncio
import json

import pytest
import typer
from typer.testing import CliRunner

from reflexion.api.refine import arefine, refine
from reflexion.api.runs import resume
from reflexion.cli.refine import refine as command
from reflexion.errors import RunError, ServiceError, SetupError
from reflexion.reflection.critics import create_critic
from reflexion.testing import ScriptedModel
from tests.loopback import Loopback
from tests.reflection.helpers import small, verdicts, write


def shorter(draft):
    return None if len(draft) < 6 else f"Cut {len(draft) - 5} letters."


def test_the_judge_sums_a_rubric_and_its_reasons_reach_the_generator():
    failing, passing = verdicts(True, False, True, True, True), verdicts(*[True] * 5)
    model, events = ScriptedModel(["Half.", failing, "Whole.", passing]), []
    result = refine("Explain tides", model=model, on_event=events.append)
    assert "criterion_5: Safety" in model.prompts[1]
    assert "Half.\n\nThat was checked" in model.prompts[2]
    assert "4 of 5 criteria are met.\n- Not met: Completeness" in model.prompts[2]
    assert (result.answer, result.passed, result.stop_reason) == ("Whole.", True, "done")
    assert result.rounds[0].critiques[0].score == 0.8
    assert [attempt.usage.model_calls for attempt in result.rounds] == [1, 3]
    assert [event["event"] for event in events] == ["step", "attempt", "step", "critique"] * 2


def test_critics_work_together_each_with_its_own_model():
    model, judge = ScriptedModel(["Too long", "Short"]), ScriptedModel([verdicts(True)])
    critics = [shorter, create_critic("judge", rubric=["Is it kind?"], model=judge)]
    result = asyncio.run(arefine("Greet", critic=critics, model=model))
    assert [(c.critic, c.passed) for c in result.rounds[0].critiques] == [
        ("shorter", False),
        ("judge", True),
    ]
    assert result.passed and (len(model.prompts), len(judge.prompts)) == (2, 2)


def test_the_best_round_is_returned_at_the_cap():
    judge = ScriptedModel([verdicts(False, False), verdicts(True, False), verdicts(False, False)])
    options = {"rubric": ["A?", "B?"], "critic_model": judge, "max_iterations": 2}
    result = refine("Write", model=ScriptedModel(["one", "two", "three"]), **options)
    assert (result.answer, result.passed, result.stop_reason) == ("two", False, "max_iterations")


def test_a_rewrite_that_changes_nothing_ends_the_run_unreviewed():
    seen = []
    result = refine(
        "Write", critic=lambda d: seen.append(d) or "No.", model=ScriptedModel(["Same"])
    )
    assert (result.stop_reason, len(result.rounds), seen) == ("no_progress", 2, ["Same"])


def test_a_small_model_that_copies_its_draft_is_asked_again_without_it():
    chat = ScriptedModel(["Too long", "Too long", "Short"])
    result = refine("Greet", critic=shorter, model=small(chat))
    assert "Too long" in chat.prompts[1]
    assert "Too long" not in chat.prompts[2] and "Cut 3 letters." in chat.prompts[2]
    assert result.passed and len(result.rounds) == 2


def test_a_small_model_is_not_told_the_same_thing_twice():
    chat = ScriptedModel(["Too long", "Too wide", "Short"])
    assert refine("Greet", critic=shorter, model=small(chat)).stop_reason == "no_progress"
    assert refine("Greet", critic=shorter, model=ScriptedModel(chat.replies)).passed


def test_a_cap_on_cost_covers_a_critics_own_model():
    critic = create_critic("judge", rubric=["Kind?"], model=ScriptedModel([verdicts(True)]))
    result = refine("Greet", critic=critic, model=ScriptedModel(["Hi"]), max_cost=1, price="1,1")
    tokens = result.usage.input_tokens + result.usage.output_tokens
    assert result.passed and result.usage.cost_usd == pytest.approx(tokens / 1e6)


def test_a_budget_returns_the_draft_so_far():
    model = ScriptedModel(["word " * 300])
    result = refine("Write", model=model, max_tokens=700)
    assert (result.stop_reason, result.passed) == ("budget", False)
    assert result.answer.startswith("word") and result.usage.model_calls == 1


def test_a_deadline_cuts_off_a_critic():
    async def never_ends(draft):
        await asyncio.Event().wait()

    result = refine("Write", critic=never_ends, model=ScriptedModel(["Draft"]), deadline=0.3)
    assert result.stop_reason == "deadline"


def test_a_fault_keeps_the_draft_and_a_resume_does_not_write_it_again(monkeypatch, tmp_path):
    model = ScriptedModel(["Draft", ServiceError("Down."), verdicts(True)])
    with pytest.raises(RunError, match="Down") as caught:
        refine("Write", rubric=write("rubric.txt", "Is it fine?"), model=model, save=True)
    assert caught.value.run.answer == "Draft"
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    result = resume(caught.value.run.id, model=model)
    assert (result.answer, result.passed, len(model.prompts)) == ("Draft", True, 3)


def test_a_prompt_can_be_replaced(tmp_path):
    write("generator.md", "Do: {{ task }} {{ feedback }}")
    model = ScriptedModel(["Too long", "Short"])
    refine("Greet", critic=shorter, model=model, prompts=tmp_path)
    assert model.prompts == ["Do: Greet", "Do: Greet Cut 3 letters."]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"task": " \n"}, "task is empty"),
        ({"critic": "lint"}, "Choose from: judge, pyright"),
        ({"critic": 3}, "not a critic"),
        ({"critic": "sql"}, "--database"),
        ({"critic": "chart"}, "--data"),
        ({"critic": "judge", "tests": "t.py"}, "Add --critic run"),
        ({"rubric": "missing.txt"}, "does not exist"),
        ({"max_iterations": -1}, "0 or more"),
        ({"max_cost": 1, "price": "1,1", "critic_model": "no-such-model"}, "Unknown model"),
    ],
)
def test_wrong_usage_is_refused_before_any_call(options, said):
    model = ScriptedModel(["x"])
    with pytest.raises(SetupError, match=said):
        refine(**{"task": "Write", "model": model} | options)
    assert model.prompts == []


def test_the_command_prints_the_answer_or_json(monkeypatch):
    def respond(request):
        content = json.dumps(verdicts(False)) if "tools" in request.json else "A [bold]poem\x1b[2J"
        message = {"role": "assistant", "content": content}
        return {"choices": [{"index": 0, "finish_reason": "stop", "message": message}]}

    app = typer.Typer()
    app.command()(command)
    monkeypatch.setattr("reflexion.cli.running.stop_on_sigterm", lambda: None)
    flags = ["--critic", "judge", "--rubric", write("rubric.txt", "Does it rhyme?")]
    with Loopback(respond) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        shown = CliRunner().invoke(app, ["A poem", *flags])
        as_json = CliRunner().invoke(app, ["-", *flags, "--json"], input="From a pipe\n")
    assert (shown.exit_code, shown.stdout) == (0, "A [bold]poem\n")
    assert "Not passed." in shown.stderr and "Does it rhyme?" in shown.stderr
    record = json.loads(as_json.stdout)
    assert (record["task"], record["passed"], len(record["rounds"])) == ("From a pipe", False, 2)
