"""What a search backend is: the protocol for users, and the base of the built-in ones."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Protocol, TypeVar, runtime_checkable

from reflexion.errors import ServiceError
from reflexion.limits import Meter, Pace
from reflexion.run import Passage
from reflexion.search.words import shorten

T = TypeVar("T")

RESULTS = 5
TIMEOUT_SECONDS = 20.0
# A service that has hung twice is unlikely to answer the third time, and each try is a long wait.
TIMEOUTS_ALLOWED = 2


@runtime_checkable
class Backend(Protocol):
    """Anything that finds passages. Raise on failure, and return [] only when nothing matches."""

    name: str

    async def search(self, query: str) -> list[Passage]: ...


class TimedOut(ServiceError):
    """A service gave no reply in time."""


class Service(ABC):
    """A backend as `Sources` sees it: with a price, a query limit, retries and page reading."""

    name: str
    query_limit: int | None = None
    search_cost = 0.0
    read_cost = 0.0
    local = False

    @abstractmethod
    async def search(self, query: str) -> list[Passage]:
        """One attempt, which ends within a time-out."""

    async def find(self, query: str, meter: Meter) -> list[Passage]:
        fitted = shorten(query, self.query_limit) if self.query_limit else query
        if self.local:
            # A rate limit is for requests that leave the machine.
            meter = replace(meter, pace=Pace())
        return await retrying(lambda: self.search(fitted), meter)

    def can_read(self, address: str) -> bool:
        return False

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        """The whole page, in as many parts as it comes."""
        raise NotImplementedError


async def retrying(request: Callable[[], Awaitable[T]], meter: Meter) -> T:
    timeouts = 0

    async def attempt() -> T:
        nonlocal timeouts
        try:
            return await request()
        except TimedOut as error:
            timeouts += 1
            error.retryable = timeouts < TIMEOUTS_ALLOWED
            raise

    return await meter.retrying(attempt)


@contextlib.asynccontextmanager
async def in_time(name: str, seconds: float | None = None) -> AsyncIterator[None]:
    """Cut off the enclosed request, however slowly its reply trickles in."""
    seconds = seconds or TIMEOUT_SECONDS
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TimedOut(
            f"{name} timed out, with no reply in {seconds:g} seconds. Try again later.",
            retryable=True,
        ) from None
