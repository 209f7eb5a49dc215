"""The structured call: a tool call first, then JSON-schema output, then text read leniently."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ValidationError

from reflexion.errors import InvalidReply
from reflexion.limits import Meter
from reflexion.models import replies
from reflexion.models.endpoint import WAYS, Endpoint, Way, was_cut_off
from reflexion.models.faults import RequestRejected
from reflexion.prompts import Message

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

Schema = TypeVar("Schema", bound=BaseModel)

REPAIRS = 2


class _Unusable(Exception):
    """What is wrong with a reply, in words for the model."""


class _Prose(_Unusable):
    pass


class Model:
    """A chat model, and what has been learnt about how to ask it.

    A `small` one gets short prompts and bounded replies.
    """

    def __init__(self, endpoint: Endpoint, *, small: bool = False, first_way: Way = "tool") -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self.small = small
        self._first_way = self._way = first_way

    @property
    def vision(self) -> bool:
        return bool(self.endpoint.profile.get("image_inputs"))

    async def text(
        self, messages: Sequence[Message], meter: Meter, *, max_tokens: int = 2000
    ) -> str:
        """A free-text reply, without its reasoning."""
        for _ in range(REPAIRS + 1):
            reply = await self.endpoint.call(messages, meter, max_tokens)
            if text := replies.storable(replies.without_thoughts(reply.text)):
                if was_cut_off(reply):
                    meter.warn(f"A reply of {self.name} was cut off at its length limit.")
                return str(text)
            max_tokens *= 2
        raise InvalidReply(f"{self.name} keeps sending empty replies. Try another --model.")

    async def structured(
        self,
        schema: type[Schema],
        messages: Sequence[Message],
        meter: Meter,
        *,
        max_tokens: int = 1500,
        shape: replies.Shape | None = None,
    ) -> Schema:
        """A reply that `schema` has validated. `shape` is as in `replies.wire_schema`."""
        wire = {"title": schema.__name__, **replies.wire_schema(schema, shape)}
        ways = list(WAYS[WAYS.index(self._way) :])
        repairs_left, repair = REPAIRS, ""
        while True:
            way = ways[0]
            note = f"{repair}\n{_json_instruction(wire) if way == 'text' else ''}".strip()
            try:
                reply = await self.endpoint.call(
                    _with_note(messages, note), meter, max_tokens, way, wire
                )
                result = _read(reply, schema)
            except RequestRejected:
                if way == "text":
                    raise
                ways.pop(0)
                continue
            except _Unusable as fault:
                if isinstance(fault, _Prose) and way == "tool":
                    ways.pop(0)
                    continue
                if isinstance(fault, _Prose) and (from_prose := _as_answer(reply, schema)):
                    self._remember("text", meter)
                    return from_prose
                if not repairs_left:
                    raise InvalidReply(
                        f"{self.name} gave no usable reply in {REPAIRS + 1} tries ({fault}). "
                        "Try again, or use another --model."
                    ) from None
                if isinstance(fault, _Prose):
                    ways = ["text"]
                repairs_left -= 1
                repair = f"Your last reply could not be used: {fault}. Reply again, in full."
                max_tokens *= 2 if was_cut_off(reply) else 1
                continue
            self._remember(way, meter)
            if way == "tool" and not reply.tool_calls:
                meter.warn(self._no_tools_warning())
            return result

    def _remember(self, way: Way, meter: Meter) -> None:
        # One stray reply does not unseat a way of asking that has worked.
        if self._way not in self.endpoint.proven:
            self._way = way
        self.endpoint.proven.add(way)
        if way != self._first_way:
            meter.warn(self._no_tools_warning())

    def _no_tools_warning(self) -> str:
        return f"{self.name} made no tool call, so its answer is read from its text."


def _read(reply: "AIMessage", schema: type[Schema]) -> Schema:
    if was_cut_off(reply) or (reply.invalid_tool_calls and not reply.tool_calls):
        raise _Unusable("it was cut off or was not valid JSON; be briefer")
    text = replies.without_thoughts(reply.text)
    calls = [call["args"] for call in reply.tool_calls]
    candidates = [replies.merged(calls)] if calls else list(replies.objects_in(text))
    problem = "it was not valid JSON" if text else "it was empty"
    for candidate in candidates:
        try:
            return schema.model_validate(replies.storable(candidate))
        except ValidationError as error:
            problem = "; ".join(
                f"{'.'.join(map(str, issue['loc']))}: {issue['msg']}"
                for issue in error.errors()[:3]
            )
    if text and not calls and not replies.attempts_json(text, schema):
        raise _Prose("it was prose, not JSON")
    raise _Unusable(problem)


def _as_answer(reply: "AIMessage", schema: type[Schema]) -> Schema | None:
    try:
        prose = replies.storable(replies.without_thoughts(reply.text))
        return schema.model_validate({"answer": prose}) if "answer" in schema.model_fields else None
    except ValidationError:
        return None


def _json_instruction(wire: dict[str, Any]) -> str:
    return f"Reply with one JSON object that fits this schema:\n{json.dumps(wire)}"


def _with_note(messages: Sequence[Message], note: str) -> Sequence[Message]:
    """Extend the last message, because some chat templates refuse two user turns in a row."""
    if not note:
        return messages
    *earlier, last = messages
    if isinstance(last["content"], str):
        return [*earlier, {**last, "content": f"{last['content']}\n\n{note}"}]
    return [*earlier, {**last, "content": [*last["content"], {"type": "text", "text": note}]}]
