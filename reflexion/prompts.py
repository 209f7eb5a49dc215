"""Prompts: one Markdown file each, which a folder of the user's own can override.

A file is a Jinja template. The built-in one opens by declaring its variables, as in
`{# variables: question, today #}`. Lines such as `<!-- system -->`, `<!-- user -->` and
`<!-- assistant -->` divide it into messages; without them it is one user message.
"""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import jinja2.meta
from jinja2.sandbox import SandboxedEnvironment

from reflexion.errors import SetupError

Message = dict[str, Any]

_PACKAGED = Path(__file__).with_name("_prompts")
BUILT_IN = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parent.parent / "prompts"

_ROLE_LINE = re.compile(r"^<!--\s*(system|user|assistant)\s*-->[ \t]*$", re.MULTILINE)
_DECLARATION = re.compile(r"\{#\s*variables:(.*?)#\}", re.DOTALL)
_jinja = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True)


class Prompts:
    """The built-in prompts, with `overrides` (name to text) checked at once and used instead."""

    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        self.overrides = dict(overrides or {})
        for name, text in self.overrides.items():
            _validate(name, text)

    @classmethod
    def from_folder(cls, folder: str | Path | None) -> "Prompts":
        if folder is None:
            return cls()
        from reflexion.files import read_text

        root = Path(folder).expanduser()
        if not root.is_dir():
            raise SetupError(f"The prompts folder {folder} does not exist. Check --prompts.")
        files = [path for path in sorted(root.glob("*")) if path.suffix.lower() == ".md"]
        found = {path.stem.lower(): path for path in files if path.stem.lower() != "readme"}
        found |= {f"personas/{path.stem}": path for path in root.glob("personas/*.md")}
        if not found:
            raise SetupError(f"{folder} holds no prompts. Add one of: {', '.join(_file_names())}.")
        return cls({name: read_text(path) for name, path in found.items()})

    def render(self, prompt: str, /, **variables: Any) -> list[Message]:
        """The chat messages of the named prompt."""
        text = self.overrides.get(prompt) or _built_in(prompt)
        try:
            turns = [(role, part.render(variables).strip()) for role, part in _compile(text)]
        except jinja2.TemplateError as error:
            raise SetupError(f"{prompt}.md cannot be filled in: {error}. Correct it.") from None
        return [{"role": role, "content": content} for role, content in turns if content]

    def persona(self, name_or_text: str) -> str:
        """The text of a named persona. Anything else is itself the persona."""
        name = f"personas/{name_or_text}"
        if name in self.overrides:
            return self.overrides[name].strip()
        known = {path.stem for path in BUILT_IN.glob("personas/*.md")}
        return (_built_in(name) if name_or_text in known else name_or_text).strip()


def variables_of(name: str) -> list[str]:
    declaration = _DECLARATION.search(_built_in(name))
    return re.findall(r"\w+", declaration[1]) if declaration else []


def _file_names() -> list[str]:
    return sorted(path.name for path in BUILT_IN.glob("*.md"))


@functools.cache
def _built_in(name: str) -> str:
    return (BUILT_IN / f"{name}.md").read_text(encoding="utf-8")


def _split(text: str) -> list[tuple[str, str]]:
    # Split before rendering, so that no question or passage can start a message of its own.
    lead, *rest = _ROLE_LINE.split(text)
    return [("system" if rest else "user", lead), *zip(rest[::2], rest[1::2], strict=True)]


@functools.lru_cache(maxsize=64)
def _compile(text: str) -> list[tuple[str, jinja2.Template]]:
    return [(role, _jinja.from_string(part)) for role, part in _split(text)]


def _validate(name: str, text: str) -> None:
    if name.startswith("personas/"):
        return
    if f"{name}.md" not in _file_names():
        raise SetupError(f"{name}.md is not a prompt. Choose from: {', '.join(_file_names())}.")
    if not text.strip():
        raise SetupError(f"{name}.md is empty. Write the prompt in it, or remove it.")
    allowed = variables_of(name)
    try:
        parsed = [_jinja.parse(part) for _, part in _split(text)]
        used = {word for part in parsed for word in jinja2.meta.find_undeclared_variables(part)}
    except jinja2.TemplateSyntaxError as error:
        raise SetupError(f"{name}.md is not a valid template: {error.message}") from None
    # A name in single braces is how str.format and LangChain write a variable.
    single = re.search(r"(?<!\{)\{([a-z_]+)\}(?!\})", text)
    if unknown := sorted(used - set(allowed)):
        raise SetupError(
            f'{name}.md uses "{unknown[0]}", which is not available. '
            f"Choose from: {', '.join(allowed)}."
        )
    if single and not used:
        raise SetupError(
            f"{name}.md has {single[0]}, but variables take double braces, as in "
            f"{{{{ {allowed[0]} }}}}. Choose from: {', '.join(allowed)}."
        )
