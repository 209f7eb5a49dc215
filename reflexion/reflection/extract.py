"""Find the code or the query in a model's reply."""

import ast
import re
import sqlite3
import textwrap
import warnings

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_PYTHON_TAGS = {"python", "python3", "py"}
_SQL_TAGS = {"sql", "sqlite", "sqlite3"}
# Models also open a fence in the middle of a line, and close it at the end of one.
_LATE_OPENING = re.compile(r"^([^`\n]*[^`\s>])[ \t]*(```\w+)[ \t]*$", re.MULTILINE)
_EARLY_CLOSING = re.compile(r"^([^`\n]*[^`\s>])[ \t]*```[ \t]*$", re.MULTILINE)
_ONE_LINE_FENCE = re.compile(r"```(?:(?:sql|python)[ \t]+)?([^`\n]+)```", re.IGNORECASE)
_PYTHON_START = re.compile(r"(?:def \w+\(|class \w+[:(]|import \w|from [\w.]+ import )")
_SQL_START = re.compile(
    r"(?:^|(?<=[:`]))[ \t]*(?:SELECT\b|WITH\s+(?:RECURSIVE\s+)?\S+\s*(?:\(|AS\b)|INSERT INTO\b"
    r"|DELETE FROM\b|UPDATE \S+ SET\b|(?:DROP|CREATE|ALTER) TABLE\b|PRAGMA\b|ATTACH\b|VACUUM\b)",
    re.MULTILINE | re.IGNORECASE,
)
_ASKING = re.compile(
    r"[?？][\s*_)\"']*$|[?？]\s|\bplease (?:provide|specify|clarify|share|tell)\b", re.IGNORECASE
)


def parse_python(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def extract_code(reply: str) -> str | None:
    """The Python in `reply`. Several blocks are joined, leaving out fragments and sessions."""
    blocks = [code for code in _blocks(reply, _PYTHON_TAGS) if not code.startswith(">>>")]
    if not blocks:
        bare = textwrap.dedent(reply).strip()
        return bare if _is_bare_code(bare) else None
    main = max(blocks, key=len)
    if parse_python(main) is None:
        return main
    return "\n\n".join(code for code in blocks if parse_python(code))


def extract_sql(reply: str) -> str | None:
    """The last fenced query, since a model corrects itself as it goes, or else a bare one."""
    if blocks := _blocks(reply, _SQL_TAGS):
        return ([block for block in blocks if _SQL_START.search(block)] or blocks)[-1]
    starts = list(_SQL_START.finditer(reply))
    # "Select the table you want" is prose, where "SELECT" and "select" are not.
    start = next((found for found in starts if not found[0].strip().istitle()), None)
    if start is None:
        return None
    text = reply[start.start() :].strip()
    if reply[: start.start()].endswith("`"):
        return text.partition("`")[0]
    for semicolon in re.finditer(";", text):
        if "\0" not in text and sqlite3.complete_statement(_encodable(text[: semicolon.end()])):
            return text[: semicolon.end()]
    return text.partition("\n\n")[0]


def asks_question(reply: str) -> bool:
    return bool(_ASKING.search(reply))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _blocks(reply: str, tags: set[str]) -> list[str]:
    """The fenced blocks in one of the languages `tags`, or failing that those in none."""
    text = _EARLY_CLOSING.sub(r"\1\n```", _LATE_OPENING.sub(r"\1\n\2", reply))
    fences = [
        ((token.info.lower().split() or [""])[0], textwrap.dedent(token.content).strip())
        for token in _MARKDOWN.parse(text)
        if token.type == "fence" and token.content.strip()
    ]
    return (
        [code for tag, code in fences if tag in tags]
        or [code for tag, code in fences if not tag]
        or [code.strip() for code in _ONE_LINE_FENCE.findall(reply) if code.strip()]
    )


def _is_bare_code(text: str) -> bool:
    tree = parse_python(text)
    if tree is None:
        return bool(_PYTHON_START.match(text))
    # "Sorry" and "Answer: none" are valid Python too.
    doing = (ast.Call, ast.Assign, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    return any(isinstance(node, (*doing, ast.Import, ast.ImportFrom)) for node in ast.walk(tree))
