"""One request to a LangChain chat model: bounded, timed, retried and paid for."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from reflexion.aio import on_io_loop
from reflexion.errors import ReflexionError, ServiceError, TimedOut
from reflexion.limits import Meter
from reflexion.models.faults import classify
from reflexion.models.usage import Tariff, most_prompt_tokens, most_tokens
from reflexion.prompts import Message
from reflexion.run import Usage

if TYPE_CHECKING:
    from langchain_core.messages import AIMessage

Way = Literal["tool", "schema", "text"]
WAYS: tuple[Way, ...] = ("tool", "schema", "text")

_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
_ROOM_TO_REASON = 4000


@dataclass
class Endpoint:
    chat: Any
    name: str
    tariff: Tariff
    timeout: float
    key_name: str = "the provider's API key"
    secrets: Sequence[str] = field(default=(), repr=False)
    # Our own clients pool their connections on the background loop; a user's stay on the caller's.
    own_client: bool = False
    # Ollama obeys `max_tokens` and ignores the `max_completion_tokens` that LangChain sends.
    legacy_max_tokens: bool = False
    proven: set[Way] = field(default_factory=set)

    @property
    def profile(self) -> Mapping[str, Any]:
        return getattr(self.chat, "profile", None) or {}

    async def call(
        self,
        messages: Sequence[Message],
        meter: Meter,
        max_tokens: int,
        way: Way = "text",
        schema: dict[str, Any] | None = None,
    ) -> "AIMessage":
        prompt_tokens = most_prompt_tokens(messages)
        if way != "text":
            prompt_tokens += most_tokens(json.dumps(schema, separators=(",", ":"))) // 2
        price = self.tariff.price(prompt_tokens) if meter.limits.max_cost is not None else None
        if self.profile.get("reasoning_output") and self._effort() != "none":
            max_tokens += _ROOM_TO_REASON
        self.tariff.load_in_background()

        async def attempt() -> "AIMessage":
            allowance = meter.reply_allowance(prompt_tokens, max_tokens, price)
            try:
                request = self._send(messages, allowance, way, schema or {})
                reply = await (on_io_loop(request) if self.own_client else request)
            except ReflexionError:
                raise
            except Exception as error:
                trying = None if way in self.proven else way
                fault = classify(error, self.name, self.key_name, self.secrets, trying)
                if isinstance(fault, TimedOut):
                    meter.write_off(prompt_tokens, allowance, self.tariff.price(prompt_tokens))
                raise fault from None
            self._pay(reply, prompt_tokens, allowance, meter)
            return reply

        reply = await meter.retrying(attempt)
        if (refusal := _refusal(reply)) is not None:
            raise ServiceError(f"{self.name} refused to answer ({refusal}). Reword the request.")
        return reply

    async def _send(
        self, messages: Sequence[Message], allowance: int, way: Way, schema: dict[str, Any]
    ) -> "AIMessage":
        from langchain_core.messages import AIMessage

        runnable = self._prepared(allowance, way, schema)
        async with asyncio.timeout(self.timeout):
            # Without the tag, a parent that streams messages would show the unchecked draft.
            reply = await runnable.ainvoke(list(messages), {"tags": ["nostream"]})
        if isinstance(reply, dict):
            reply = reply["raw"]
        return (
            reply if isinstance(reply, AIMessage) else AIMessage(getattr(reply, "content", reply))
        )

    def _prepared(self, allowance: int, way: Way, schema: dict[str, Any]) -> Any:
        chat = self._bounded(self.chat, allowance)
        if way == "text":
            return chat
        name = schema["title"]
        body = {key: value for key, value in schema.items() if key not in ("title", "description")}
        try:
            if way == "tool":
                function = {
                    "name": name,
                    "description": schema.get("description", ""),
                    "parameters": body,
                }
                return chat.bind_tools(
                    [{"type": "function", "function": function}], tool_choice="any"
                )
            if not hasattr(chat, "use_responses_api"):
                return chat.with_structured_output(schema, method="json_schema", include_raw=True)
        except (AttributeError, TypeError, ValueError) as error:
            raise NotImplementedError(str(error)) from error
        wanted = {"name": name, "schema": body, "strict": True}
        if chat.use_responses_api:
            return chat.bind(text={"format": {"type": "json_schema", **wanted}})
        # Sent as `response_format`, a reply that is cut off would raise, and its usage be lost.
        response_format = {"type": "json_schema", "json_schema": wanted}
        return chat.bind(extra_body={**(chat.extra_body or {}), "response_format": response_format})

    def _bounded(self, chat: Any, allowance: int) -> Any:
        """A copy of `chat`, or of the models that it wraps, that writes no more than allowed."""
        known = getattr(type(chat), "model_fields", {})
        length_field = next((name for name in _LENGTH_FIELDS if name in known), None)
        if length_field is None:
            inner: dict[str, Any] = {
                name: self._bounded(getattr(chat, name), allowance)
                for name in ("bound", "runnable")
                if name in known
            }
            if "fallbacks" in known:
                inner["fallbacks"] = [self._bounded(one, allowance) for one in chat.fallbacks]
            return chat.model_copy(update=inner) if inner else chat
        own_bound = getattr(chat, length_field)
        length = min(allowance, own_bound) if own_bound and own_bound > 0 else allowance
        # A stream completes cut-off JSON in silence, and can leave out the usage.
        changes: dict[str, Any] = {length_field: length, "disable_streaming": True}
        if getattr(chat, "streaming", False):
            changes["streaming"] = False
        if self.legacy_max_tokens:
            changes["extra_body"] = {"max_tokens": length}
        return chat.model_copy(update=changes)

    def _effort(self) -> str | None:
        return getattr(self.chat, "reasoning_effort", None)

    def _pay(self, reply: "AIMessage", prompt_tokens: int, allowance: int, meter: Meter) -> None:
        reported: Mapping[str, Any] = reply.usage_metadata or {}
        if reported.get("input_tokens"):
            tokens_in, tokens_out = reported["input_tokens"], reported["output_tokens"]
        else:
            meter.warn(
                f"{self.name} reports no usage, so its tokens are overestimated from the text."
            )
            written = reply.text + "".join(json.dumps(call["args"]) for call in reply.tool_calls)
            tokens_in, tokens_out = prompt_tokens, min(allowance, most_tokens(written))
        if tokens_out > allowance and meter.limits.caps_spending:
            meter.warn(
                f"{self.name} ignores the bound on a reply's length, so it can pass the cap."
            )
        cost = self.tariff.cost(tokens_in, tokens_out, reported.get("input_token_details") or {})
        meter.add(
            Usage(model_calls=1, input_tokens=tokens_in, output_tokens=tokens_out, cost_usd=cost)
        )


def _endings(reply: "AIMessage") -> set[Any]:
    keys = ("normalized_finish_reason", "finish_reason", "stop_reason")
    return {reply.response_metadata.get(key) for key in keys}


def was_cut_off(reply: "AIMessage") -> bool:
    return bool(_endings(reply) & {"length", "max_tokens"})


def _refusal(reply: "AIMessage") -> str | None:
    blocks = [block for block in reply.content if isinstance(block, dict)]
    said = reply.additional_kwargs.get("refusal") or next(
        (block["refusal"] for block in blocks if block.get("refusal")), None
    )
    if said or _endings(reply) & {"refusal", "content_filter"}:
        return " ".join(str(said or "a content filter stopped it").split())[:200]
    return None
