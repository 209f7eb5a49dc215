"""Write a run to a file, in the format that its extension names."""

import json
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from reflexion.errors import ReflexionError, SetupError
from reflexion.refinement import Refinement
from reflexion.run import Record, Run


def _as_markdown(run: Run | Refinement) -> str:
    from reflexion.report.markdown import markdown_report
    from reflexion.report.refinement import refinement_markdown

    return markdown_report(run) if isinstance(run, Run) else refinement_markdown(run)


def _as_html(run: Run | Refinement) -> str:
    from reflexion.report.html import html_report

    if not isinstance(run, Run):
        raise SetupError("A refine run has no page of citations. End the name in .md or .json.")
    return html_report(run)


def _as_json(run: Record) -> str:
    # Pydantic's own encoder refuses lone surrogates.
    return json.dumps(run.model_dump(), indent=2, ensure_ascii=False) + "\n"


_FORMATS: dict[str, Callable[[Run | Refinement], str]] = {
    ".md": _as_markdown,
    ".json": _as_json,
    ".html": _as_html,
}


def check_output(path: str | Path) -> None:
    """Raise a SetupError if `write_report` could not write to `path`."""
    target = _target(path)
    if Path(path).suffix.lower() not in _FORMATS:
        problem = "its extension names no format. End the name in .md, .json or .html"
    else:
        problem = _obstacle(target)
    if problem:
        raise SetupError(f"Cannot write {path}: {problem}.")


def write_report(run: Run | Refinement, path: str | Path) -> None:
    """Write the whole report or nothing, so that a failure leaves an earlier file as it was."""
    check_output(path)
    target = _target(path)
    # A lone surrogate becomes the escape that JSON has for it.
    content = _FORMATS[Path(path).suffix.lower()](run).encode(errors="backslashreplace")
    draft = _draft_beside(target)
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Choose another place."
        raise ReflexionError(message) from error
    finally:
        draft.unlink(missing_ok=True)


def _target(path: str | Path) -> Path:
    """The file itself, so that a symbolic link to it stays a link."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (Path's can raise)


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".reflexion-{secrets.token_hex(4)}.tmp")


def _obstacle(target: Path) -> str:
    try:
        if not target.parent.is_dir():
            return f"there is no folder {target.parent}. Create it, or choose another"
        if target.exists() and not target.is_file():
            return "it is not a file. Choose another name"
        if target.exists() and not os.access(target, os.W_OK):
            return "it is read-only. Choose another name"
        draft = _draft_beside(target)
        draft.touch()
        draft.unlink()
    except OSError as error:
        return f"{error.strerror}. Choose another place"
    return ""
