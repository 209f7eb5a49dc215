"""What `ask` and `refine` share: reading their options, and saving them with a job."""

import difflib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from reflexion.driver import Job, R
from reflexion.errors import SetupError
from reflexion.limits import Limits
from reflexion.prompts import Prompts
from reflexion.settings import Settings
from reflexion.store import open_store

# Stands in the saved options for an object, which the caller of `resume` must pass again.
NOT_SAVED = {"not_saved": True}


async def execute(job: Job[R], settings: Settings, *, save: bool) -> R:
    if not save:
        return await job.run()
    async with open_store(settings) as store:
        return await job.run(store)


def checked_keywords(options: Mapping[str, Any], known: type) -> Mapping[str, Any]:
    """`options`, if the TypedDict `known` has each of them."""
    for name in options.keys() - known.__annotations__.keys():
        nearest = difflib.get_close_matches(name, known.__annotations__, n=1, cutoff=0)
        raise TypeError(f"There is no option {name!r}. Did you mean {nearest[0]!r}?")
    return options


def limits_of(options: Mapping[str, Any]) -> Limits:
    return Limits(options.get("max_cost"), options.get("max_tokens"), options.get("deadline"))


def prompts_of(options: Mapping[str, Any]) -> Prompts:
    """A resumed run has the texts that it began with, whatever became of their folder."""
    if "prompt_texts" in options:
        return Prompts(options["prompt_texts"])
    return Prompts.from_folder(options.get("prompts"))


def storable_options(options: Mapping[str, Any], path_keys: Collection[str]) -> dict[str, Any]:
    """`options` as JSON, with paths made absolute so that a resume works from any folder."""

    def stored(value: Any, is_path: bool) -> Any:
        if isinstance(value, os.PathLike) or (is_path and isinstance(value, str)):
            return str(Path(value).expanduser().absolute())
        if isinstance(value, str) and re.fullmatch(r"local:.*\.gguf", value):
            weights = Path(value.removeprefix("local:")).expanduser()
            return f"local:{weights.absolute()}" if weights.is_file() else value
        if isinstance(value, list | tuple):
            items = [stored(item, is_path) for item in value]
            return NOT_SAVED if NOT_SAVED in items else items
        if isinstance(value, dict) and all(isinstance(item, str) for item in value.values()):
            return value
        return value if value is None or isinstance(value, str | int | float) else NOT_SAVED

    return {name: stored(value, name in path_keys) for name, value in options.items()}


def resumed_options(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    options = {**saved, **{name: value for name, value in given.items() if value is not None}}
    if missing := [name for name, value in options.items() if value == NOT_SAVED]:
        raise SetupError(
            f"This run was given an object as {missing[0]}, which cannot be saved. "
            f"Pass it again: reflexion.resume(run_id, {missing[0]}=...)."
        )
    return options
