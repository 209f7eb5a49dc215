import sys
from types import SimpleNamespace

import pytest

from reflexion.errors import RunError, ServiceError, SetupError
from reflexion.reflection.agent import ReflectionAgent
from reflexion.testing import ScriptedModel
from tests.loopback import Loopback

WRITER = [{"role": "system", "content": "You write."}]
EDITOR = [{"role": "system", "content": "You edit."}]


def test_the_generator_sees_its_last_draft_with_the_critique(capsys):
    model = ScriptedModel(["draft A", "note 1", "draft B", "note 2", "draft C"])
    agent = ReflectionAgent(WRITER, EDITOR, num_steps=2, model=model)
    assert agent.run({"role": "user", "content": "A poem"}) == "draft C"
    assert model.prompts[3] == "You edit.\n\nTask:\nA poem\n\nDraft:\ndraft B"
    assert model.prompts[4].startswith("You write.\n\nA poem\n\ndraft B\n\nnote 2")
    assert capsys.readouterr().out == ""


def test_nothing_leaks_between_runs():
    model = ScriptedModel(["one", "two", "three", "four"])
    agent = ReflectionAgent(WRITER, EDITOR, model=model)
    agent.run("First")
    agent.run("Second")
    assert model.prompts[3] == "You write.\n\nSecond"
    assert len(WRITER) == len(EDITOR) == 1


def test_steps_are_coloured_on_a_terminal_and_stay_text(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    model = ScriptedModel(["[red]draft\x1b[2J", "note", "final"])
    ReflectionAgent("Write", "Edit", model=model).run("A poem", display_steps=True)
    shown = capsys.readouterr().out
    assert "\x1b[36m[red]draft\x1b[0m" in shown and "\x1b[33mnote" in shown


def test_steps_are_markdown_in_a_notebook(monkeypatch):
    shown = []
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=object()))
    display = SimpleNamespace(display=lambda data, raw: shown.append(data["text/markdown"]))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    model = ScriptedModel(["**draft**", "<img src=x>", "final"])
    ReflectionAgent(WRITER, EDITOR, model=model).run("A poem", display_steps=True)
    assert shown[0] == "### First draft\n\n**draft**"
    assert shown[1] == "### Critique 1\n\n&lt;img src=x>"


def test_the_key_reaches_the_service(monkeypatch):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": "Hi"},
    }
    with Loopback(lambda request: {"choices": [choice]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert ReflectionAgent(WRITER, EDITOR, "sk-mine", 0).run("Greet") == "Hi"
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer sk-mine"]


def test_a_fault_keeps_the_draft():
    model = ScriptedModel(["draft", ServiceError("The service is down.")])
    with pytest.raises(RunError, match="is down") as caught:
        ReflectionAgent(WRITER, EDITOR, model=model).run("A poem")
    assert caught.value.run.answer == "draft"


@pytest.mark.parametrize("prompts", [None, [{"role": "system"}], [{"role": "x", "content": "y"}]])
def test_malformed_prompts_are_named(prompts):
    with pytest.raises(SetupError, match="reflection_prompts must be"):
        ReflectionAgent(WRITER, prompts, model=ScriptedModel(["x"]))
