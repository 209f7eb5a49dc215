"""Wikipedia, or any MediaWiki with the TextExtracts extension. It needs no key."""

import asyncio
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from reflexion.aio import on_io_loop
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search.addresses import host_of
from reflexion.search.backend import Service
from reflexion.search.text import one_line
from reflexion.search.web.http import GetEndpoint
from reflexion.search.words import keywords

DEFAULT_URL = "https://en.wikipedia.org"
MOST_EXTRACTS = 20
REQUESTS_AT_ONCE = 3
_PASSING_ERRORS = ("ratelimited", "maxlag", "readonly", "cirrussearch-too-busy", "internal_api")


class Wikipedia(Service):
    name = "Wikipedia"
    query_limit = 300

    def __init__(self, url: str | None, results: int) -> None:
        url = url or DEFAULT_URL
        self._site = url.removesuffix("/api.php").removesuffix("/w")
        self._endpoint = GetEndpoint(self.name, url if url.endswith(".php") else f"{url}/w/api.php")
        self._results = min(results, MOST_EXTRACTS)
        self._hosts = {host_of(url)}
        self._turns = asyncio.Semaphore(REQUESTS_AT_ONCE)

    async def search(self, query: str) -> list[Passage]:
        found = await self._search(query)
        # Wikipedia wants every word on the page, which a whole question seldom achieves.
        words = keywords(query)
        if not found and len(words) > 2:
            any_word = " OR ".join(words)
            while len(any_word) > self.query_limit and " OR " in any_word:
                any_word = any_word.rpartition(" OR ")[0]
            found = await self._search(any_word)
        return found

    async def _search(self, query: str) -> list[Passage]:
        with self._endpoint.parsing():
            pages = await self._pages(
                generator="search",
                gsrsearch=query,
                gsrlimit=self._results,
                prop="extracts|info",
                inprop="url",
                exintro=1,
                exlimit="max",
            )
            found = [
                Passage(
                    title=page["title"],
                    source=page.get("fullurl") or f"{self._site}/wiki/{quote(page['title'])}",
                    text=page.get("extract") or "",
                )
                for page in sorted(pages, key=lambda page: page.get("index", 0))
            ]
        self._hosts.update(host_of(passage.source) for passage in found)
        return found

    def can_read(self, address: str) -> bool:
        return host_of(address) in self._hosts and "/wiki/" in urlsplit(address).path

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        title = unquote(urlsplit(address).path.partition("/wiki/")[2]).replace("_", " ")
        with self._endpoint.parsing():
            pages = await meter.retrying(
                lambda: self._pages(titles=title, prop="extracts", redirects=1)
            )
            return [Passage(text=page.get("extract") or "") for page in pages]

    async def _pages(self, **parameters: str | int) -> list[dict[str, Any]]:
        async def in_turn() -> Any:
            common: dict[str, str | int] = {"action": "query", "format": "json", "explaintext": 1}
            async with self._turns:
                return self._endpoint.check(await self._endpoint.get(common | parameters)).json()

        reply = await on_io_loop(in_turn())
        # MediaWiki reports its errors with status 200.
        if error := reply.get("error"):
            said = one_line(error.get("info") or error["code"], 200).rstrip(".")
            raise ServiceError(
                f"Wikipedia refused the search: {said}. Try again later, or reword the query.",
                retryable=error["code"].startswith(_PASSING_ERRORS),
            )
        if reply and reply.keys().isdisjoint(("query", "batchcomplete")):
            raise self._endpoint.garbled()
        pages = reply.get("query", {}).get("pages", {})
        return list(pages.values() if isinstance(pages, dict) else pages)
