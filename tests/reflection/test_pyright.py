import pytest

from reflexion.api.refine import refine
from reflexion.testing import ScriptedModel
from tests.reflection.helpers import python, verdicts

pytest.importorskip("pyright")


def test_pyright_finds_a_type_error_and_the_fix_passes():
    wrong = "def label(n: int) -> str:\n    return 'No. ' + n  # type: ignore"
    model = ScriptedModel([python(wrong), python("def label(n: int) -> str:\n    return str(n)")])
    result = refine("Write label(n)", critic="pyright", model=model)
    assert 'Line 2: Operator "+" not supported' in model.prompts[1]
    assert "(reportOperatorIssue)" in model.prompts[1]
    assert result.passed and len(result.rounds) == 2


def test_a_question_to_the_user_ends_the_loop():
    model = ScriptedModel(["I will do it.", "Which format is the file in?", "unused"])
    result = refine(
        "Parse my file",
        critic=["pyright", "judge"],
        model=model,
        max_iterations=0,
        critic_model=ScriptedModel([verdicts(*[True] * 5)]),
    )
    assert "There is no code" in result.rounds[0].critiques[0].feedback
    result = refine("Parse my file", critic=["pyright", "judge"], model=model)
    assert (result.answer, result.stop_reason) == ("Which format is the file in?", "done")
    assert not result.passed and result.usage.model_calls == 1
