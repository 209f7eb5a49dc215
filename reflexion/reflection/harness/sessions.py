"""Check `>>>` examples. Values are compared as values, so quotes and spacing do not matter."""

import ast
import doctest
import io
import math
from contextlib import redirect_stdout, suppress
from types import ModuleType
from typing import Any

from .faults import brief, describe

_LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_examples(examples: list[tuple[str, str]], solution: ModuleType) -> list[str | None]:
    """For each example, what went wrong, or None."""
    names = dict(vars(solution))
    return [_run(source, expected, names) for source, expected in examples]


def _run(source: str, expected: str, names: dict[str, Any]) -> str | None:
    tree = ast.parse(source)
    last = tree.body[-1] if tree.body else None
    printed, value = io.StringIO(), None
    try:
        with redirect_stdout(printed):
            if isinstance(last, ast.Expr):
                tree.body.pop()
            exec(compile(tree, "<example>", "exec"), names)
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), "<example>", "eval"), names)
    except BaseException as error:
        kinds = {kind.__name__ for kind in type(error).__mro__}
        if any(line.split(":")[0].split(".")[-1] in kinds for line in expected.splitlines()):
            return None
        return f"{source} failed:\n{describe(error)}"
    if not expected:
        is_claim = isinstance(last, ast.Expr) and isinstance(last.value, ast.Compare)
        return f"{source} should be true, but is false." if is_claim and value is False else None
    shown = printed.getvalue() + ("" if value is None else repr(value))
    # Prose can follow the expected value with no blank line between them.
    lines = expected.splitlines()
    if any(_matches("\n".join(lines[:n]), value, shown) for n in _ends(lines, value)):
        return None
    got = brief(value) if value is not None or not shown else shown.strip()[:300]
    return f"{source} should give {expected}, but gave {got}"


def _ends(lines: list[str], value: object) -> range:
    """Where the expected text may end. Printed output must match all of it."""
    return range(len(lines) if value is None else 1, len(lines) + 1)


def _matches(expected: str, value: object, shown: str) -> bool:
    with suppress(Exception):
        if _same(ast.literal_eval(expected), value):
            return True
    return doctest.OutputChecker().check_output(expected, shown.strip(), _LENIENT)


def _same(expected: Any, value: Any) -> bool:
    if isinstance(expected, float) and isinstance(value, float):
        return math.isclose(expected, value, abs_tol=1e-12)
    if isinstance(expected, list | tuple) and isinstance(value, type(expected)):
        return len(expected) == len(value) and all(map(_same, expected, value))
    return bool(expected == value)
