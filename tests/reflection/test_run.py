import pytest

from reflexion.api.refine import refine
from reflexion.errors import SetupError
from reflexion.testing import ScriptedModel
from tests.reflection.helpers import python, write

WRONG = python("def double(x):\n    return x * x")
RIGHT = python("def double(x):\n    return x * 2")
STYLES = {
    "asserts": "assert double(2) == 4\nassert double(3) == 6\n",
    "main block": "from mine import double\nif __name__ == '__main__':\n    assert double(3) == 6",
    "functions": "from solution import *\ndef test_three():\n    assert double(3) == 6\n",
    "unittest": "import unittest\nclass T(unittest.TestCase):\n    def test_three(self):\n"
    "        self.assertEqual(double(3), 6)\nif __name__ == '__main__':\n    unittest.main()\n",
    "pytest": "import pytest\n@pytest.mark.parametrize('x, y', [(2, 4), (3, 6)])\n"
    "def test_it(x, y):\n    assert double(x) == y\n",
    "session": ">>> double(3)\n6\n",
}


@pytest.mark.parametrize("style", STYLES)
def test_python_fails_a_test_and_the_fix_passes(sandbox, style):
    model = ScriptedModel([WRONG, RIGHT])
    tests = write("my tests.py", STYLES[style].replace("\n", "\r\n"), "utf-16")
    result = refine("Write double(x)", critic="run", tests=tests, model=model)
    feedback = result.rounds[0].critiques[0].feedback
    assert "9" in feedback and "6" in feedback
    assert feedback in model.prompts[1] and "double(3)" not in model.prompts[0]
    assert (result.passed, result.answer, len(result.rounds)) == (True, RIGHT, 2)


def test_without_tests_the_traceback_and_then_the_output_come_back(sandbox):
    model = ScriptedModel([python("print(math.sqrt(49))"), python("print(49**0.5)")])
    result = refine("Print the root of 49", critic="run", model=model)
    assert 'File "solution.py", line 1' in model.prompts[1]
    assert "NameError" in model.prompts[1] and "import math" in model.prompts[1]
    assert "harness" not in model.prompts[1]
    assert result.passed and "Output:\n7.0" in result.rounds[1].critiques[0].feedback


def test_the_examples_of_the_task_are_run_and_not_those_of_the_model(sandbox):
    task = 'def double(x):\n    """\n    >>> double(2)\n    4\n    >>> double("a")\n    "aa" """'
    invented = python(
        'def double(x):\n    """\n    >>> double(1)\n    7\n    """\n    return x * 2'
    )
    model = ScriptedModel([python("def double(x):\n    return 4"), invented])
    result = refine(task, critic="run", model=model)
    assert '1 of 2 checks passed.\ndouble("a") should give "aa", but gave 4' in model.prompts[1]
    assert result.passed


@pytest.mark.parametrize("leaving", ["raise SystemExit(0)", "import os; os._exit(0)"])
def test_leaving_before_the_tests_is_no_pass(sandbox, leaving):
    tests = write("tests.py", "assert double(3) == 6")
    result = refine("Write double", tests=tests, model=ScriptedModel([python(leaving)]))
    assert not result.passed and result.stop_reason == "no_progress"


def test_the_round_that_passed_most_tests_is_returned(sandbox):
    model = ScriptedModel([python("def double(x): 0"), WRONG, python("def double(x:")])
    tests = write("tests.py", STYLES["asserts"])
    result = refine("Write double", tests=tests, model=model, max_iterations=2)
    assert (result.passed, result.answer, result.best_round) == (False, WRONG, 1)
    assert "SyntaxError" in result.rounds[2].critiques[0].feedback


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "runs no tests"),
        ("def verify(f):\n    assert f(1)", "runs no tests"),
        ("a b", "line 1"),
    ],
)
def test_tests_that_could_never_fail_or_pass_are_refused(text, said):
    with pytest.raises(SetupError, match=said):
        refine("Write double", tests=write("tests.py", text), model=ScriptedModel([RIGHT]))
