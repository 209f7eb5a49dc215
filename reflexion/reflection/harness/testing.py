"""Run a user's tests: plain asserts, `test_` functions, unittest classes, or pytest's own."""

import ast
import builtins
import inspect
import sys
import unittest
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from .faults import TESTS, brief, describe

_SET_UP = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def needs_pytest(tree: ast.Module) -> bool:
    """Whether the tests import pytest, or take its fixtures, or are its plain classes."""
    return "pytest" in _imported(tree) or any(
        (isinstance(node, ast.FunctionDef) and node.name.startswith("test") and node.args.args)
        or (isinstance(node, ast.ClassDef) and node.name.startswith("Test") and not node.bases)
        for node in tree.body
    )


def defines_tests(tree: ast.Module) -> bool:
    members = [one for node in tree.body if isinstance(node, ast.ClassDef) for one in node.body]
    functions = (ast.FunctionDef, ast.AsyncFunctionDef)
    return any(isinstance(n, functions) and n.name.startswith("test") for n in tree.body + members)


def is_check(statement: ast.stmt) -> bool:
    """Whether a top-level statement tries something, as against preparing for it."""
    if isinstance(statement, (*_SET_UP, ast.Assign, ast.AnnAssign)):
        return False
    return any(isinstance(node, ast.Assert | ast.Call | ast.Raise) for node in ast.walk(statement))


def run_tests(source: str, solution: ModuleType) -> list[str | None]:
    """For each test, what went wrong, or None."""
    Path(TESTS).write_text(source, encoding="utf-8")
    tree = ast.parse(source)
    # The tests cannot know what the code's module is called, so any unknown module is that one.
    for name in _imported(tree):
        if name not in sys.modules and not find_spec(name):
            sys.modules[name] = solution
    offered = {name: value for name, value in vars(solution).items() if not name.startswith("__")}
    if needs_pytest(tree) and defines_tests(tree):
        vars(builtins).update({k: v for k, v in offered.items() if not hasattr(builtins, k)})
        return _run_pytest() or ["No test ran."]
    # Where tests are collected, a main block would only run them again and exit.
    names = offered | {"__name__": "tests" if defines_tests(tree) else "__main__"}
    return _run_plain(tree, names) or ["No test ran."]


def _imported(tree: ast.Module) -> set[str]:
    nodes = list(ast.walk(tree))
    names = [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.split(".")[0] for name in names}


class _Compared:
    """Stands on the left of an asserted `==`, to tell both values when they differ."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        if self.value == other:
            return True
        raise AssertionError(f"the left side is {brief(self.value)}, the right {brief(other)}")


def _run_plain(tree: ast.Module, names: dict[str, Any]) -> list[str | None]:
    for node in ast.walk(tree):
        match node:
            case ast.Assert(test=ast.Compare(ops=[ast.Eq()]) as test, msg=None):
                test.left = ast.Call(ast.Name("_Compared", ast.Load()), [test.left], [])
    names["_Compared"] = _Compared
    ast.fix_missing_locations(tree)
    results = []
    for statement in tree.body:
        code = compile(ast.Module([statement], []), TESTS, "exec")
        failure = _attempt(partial(exec, code, names))
        if is_check(statement):
            results.append(failure)
        elif failure:
            return [*results, failure]
    for statement in tree.body:
        found = names.get(name := getattr(statement, "name", ""))
        if isinstance(found, type) and issubclass(found, unittest.TestCase):
            results += _run_case(found)
        elif name.startswith("test") and callable(found):
            results.append(_attempt(found))
    return results


def _attempt(test: Callable[[], object]) -> str | None:
    try:
        if inspect.iscoroutine(result := test()):
            import asyncio

            asyncio.run(result)
    except BaseException as error:
        return describe(error)
    return None


def _run_case(case: type[unittest.TestCase]) -> list[str | None]:
    results: list[str | None] = []

    class Collector(unittest.TestResult):
        def addSuccess(self, test: Any) -> None:
            results.append(None)

        def addError(self, test: Any, err: Any) -> None:
            results.append(describe(err[1]))

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            results.append(describe(err[1]) if err else None)

        addFailure = addError

    unittest.defaultTestLoader.loadTestsFromTestCase(case).run(Collector())
    return results


def _run_pytest() -> list[str | None]:
    import pytest

    results: list[str | None] = []

    class Collector:
        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.failed:
                results.append(f"{report.head_line} failed:\n{report.longreprtext}")
            elif report.passed and report.when == "call":
                results.append(None)

        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                results.append(report.longreprtext)

    options = ["--tb=short", "-p", "no:cacheprovider", "--noconftest", "--capture=sys", "-qq"]
    with Path("pytest.log").open("w", encoding="utf-8") as log:
        sys.stdout = log
        pytest.main([*options, TESTS], plugins=[Collector()])
    return results
