"""A scripted model and a static search, for tests that drive the real graphs without a network."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, Field

from reflexion.run import Passage

__all__ = ["ScriptedModel", "StaticSearch"]

_PassageLike = Passage | Mapping[str, Any] | str


class ScriptedModel(BaseChatModel):
    """A chat model that gives its replies in order, then repeats the last.

    A dict or a Pydantic object becomes a call of the bound tool. A string is text, or, where the
    tool has an `answer` field, a call with that answer. An AIMessage is sent as it is, an exception
    is raised, and a function is given the prompt's text and returns any of these. `prompts`
    records the text of each prompt.
    """

    replies: list[Any]
    prompts: list[str] = Field(default_factory=list)
    model_name: str = "scripted"

    def __init__(self, replies: Iterable[Any], **fields: Any) -> None:
        fields["replies"] = list(replies)
        super().__init__(**fields)
        if not self.replies:
            raise ValueError("A ScriptedModel needs at least one reply.")

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tool=convert_to_openai_tool(tools[0])["function"] if tools else None)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        prompt = "\n\n".join(message.text for message in messages)
        self.prompts.append(prompt)
        turn = len(self.prompts)
        reply = self.replies[min(turn, len(self.replies)) - 1]
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        message = _as_message(reply, options.get("tool"), f"call_{turn}")
        if message.usage_metadata is None:
            tokens_in, tokens_out = len(prompt) // 4 + 1, len(str(reply)) // 4 + 1
            message.usage_metadata = {
                "input_tokens": tokens_in,
                "output_tokens": tokens_out,
                "total_tokens": tokens_in + tokens_out,
            }
        return ChatResult(generations=[ChatGeneration(message=message)])


def _as_message(reply: Any, tool: Mapping[str, Any] | None, call_id: str) -> AIMessage:
    if isinstance(reply, AIMessage):
        return reply.model_copy()
    if isinstance(reply, BaseModel):
        reply = reply.model_dump()
    if isinstance(reply, str):
        if tool is None or "answer" not in tool["parameters"].get("properties", {}):
            return AIMessage(reply)
        reply = {"answer": reply}
    if tool is None:
        return AIMessage(json.dumps(reply))
    return AIMessage("", tool_calls=[{"name": tool["name"], "args": dict(reply), "id": call_id}])


class StaticSearch:
    """A search backend with fixed results. `queries` records what was searched.

    Give the passages for every query, a mapping from query to passages, or a function of the
    query. A passage is a `Passage`, a dict of its fields, or just its text.
    """

    name = "static"

    def __init__(
        self,
        passages: Iterable[_PassageLike]
        | Mapping[str, Iterable[_PassageLike]]
        | Callable[[str], Iterable[_PassageLike]] = (),
    ) -> None:
        fixed = not isinstance(passages, Mapping) and not callable(passages)
        self._passages: Any = list(passages) if fixed else passages  # type: ignore[arg-type]
        self.queries: list[str] = []

    async def search(self, query: str) -> list[Passage]:
        self.queries.append(query)
        found = self._passages
        if isinstance(found, Mapping):
            found = found.get(query, ())
        elif callable(found):
            found = found(query)
        return [_as_passage(item) for item in found]


def _as_passage(item: _PassageLike) -> Passage:
    if isinstance(item, Passage):
        return item
    fields = {"text": item} if isinstance(item, str) else dict(item)
    fields.setdefault("title", " ".join(fields["text"].split()[:6]))
    fields.setdefault("source", fields.get("url", fields["title"]))
    return Passage(**fields)
