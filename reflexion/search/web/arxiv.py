"""arXiv's Atom API. A result is an abstract, and its whole page is the paper's PDF."""

import asyncio
import re
from xml.etree import ElementTree

import httpx

from reflexion.aio import on_io_loop
from reflexion.errors import ServiceError
from reflexion.limits import Meter, Pace
from reflexion.run import Passage
from reflexion.search.addresses import Domains, host_of
from reflexion.search.backend import Service
from reflexion.search.text import one_line
from reflexion.search.web.fetch import Fetcher
from reflexion.search.web.http import GetEndpoint
from reflexion.search.words import keywords

DEFAULT_URL = "https://export.arxiv.org"
# arXiv's terms of use: one request every three seconds, and one at a time.
REQUESTS_A_MINUTE = 20
MOST_WORDS = 12

_ATOM = "{http://www.w3.org/2005/Atom}"
_TOTAL = "{http://a9.com/-/spec/opensearch/1.1/}totalResults"
_FIELD_QUERY = re.compile(r"\(*(ti|au|abs|cat|all):\S")
_IDENTIFIER = re.compile(r"(?:arxiv:)?(\d{4}\.\d{4,5}(?:v\d+)?)", re.IGNORECASE)


class Arxiv(Service):
    name = "arXiv"
    query_limit = 300

    def __init__(self, url: str | None, domains: Domains, results: int) -> None:
        site = (url or DEFAULT_URL).removesuffix("/query").removesuffix("/api")
        self._endpoint = GetEndpoint(self.name, f"{site}/api/query")
        self._fetcher = Fetcher(domains)
        self._results = results
        self._pace = Pace(REQUESTS_A_MINUTE)
        self._turn = asyncio.Lock()

    async def search(self, query: str) -> list[Passage]:
        if not (wanted := _parameters(query)):
            return []
        response = await on_io_loop(self._get({**wanted, "max_results": self._results}))
        # A bad query comes back as a feed, with status 200 or 400, whose one entry is the error.
        if response.is_server_error or "/api/errors" not in response.text:
            self._endpoint.check(response)
        with self._endpoint.parsing():
            feed = ElementTree.fromstring(response.content)
            if feed.tag != f"{_ATOM}feed":
                raise self._endpoint.garbled()
            found = [_passage(entry) for entry in feed.iter(f"{_ATOM}entry")]
            if not found and int(feed.findtext(_TOTAL) or 0):
                message = "arXiv counted results but sent none. Try again later."
                raise ServiceError(message, retryable=True)
        return found

    async def _get(self, parameters: dict[str, str | int]) -> httpx.Response:
        async with self._turn:
            await self._pace.wait()
            return await self._endpoint.get(parameters)

    def can_read(self, address: str) -> bool:
        return host_of(address) == "arxiv.org" and "/abs/" in address

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        return await self._fetcher.read(address.replace("/abs/", "/pdf/", 1), meter)


def _parameters(query: str) -> dict[str, str]:
    if identifier := _IDENTIFIER.fullmatch(query):
        return {"id_list": identifier[1]}
    if _FIELD_QUERY.match(query):
        return {"search_query": query}
    # Any word may match, and relevance decides: few abstracts hold every word of a question.
    words = re.findall(r"\w+", " ".join(keywords(query)).lower())[:MOST_WORDS]
    any_word = " OR ".join(f"all:{word}" for word in words)
    return {"search_query": any_word, "sortBy": "relevance"} if words else {}


def _passage(entry: ElementTree.Element) -> Passage:
    def field(name: str) -> str:
        return " ".join((entry.findtext(_ATOM + name) or "").split())

    if "/api/errors" in field("id"):
        said = one_line(field("summary"), 200).rstrip(".")
        raise ServiceError(f"arXiv refused the search: {said}. Reword the query.")
    source = field("id").replace("http://arxiv.org/", "https://arxiv.org/")
    return Passage(
        title=field("title"), source=source, date=field("published"), text=field("summary")
    )
