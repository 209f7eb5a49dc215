"""A user's plain function as a critic."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, convert_to_messages

from reflexion.aio import in_thread
from reflexion.errors import SetupError
from reflexion.refinement import Critique
from reflexion.reflection.critics.base import Critic, Submission


def takes_state(function: Callable[..., Any]) -> bool:
    """Whether `function` is written as a graph node, going by its first parameter."""
    first = next(iter(_parameters(function).values()), None)
    if first is None:
        return False
    annotation = getattr(first.annotation, "__name__", str(first.annotation))
    return first.name == "state" or annotation.endswith("State")


def as_messages(value: Any) -> list[BaseMessage]:
    """One message or several, in any of the forms that a `messages` key takes."""
    return convert_to_messages(value if isinstance(value, list) else [value] if value else [])


@dataclass
class FunctionCritic(Critic):
    """The function gets the draft, and the task if it has a parameter of that name."""

    function: Callable[..., Any]

    def __post_init__(self) -> None:
        self.name = getattr(self.function, "__name__", "function").strip("<>")

    async def review(self, submission: Submission) -> Critique:
        call = self._bound(submission.task, submission.draft)
        said = await in_thread(call)
        return as_critique(await said if inspect.isawaitable(said) else said, self.name)

    def _bound(self, task: str, draft: str) -> Callable[[], Any]:
        names = list(_parameters(self.function))
        if takes_state(self.function):
            return partial(self.function, {"messages": [HumanMessage(task), AIMessage(draft)]})
        if names[:1] == ["task"] and len(names) > 1:
            return partial(self.function, task, draft)
        return partial(self.function, draft, **({"task": task} if "task" in names[1:] else {}))


def as_critique(said: Any, name: str) -> Critique:
    if isinstance(said, Critique):
        return said
    if isinstance(said, Mapping) and (not said or "messages" in said):
        messages = as_messages(said.get("messages"))
        said = messages[-1].text if messages and messages[-1].type == "human" else None
    if said is None or said is True:
        return Critique(passed=True)
    if said is False:
        return Critique(passed=False, feedback=f'It did not pass the check "{name}".')
    if isinstance(said, str):
        return Critique(passed=not said.strip(), feedback=said.strip())
    raise SetupError(
        f"The critic {name} returned a {type(said).__name__}. "
        "Return feedback as a string, or None to pass the draft."
    )


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:
        return {}
