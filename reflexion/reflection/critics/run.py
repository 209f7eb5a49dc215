"""Run the code, with the user's tests or else the task's examples."""

import ast
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from reflexion.errors import SetupError
from reflexion.files import read_text
from reflexion.refinement import Critique
from reflexion.reflection.critics.base import Critic, Submission, clipped, nothing_to_check
from reflexion.reflection.examples import find_examples
from reflexion.reflection.extract import extract_code, parse_python
from reflexion.reflection.harness.testing import defines_tests, is_check, needs_pytest
from reflexion.reflection.sandbox import Outcome, Sandbox

_FAILURES_SHOWN = 3
_LONGEST_FAILURE = 1500
_LONGEST_OUTPUT = 1000


class CodeCritic(Critic):
    def subject(self, draft: str) -> str:
        code = extract_code(draft) or draft
        # New comments or spacing change nothing that a tool would find.
        with suppress(RecursionError):
            if tree := parse_python(code):
                return ast.dump(tree)
        return code


@dataclass
class RunCritic(CodeCritic):
    """`tests` is Python, or a session of `>>>` examples."""

    sandbox: Sandbox
    tests: str | None = None
    name = "run"

    async def review(self, submission: Submission) -> Critique:
        code = extract_code(submission.draft)
        if code is None:
            return nothing_to_check(submission.draft, "python")
        if self.tests and parse_python(self.tests):
            outcome = await self.sandbox.run(code, tests=self.tests)
        else:
            examples = find_examples(self.tests or submission.task)
            outcome = await self.sandbox.run(code, examples=examples)
        return Critique(passed=outcome.passed, score=score(outcome), feedback=_feedback(outcome))


def score(outcome: Outcome) -> float:
    """Code that runs ranks above code that does not, and then by the checks that it passes."""
    return (outcome.ran + outcome.checks_passed) / (1 + outcome.checks)


def _feedback(outcome: Outcome) -> str:
    parts = []
    if outcome.checks:
        parts.append(f"{outcome.checks_passed} of {outcome.checks} checks passed.")
    elif outcome.passed:
        parts.append("The code ran without an error. There were no tests or examples to check.")
    failures = list(dict.fromkeys(outcome.failures))[:_FAILURES_SHOWN]
    parts += [clipped(failure, _LONGEST_FAILURE) for failure in failures]
    if output := outcome.output.strip():
        parts.append(f"Output:\n{clipped(output, _LONGEST_OUTPUT)}")
    return "\n".join(parts)


def read_tests(path: str | Path) -> str:
    """The text of a tests file, refused now if it could never pass or never fail."""
    text = read_text(path)
    tree = parse_python(text)
    if tree is None:
        if find_examples(text):
            return text
        try:
            compile(text, str(path), "exec")
        except (SyntaxError, ValueError) as error:
            raise SetupError(f"{path} is not valid Python: {error}. Correct it.") from None
    elif needs_pytest(tree) and not find_spec("pytest"):
        raise SetupError(f"The tests in {path} need pytest. Run: pip install pytest")
    elif defines_tests(tree) or any(map(is_check, tree.body)):
        return text
    raise SetupError(f"{path} runs no tests. Write assert lines or test_ functions in it.")
