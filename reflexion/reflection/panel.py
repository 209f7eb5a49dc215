"""Our critics, working on the `messages` of a user's graph."""

import functools
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import HumanMessage

from reflexion.driver import account
from reflexion.limits import Meter
from reflexion.models import open_model
from reflexion.prompts import Prompts
from reflexion.reflection.critics.base import (
    Critic,
    Submission,
    feedback_of,
    review_all,
    with_results,
)
from reflexion.reflection.critics.function import as_messages
from reflexion.reflection.loop import context_of, pictures_folder
from reflexion.run import new_id
from reflexion.settings import load_settings

Values = dict[str, Any]

LOOP = "reflection_loop"


def loop_of(state: Values) -> Values:
    """Where the loop stands. Its task is the user's last message before the first draft."""
    if state.get(LOOP):
        return dict(state[LOOP])
    asked = [one.text for one in as_messages(state.get("messages")) if one.type == "human"]
    return {"id": new_id(), "round": 0, "task": asked[-1] if asked else ""}


class Panel:
    def __init__(self, critics: Sequence[Critic]) -> None:
        self._critics = critics
        self._settings = load_settings()
        self._model = functools.cache(lambda: open_model(None, self._settings))
        if any(critic.uses_model and not critic.model for critic in critics):
            # A missing key is to be reported now, not after the first draft.
            self._model()

    def briefing(self) -> str:
        """What the agent cannot know by itself, such as a schema, and how to use it."""
        context = context_of(self._critics, small=False)
        if not context:
            return ""
        blank = dict.fromkeys(("task", "draft", "feedback", "earlier_feedback", "small"), "")
        names = [critic.name for critic in self._critics]
        return str(
            Prompts().render("generator", critics=names, context=context, **blank)[0]["content"]
        )

    async def review(self, state: Values) -> Values:
        """The whole of `messages`, with any results in the draft and any feedback after it."""
        loop, meter = loop_of(state), Meter()
        *earlier, last = state["messages"]
        [draft] = as_messages([last])
        submission = Submission(
            loop["task"],
            str(draft.text),
            loop["round"],
            meter,
            self._model,
            Prompts(),
            pictures_folder(self._settings, loop["id"]),
        )
        critiques = await review_all(self._critics, submission)
        account({}, meter)
        shown = [with_results(draft.text, critiques)]
        shown += [f"Picture: {critique.picture}" for critique in critiques if critique.picture]
        if (content := "\n\n".join(shown)) != draft.text:
            last = draft.model_copy(update={"content": content})
        if all(one.passed for one in critiques) or any(one.asks_user for one in critiques):
            return {"messages": [*earlier, last]}
        return {"messages": [*earlier, last, HumanMessage(feedback_of(critiques), id=new_id())]}
