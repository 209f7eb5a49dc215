"""Reflection with no graph: two prompts, a model, and a fixed number of rewrites."""

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich.text import Text

from reflexion.aio import run_sync
from reflexion.errors import RunError, ServiceError, SetupError
from reflexion.limits import Meter
from reflexion.models import open_model
from reflexion.prompts import Message
from reflexion.refinement import Attempt, Critique, Refinement
from reflexion.reflection.loop import check_rounds, reply_tokens
from reflexion.report.inert import inert
from reflexion.report.terminal import console
from reflexion.report.text import plain
from reflexion.run import new_id
from reflexion.settings import load_settings

Prompt = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]

_ROLES = ("system", "developer", "user", "assistant")
_REWRITE = "Rewrite your draft in the light of this critique. Reply with the new version alone."


class ReflectionAgent:
    """Writes a draft, then `num_steps` times critiques and rewrites it.

    Prompts are dicts of `role` and `content`, alone or in a list; a string is a system prompt.
    """

    def __init__(
        self,
        generator_prompts: Prompt,
        reflection_prompts: Prompt,
        api_key: str | None = None,
        num_steps: int = 1,
        model: Any = None,
    ) -> None:
        self.generator_prompts = _messages(generator_prompts, "system", "generator_prompts")
        self.reflection_prompts = _messages(reflection_prompts, "system", "reflection_prompts")
        self.num_steps = check_rounds(num_steps, "num_steps")
        self._model = open_model(model, load_settings(openai_api_key=api_key))

    def run(self, user_prompt: Prompt, display_steps: bool = False) -> str:
        """The last draft. A fault raises RunError, whose `run.answer` is the draft so far."""
        request = _messages(user_prompt, "user", "user_prompt")
        task = "\n\n".join(message["content"] for message in request)
        if not task.strip():
            raise SetupError("user_prompt is empty. Say what to write.")
        show = _display if display_steps else lambda *step: None
        record, meter = Refinement(id=new_id(), task=task, model=self._model.name), Meter()
        try:
            self._work([*self.generator_prompts, *request], record, meter, show)
        except ServiceError as error:
            ending = {"stop_reason": "error", "error": str(error), "usage": meter.used}
            raise RunError(str(error), record.model_copy(update=ending)) from error
        return record.answer

    def _work(
        self, opening: list[Message], record: Refinement, meter: Meter, show: Callable[..., None]
    ) -> None:
        length = reply_tokens(self._model)

        # Each call is awaited apart, so that steps are shown from the caller's thread and cell.
        def reply(messages: list[Message]) -> str:
            return run_sync(self._model.text(messages, meter, max_tokens=length))

        def write(messages: list[Message], heading: str) -> None:
            record.answer, record.best_round = reply(messages), len(record.rounds)
            record.rounds.append(Attempt(draft=record.answer, usage=meter.used))
            show(heading, record.answer, "cyan")

        write(opening, "First draft")
        for step in range(1, self.num_steps + 1):
            work = f"Task:\n{record.task}\n\nDraft:\n{record.answer}"
            critique = reply([*self.reflection_prompts, {"role": "user", "content": work}])
            record.rounds[-1].critiques = [Critique(passed=False, feedback=critique)]
            show(f"Critique {step}", critique, "yellow")
            turns = [("assistant", record.answer), ("user", f"{critique}\n\n{_REWRITE}")]
            write([*opening, *({"role": r, "content": c} for r, c in turns)], f"Rewrite {step}")


def _messages(prompt: Prompt, role: str, name: str) -> list[Message]:
    """A copy, so that a run never changes the caller's list."""
    given: Any = prompt if isinstance(prompt, list | tuple) else [prompt]
    messages = [{"role": role, "content": one} if isinstance(one, str) else one for one in given]
    for one in messages:
        well_formed = isinstance(one, Mapping) and isinstance(one.get("content"), str)
        if not well_formed or one.get("role") not in _ROLES:
            raise SetupError(
                f'{name} must be text, or dicts such as {{"role": "{role}", "content": "..."}} '
                f"with a role from: {', '.join(_ROLES)}."
            )
    return [dict(one) for one in messages]


def _display(heading: str, text: str, colour: str) -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        markdown = f"### {heading}\n\n{inert(text)}"
        sys.modules["IPython.display"].display({"text/markdown": markdown}, raw=True)
    else:
        console().print(
            Text.assemble((heading, f"bold {colour}"), "\n", (plain(text), colour), "\n")
        )
