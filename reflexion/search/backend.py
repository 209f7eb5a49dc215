"""What a search backend is: the protocol for users, and the base of the built-in ones."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Protocol, runtime_checkable

from reflexion.errors import TimedOut
from reflexion.limits import Meter, Pace
from reflexion.run import Passage
from reflexion.search.words import shorten

RESULTS = 5
TIMEOUT_SECONDS = 20.0


@runtime_checkable
class Backend(Protocol):
    """Anything that finds passages. Raise on failure, and return [] only when nothing matches."""

    name: str

    async def search(self, query: str) -> list[Passage]: ...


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
        return await meter.retrying(lambda: self.search(fitted))

    def can_read(self, address: str) -> bool:
        return False

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        """The whole page, in as many parts as it comes."""
        raise NotImplementedError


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
