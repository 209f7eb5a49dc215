"""An exception as a short traceback of the code's own lines."""

import importlib
import re
import sys
import traceback
from pathlib import Path

SOLUTION = "solution.py"
TESTS = "test_solution.py"
_MOST_FRAMES = 4
_USUAL_MODULES = ("typing", "collections", "itertools", "functools", "math", "dataclasses")


def describe(error: BaseException) -> str:
    frames = [
        f'  File "{Path(frame.filename).name}", line {frame.lineno}, in {frame.name}\n'
        f"    {frame.line}\n"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).name in (SOLUTION, TESTS)
    ]
    # Recursion repeats its frames.
    frames = list(dict.fromkeys(frames))[-_MOST_FRAMES:]
    heading = "Traceback (most recent call last):\n" if frames else ""
    message = "".join(traceback.format_exception_only(error)).rstrip()[:1000]
    return f"{heading}{''.join(frames)}{message}\n{_advice(error)}".rstrip()


def brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 300 else text[:300] + "..."


def _advice(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "The code passed the limit on memory."
    if isinstance(error, EOFError):
        return "There is no input to read."
    if isinstance(error, ModuleNotFoundError):
        return "It is not installed, and nothing can be. Do without it."
    if type(error) is NameError and (missing := re.search(r"'(\w+)'", str(error))):
        name = missing[1]
        if name in sys.stdlib_module_names:
            return f"If the module is meant, add: import {name}"
        for module in _USUAL_MODULES:
            if hasattr(importlib.import_module(module), name):
                return f"Define it, or add: from {module} import {name}"
    return ""
