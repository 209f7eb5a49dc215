"""Cases in the style of HumanEval: a prompt that is itself Python, and tests that are held back."""

import ast
import re
import textwrap
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from reflexion.errors import SetupError
from reflexion.reflection.extract import parse_python
from reflexion.reflection.harness.testing import defines_tests, is_check, needs_pytest
from reflexion.reflection.sandbox import Outcome, Sandbox

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SET_UP = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.Assign, *_FUNCTIONS)
_FUTURE = re.compile(r"^from __future__ import [\w, ]+$", re.MULTILINE)


@dataclass(frozen=True)
class PromptSandbox(Sandbox):
    """Runs code with the imports and helpers of `prompt`."""

    prompt: str = ""

    async def run(self, code: str, **checks: Any) -> Outcome:
        return await super().run(program(self.prompt, code), **checks)


def program(prompt: str, code: str) -> str:
    """`code`, after what `prompt` defines. A bare function body gets the prompt's signature."""
    tree, reply = parse_python(prompt), parse_python(code)
    if tree is None or not any(map(_is_stub, tree.body)):
        return code
    if reply and _returns(reply) and _is_stub(tree.body[-1]):
        return f"{ast.unparse(tree)}\n{textwrap.indent(code, '    ')}"
    given = [node for node in tree.body if isinstance(node, _SET_UP) and not _is_stub(node)]
    whole = "\n".join([*map(ast.unparse, given), code])
    return "\n".join([*_FUTURE.findall(whole), _FUTURE.sub("", whole)])


def runnable_tests(tests: str, entry_point: str) -> str:
    """`tests`, with the call of `check` that HumanEval leaves out. They must be able to fail."""
    tree = parse_python(tests)
    if tree is None:
        raise SetupError("its test is not valid Python")
    if needs_pytest(tree) and not find_spec("pytest"):
        raise SetupError("its test needs pytest, which is not installed")
    has_check = any(isinstance(node, _FUNCTIONS) and node.name == "check" for node in tree.body)
    if has_check and entry_point.isidentifier():
        return f"{tests}\n\ncheck({entry_point})\n"
    if defines_tests(tree) or any(map(is_check, tree.body)):
        return tests
    if has_check:
        raise SetupError('its test defines check(), but no "entry_point" names the function')
    raise SetupError("its test has no assert line or test_ function")


def _is_stub(node: ast.AST) -> bool:
    return isinstance(node, _FUNCTIONS) and all(
        isinstance(line, ast.Pass)
        or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))
        for line in node.body
    )


def _returns(node: ast.AST) -> bool:
    """Whether there is a `return` outside any function."""
    inside = (child for child in ast.iter_child_nodes(node) if not isinstance(child, _FUNCTIONS))
    return isinstance(node, ast.Return) or any(map(_returns, inside))
