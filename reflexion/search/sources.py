"""All of a run's backends behind one search."""

import asyncio
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from reflexion.aio import in_thread
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.run import Passage, Usage
from reflexion.search.addresses import Domains, canonical, host_of, is_web, page_key
from reflexion.search.backend import Service
from reflexion.search.custom import CustomService
from reflexion.search.ranking import best_parts, fuse
from reflexion.search.text import WHOLE_CHARACTERS, clean, iso_date, one_line

PARTS_OF_A_RESULT = 3
PARTS_OF_A_PAGE = 4
PAGES_REMEMBERED = 20_000


class _Page(NamedTuple):
    source: str
    address: str
    """As the backend gave it: a server may not answer to the canonical form."""
    reader: Service | None


class Sources:
    """Safe to share between runs, threads and event loops. Made by `open_sources`."""

    def __init__(self, services: Sequence[Service], domains: Domains, warnings: list[str]) -> None:
        self.warnings = warnings
        self.names = [service.name for service in services]
        self.search_cost = sum((service.search_cost for service in services), 0.0)
        self.read_cost = max(service.read_cost for service in services)
        self.local = all(service.local for service in services)
        self._services = services
        self._domains = domains
        self._pages: OrderedDict[str, _Page] = OrderedDict()
        self._pages_lock = threading.Lock()

    async def search(self, query: str, meter: Meter) -> list[Passage]:
        """Passages from every backend, best first. Raises ServiceError if none could answer."""
        query = " ".join(clean(query).split())
        if not query:
            return []
        tasks = [asyncio.ensure_future(self._ask(one, query, meter)) for one in self._services]
        try:
            outcomes = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        failures = [outcome for outcome in outcomes if isinstance(outcome, ServiceError)]
        if len(outcomes) == len(failures) == 1:
            raise failures[0]
        if len(outcomes) == len(failures):
            retryable = any(failure.retryable for failure in failures)
            raise ServiceError(" ".join(map(str, failures)), retryable=retryable)
        for failure in failures:
            meter.warn(f"A search went on without one of its sources. {failure}")
        meter.add(Usage(searches=1))
        return fuse([outcome for outcome in outcomes if isinstance(outcome, list)])

    def permits(self, passage: Passage) -> bool:
        return not is_web(passage.source) or self._domains.permit(passage.source)

    def can_read(self, passage: Passage) -> bool:
        return self._page(passage.source).reader is not None

    async def read_page(self, passage: Passage, query: str, meter: Meter) -> list[Passage]:
        """The best few passages of the page that `passage` came from, or [] with a warning."""
        page = self._page(passage.source)
        try:
            if page.reader is None:
                raise ServiceError("Its backend does not read pages.")
            parts = await page.reader.read(page.address, meter)
            origin = passage.model_dump(include={"title", "source", "date"})
            whole = [part.model_copy(update={**origin, "text": clean(part.text)}) for part in parts]
            if not (best := await in_thread(best_parts, whole, query, PARTS_OF_A_PAGE)):
                raise ServiceError("It has no readable text.")
        except ServiceError as error:
            meter.warn(f"{passage.source} could not be read in full. {error}")
            return []
        meter.add(Usage(cost_usd=page.reader.read_cost))
        return best

    async def _ask(
        self, service: Service, query: str, meter: Meter
    ) -> list[Passage] | ServiceError:
        try:
            results = await service.find(query, meter)
        except ServiceError as error:
            if error.fatal:
                raise
            return error
        meter.add(Usage(cost_usd=service.search_cost))
        # The best part of every result comes first, so that one long page cannot bury the rest.
        leading: list[Passage] = []
        further: list[Passage] = []
        for result in results:
            if passage := self._admit(result, service):
                parts = [passage]
                if len(passage.text) > WHOLE_CHARACTERS:
                    parts = await in_thread(best_parts, parts, query, PARTS_OF_A_RESULT)
                leading += parts[:1]
                further += parts[1:]
        return leading + further

    def _admit(self, result: Passage, service: Service) -> Passage | None:
        """The result made safe to show, unless it is empty or from a domain that is ruled out."""
        address, text = clean(result.source).replace("\n", ""), clean(result.text)
        is_file = service.local and not is_web(address)
        if not text or not (is_file or self._domains.permit(address)):
            return None
        source = self._remember(address, service) if is_web(address) else address or service.name
        return Passage(
            title=one_line(result.title) or (host_of(source) if is_web(source) else source),
            source=source,
            page=result.page,
            section=one_line(result.section) or None,
            date=iso_date(result.date),
            text=text,
        )

    def _remember(self, address: str, service: Service) -> str:
        """Note who can read this page, and return the one source that it goes by."""
        key = page_key(address)
        with self._pages_lock:
            page = self._pages.pop(key, None) or _Page(canonical(address), address, None)
            if page.reader is None and service.can_read(address):
                page = _Page(page.source, address, service)
            self._pages[key] = page
            if len(self._pages) > PAGES_REMEMBERED:
                self._pages.popitem(last=False)
        return page.source

    def _page(self, source: str) -> _Page:
        with self._pages_lock:
            known = self._pages.get(page_key(source))
        if known:
            return known
        # A resumed run holds passages from another process. They may be a user's backend's.
        ours = not any(isinstance(service, CustomService) for service in self._services)
        if ours and is_web(source) and self._domains.permit(source):
            readers = (service for service in self._services if service.can_read(source))
            return _Page(source, source, next(readers, None))
        return _Page(source, source, None)
