"""What an evaluation runs and compares, worked out from its options with no model opened."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from reflexion.api.refine import Options as RefineOptions
from reflexion.api.research import Options as ResearchOptions
from reflexion.api.running import checked_keywords
from reflexion.errors import SetupError
from reflexion.prompts import Prompts
from reflexion.reflection.critics import Critic, choose_critics
from reflexion.reflection.critics.sql import SqlCritic
from reflexion.reflection.rubric import read_rubric

# The runs of a case: the loop as it was asked for, and what it is set against.
Variant = Literal["loop", "one-search", "versus"]

FILES = ("database", "tests", "data", "rubric")
_SELECT_REFINE = ("critic", "database", "tests", "data")
_REFINE_ONLY = (*_SELECT_REFINE, "no_sandbox")
_RESEARCH_ONLY = ResearchOptions.__annotations__.keys() - RefineOptions.__annotations__.keys()


class Options(ResearchOptions, RefineOptions, total=False):
    """The keywords of `ask`, or with `critic` those of `refine`, and a second set-up to compare."""

    versus_model: Any
    versus_prompts: str | Path | None


class Arm(NamedTuple):
    """A row of the table: one stage of one of a case's runs."""

    name: str
    variant: Variant
    stage: int = -1


class Plan(BaseModel):
    """It is saved with the runs. `options` describes what shaped them, and holds no key."""

    kind: Literal["research", "refine"]
    options: dict[str, Any]
    database: str | None = None
    scores_pictures: bool = False
    # The names of the models and the checker, as found once they were opened.
    opened: dict[str, str] = {}

    @property
    def is_versus(self) -> bool:
        return any(name.startswith("versus_") for name in self.options)

    @property
    def arms(self) -> list[Arm]:
        """The last is compared with each of the others."""
        if self.is_versus:
            return [Arm("A", "loop"), Arm("B", "versus")]
        if self.kind == "refine":
            return [Arm("first draft", "loop", 0), Arm("final", "loop")]
        one_search = Arm("one search", "one-search")
        return [Arm("no search", "loop", 0), one_search, Arm("full loop", "loop")]

    @property
    def variants(self) -> list[Variant]:
        return list(dict.fromkeys(arm.variant for arm in self.arms))


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` without those left at their defaults."""
    checked_keywords(options, Options)

    def is_default(name: str, value: Any) -> bool:
        empty = isinstance(value, list | tuple) and not value
        return value is None or empty or value is (name == "early_stop")

    return {name: value for name, value in options.items() if not is_default(name, value)}


def open_critics(options: Mapping[str, Any]) -> list[Critic]:
    """The critics of `refine`, or none for research. An option of the other loop is refused."""
    if not any(name in options for name in _SELECT_REFINE):
        if stray := [name for name in _REFINE_ONLY if name in options]:
            raise SetupError(f"{flag(stray[0])} is for refine. Add --critic, or leave it out.")
        return []
    if stray := sorted(_RESEARCH_ONLY & options.keys()):
        raise SetupError(f"{flag(stray[0])} is for research, and --critic for refine. Give one.")
    files = {name: options.get(name) for name in FILES}
    return choose_critics(options.get("critic"), no_sandbox="no_sandbox" in options, **files)


def make_plan(options: Mapping[str, Any], critics: Sequence[Critic]) -> Plan:
    names = [critic.name for critic in critics]
    # In research a rubric only scores, so it may change between goes.
    ignored = ("critic", "no_sandbox") if critics else ("rubric",)
    described = {name: _describe(name, v) for name, v in options.items() if name not in ignored}
    databases = [str(critic.database.path) for critic in critics if isinstance(critic, SqlCritic)]
    return Plan(
        kind="refine" if critics else "research",
        options=described | ({"critic": names} if critics else {}),
        database=databases[0] if databases else None,
        scores_pictures="chart" in names,
    )


def flag(name: str) -> str:
    return "--no-early-stop" if name == "early_stop" else "--" + name.replace("_", "-")


def _describe(name: str, value: Any) -> Any:
    """Files go by their content, so that an edit is noticed and a move is not."""
    if name.endswith("prompts"):
        return _digest(Prompts.from_folder(value).overrides)
    if name == "rubric":
        return _digest(read_rubric(value))
    if name in FILES:
        with Path(value).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    if isinstance(value, list | tuple):
        items = [_describe(name, item) for item in value]
        return items[0] if len(items) == 1 else items
    if name == "docs":
        return str(Path(value).expanduser().resolve())
    if name == "persona" and isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str | int | float):
        return value
    # An object goes by its class and name alone, since its other fields may hold a key.
    names = (getattr(value, field, None) for field in ("model_name", "model", "name"))
    return f"{type(value).__name__} {next((one for one in names if isinstance(one, str)), '')}"


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
