"""A SearXNG instance, through its JSON format."""

import re

import httpx

from reflexion.errors import ServiceError, SetupError
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search.addresses import Domains, is_web
from reflexion.search.backend import Service
from reflexion.search.text import one_line
from reflexion.search.web.fetch import Fetcher
from reflexion.search.web.http import GetEndpoint

# A word that starts with one of these picks an engine, a language or a time-out, or redirects.
_COMMAND = re.compile(r"(?<!\S)[!:<]+")


class SearXNG(Service):
    name = "SearXNG"
    query_limit = 400

    def __init__(self, url: str | None, domains: Domains, results: int) -> None:
        if not url:
            raise SetupError(
                "SearXNG needs the address of an instance. "
                "Set SEARXNG_BASE_URL, for example to http://localhost:8080."
            )
        site = url.removesuffix("/search")
        self._endpoint = GetEndpoint(self.name, f"{site}/search")
        self._fetcher = Fetcher(domains)
        self._domains = domains
        self._results = results

    async def search(self, query: str) -> list[Passage]:
        response = await self._endpoint.get({"q": _COMMAND.sub("", query), "format": "json"})
        if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise ServiceError(
                f"SearXNG refused the search (HTTP {response.status_code}). Add json to "
                "search.formats in its settings.yml, or set SEARXNG_BASE_URL to another instance.",
                fatal=True,
            )
        with self._endpoint.parsing():
            reply = self._endpoint.check(response).json()
            found = [
                Passage(
                    title=result.get("title") or "",
                    source=result.get("url") or "",
                    date=result.get("publishedDate"),
                    text=result.get("content") or result.get("title") or "",
                )
                for result in reply["results"]
            ]
            if not found and (silent := reply.get("unresponsive_engines")):
                engines = one_line(", ".join(": ".join(map(str, pair)) for pair in silent), 200)
                raise ServiceError(
                    f"SearXNG's engines did not answer ({engines}). Try again later."
                )
        # It sends a whole page of results, so barred ones need not use up the places.
        return [passage for passage in found if self._domains.permit(passage.source)][
            : self._results
        ]

    def can_read(self, address: str) -> bool:
        return is_web(address)

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        return await self._fetcher.read(address, meter)
