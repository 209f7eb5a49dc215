"""Tokens and prices, with no download."""

import re
import sys
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reflexion.errors import SetupError
from reflexion.limits import Price
from reflexion.prompts import Message

_SHORT_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|\S|\n| {2,4}")
_TOKENS_A_MESSAGE = 10
_TOKENS_AN_IMAGE = 3000


def most_tokens(text: str) -> int:
    """A deliberate overestimate: a token for four letters, and for each other byte."""
    return len(_SHORT_PIECE.findall(text)) + len(text.encode(errors="replace")) - len(text)


def most_prompt_tokens(messages: Sequence[Message]) -> int:
    total = 0
    for message in messages:
        content = message["content"]
        blocks = [{"text": content}] if isinstance(content, str) else content
        total += _TOKENS_A_MESSAGE
        total += sum(most_tokens(b["text"]) if "text" in b else _TOKENS_AN_IMAGE for b in blocks)
    return total


def parse_price(price: str | Sequence[float] | None) -> Price | None:
    if price is None:
        return None
    try:
        parts = [part.strip(" $") for part in price.split(",")] if isinstance(price, str) else price
        dollars_in, dollars_out = map(float, parts)
        if 0 <= dollars_in < 1e9 and 0 <= dollars_out < 1e9:
            return Price(dollars_in, dollars_out)
    except (TypeError, ValueError):
        pass
    raise SetupError(
        f"--price {price} is not two prices. Give dollars a million tokens, as in --price 0.5,2."
    )


@dataclass(frozen=True)
class Tariff:
    """What a model's calls cost: the stated price, or else its provider's list price."""

    model: str
    provider: str | None = None
    stated: Price | None = None

    def price(self, prompt_tokens: int = 1000) -> Price | None:
        """The undiscounted rate for a prompt of this size, or None if it is unknown."""
        if self.stated:
            return self.stated
        listed = self._listed(input_tokens=prompt_tokens, output_tokens=1000)
        if listed is None:
            return None
        return Price(
            float(listed.input_price) * 1e6 / prompt_tokens, float(listed.output_price) * 1e3
        )

    def load_in_background(self) -> None:
        """The price list is slow to load, and the wait for a first reply hides that."""
        if not self.stated and "genai_prices" not in sys.modules:
            threading.Timer(0.1, self.price).start()

    def cost(self, tokens_in: int, tokens_out: int, details: Mapping[str, Any]) -> float | None:
        if self.stated:
            return self.stated.of(tokens_in, tokens_out)
        listed = self._listed(
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cache_read_tokens=details.get("cache_read") or 0,
            cache_write_tokens=details.get("cache_creation") or 0,
        )
        return None if listed is None else float(listed.total_price)

    def _listed(self, **tokens: int) -> Any:
        import genai_prices

        try:
            usage = genai_prices.Usage(**tokens)
            return genai_prices.calc_price(usage, self.model, provider_id=self.provider)
        except (LookupError, ValueError):
            return None
