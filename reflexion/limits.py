"""Budgets and retries."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import stamina

from reflexion.errors import LimitReached, ServiceError, SetupError, TimedOut
from reflexion.run import Usage

T = TypeVar("T")

ATTEMPTS = 5
# A service that has hung twice is unlikely to answer the third time, and each try is a long wait.
TIMEOUTS_ALLOWED = 2
LONGEST_WAIT_SECONDS = 120.0
# A reply with less room than this would be cut off, and so be paid for in vain.
SHORTEST_USEFUL_REPLY = 200


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1_000_000


@dataclass(frozen=True)
class Limits:
    max_cost: float | None = None
    max_tokens: int | None = None
    deadline: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not (math.isfinite(value) and value >= 0):
                flag = "--" + name.replace("_", "-")
                raise SetupError(f"{flag} is {value}. Give a number that is 0 or more.")

    @property
    def caps_spending(self) -> bool:
        return self.max_cost is not None or self.max_tokens is not None


class Pace:
    """Spaces requests evenly. The runs of a batch share one."""

    def __init__(self, per_minute: float | None = None) -> None:
        self._gap = 60 / per_minute if per_minute else 0.0
        self._next_turn = 0.0

    async def wait(self) -> None:
        while (delay := self._next_turn - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(delay)
        self._next_turn = time.monotonic() + self._gap

    def hold(self, seconds: float) -> None:
        """Keep everyone waiting, because a service asked for a pause."""
        self._next_turn = max(self._next_turn, time.monotonic() + seconds)


@dataclass
class Meter:
    """One step's account: it refuses work past the limits, and notes usage and warnings."""

    limits: Limits = field(default_factory=Limits)
    spent_before: Usage = field(default_factory=Usage)
    clock_start: float = field(default_factory=time.time)
    pace: Pace = field(default_factory=Pace)
    used: Usage = field(default_factory=Usage)
    warnings: list[str] = field(default_factory=list)

    def add(self, usage: Usage) -> None:
        self.used += usage

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def afford(self, cost_usd: float) -> None:
        """Raise LimitReached unless `cost_usd` more can be spent."""
        if round(cost_usd, 10) > round(self._dollars_left(), 10):
            raise self._over_cost()

    def reply_allowance(self, prompt_tokens: int, wanted: int, price: Price | None) -> int:
        """The longest reply, up to `wanted` tokens, that keeps this call within the limits."""
        spent = self.spent_before + self.used
        # A server can count more than it was sent, so the calls so far set a floor.
        calls = spent.model_calls or 1
        prompt_tokens = max(prompt_tokens, spent.input_tokens // calls)
        needed = min(wanted, max(SHORTEST_USEFUL_REPLY, spent.output_tokens // calls))
        allowance = wanted
        if (cap := self.limits.max_tokens) is not None:
            allowance = min(
                allowance, cap - spent.input_tokens - spent.output_tokens - prompt_tokens
            )
            if allowance < needed:
                raise LimitReached(f"The next call could pass the cap of {cap:,} tokens.", "budget")
        if self.limits.max_cost is not None and price is not None:
            self.afford(price.of(prompt_tokens, needed))
            if price.output:
                left = self._dollars_left() - price.of(prompt_tokens, 0)
                allowance = min(allowance, int(left * 1_000_000 / price.output))
        return allowance

    def write_off(self, prompt_tokens: int, reply_tokens: int, price: Price | None) -> None:
        """Under a cap, count an abandoned call at the most that it may yet be billed for."""
        if self.limits.caps_spending:
            cost = price.of(prompt_tokens, reply_tokens) if price else None
            self.add(
                Usage(
                    model_calls=1,
                    input_tokens=prompt_tokens,
                    output_tokens=reply_tokens,
                    cost_usd=cost,
                )
            )
            self.warn("A call timed out, and is counted at the most that it could have cost.")

    @asynccontextmanager
    async def until_deadline(self) -> AsyncIterator[None]:
        """Cut off the enclosed work at the deadline, with LimitReached."""
        deadline = self.limits.deadline
        left = None if deadline is None else self.clock_start + deadline - time.time()
        passed = LimitReached(f"The deadline of {deadline or 0:g} seconds passed.", "deadline")
        if left is not None and left <= 0:
            raise passed
        try:
            async with asyncio.timeout(left) as scope:
                yield
        except TimeoutError:
            if scope.expired():
                raise passed from None
            raise

    async def retrying(self, request: Callable[[], Awaitable[T]]) -> T:
        """Make a request in its turn, and again after a retryable fault, until the deadline."""
        timeouts = 0
        async with self.until_deadline():
            async for attempt in stamina.retry_context(
                on=self._backoff, attempts=ATTEMPTS, timeout=None, wait_initial=0.4, wait_jitter=0.2
            ):
                with attempt:
                    await self.pace.wait()
                    try:
                        result = await request()
                    except TimedOut as error:
                        timeouts += 1
                        error.retryable = timeouts < TIMEOUTS_ALLOWED
                        raise
        return result

    def _backoff(self, error: BaseException) -> bool | float:
        if not isinstance(error, ServiceError) or not error.retryable:
            return False
        if not error.retry_after:
            return True
        if error.retry_after > LONGEST_WAIT_SECONDS:
            return False
        self.pace.hold(error.retry_after)
        return float(error.retry_after)

    def _dollars_left(self) -> float:
        if self.limits.max_cost is None:
            return math.inf
        return self.limits.max_cost - ((self.spent_before + self.used).cost_usd or 0.0)

    def _over_cost(self) -> LimitReached:
        return LimitReached(
            f"The next call could pass the cap of ${self.limits.max_cost:g}.", "budget"
        )


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, given as a number or a date."""
    from email.utils import parsedate_to_datetime

    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None
