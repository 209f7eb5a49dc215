"""Tavily's search and extract, with a key or on the keyless tier."""

import functools
import time
from collections.abc import Coroutine
from typing import Any

import httpx
from tavily import AsyncTavilyClient
from tavily.errors import TimeoutError as SdkTimeout

from reflexion.aio import on_io_loop
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search.addresses import Domains, is_web
from reflexion.search.backend import TIMEOUT_SECONDS, Service
from reflexion.search.text import one_line
from reflexion.search.web.http import Endpoint, new_client

DEFAULT_URL = "https://api.tavily.com"
CREDIT_USD = 0.008
MOST_RESULTS = 20
SHORTEST_QUERY = 2
PAUSE_AFTER_REFUSAL_SECONDS = 3600.0
TAKEOVER_NOTICE = (
    "Tavily's keyless tier refused a search, so Wikipedia is searched instead. "
    "Set TAVILY_API_KEY to search the whole web."
)


async def _raise_with_response(response: httpx.Response) -> None:
    # The SDK's own exceptions keep neither the status nor Retry-After.
    if response.status_code != httpx.codes.OK:
        await response.aread()
        raise httpx.HTTPStatusError("Tavily refused", request=response.request, response=response)


@functools.lru_cache(maxsize=16)
def _client(url: str, key: str) -> AsyncTavilyClient:
    # Given a client of ours, the SDK no longer asks for the keyless tier by itself.
    keyless = {"X-Tavily-Access-Mode": "keyless", "X-Client-Source": "tavily-python-keyless"}
    http = new_client(
        headers={} if key else keyless, event_hooks={"response": [_raise_with_response]}
    )
    return AsyncTavilyClient(api_key=key, api_base_url=url, client=http)


def _error_of(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
        error = body.get("error") or body["detail"]
    except (ValueError, KeyError, AttributeError):
        return {}
    return error if isinstance(error, dict) else {"error": error}


class Tavily(Service):
    name = "Tavily"
    query_limit = 400
    search_cost = CREDIT_USD
    # Extract is billed at one credit for every five pages.
    read_cost = CREDIT_USD / 5

    def __init__(self, url: str | None, key: str, domains: Domains, results: int) -> None:
        self._endpoint = Endpoint(self.name, url or DEFAULT_URL)
        self._client = _client(self._endpoint.url, key)
        self._key = key
        self._options = {
            "search_depth": "basic",
            "max_results": min(results, MOST_RESULTS),
            "include_domains": domains.allow or None,
            "exclude_domains": domains.block or None,
        }

    async def search(self, query: str) -> list[Passage]:
        query = query if len(query) >= SHORTEST_QUERY else f'"{query}"'
        reply = await self._send(self._client.search(query, **self._options))
        with self._endpoint.parsing():
            # The SDK adds an empty `results` to any JSON object, an error included.
            if not reply["results"] and (reply.get("error") or reply.get("detail")):
                raise self._endpoint.garbled()
            return [
                Passage(
                    title=result.get("title") or "",
                    source=result.get("url") or "",
                    date=result.get("published_date"),
                    text=result.get("content") or result.get("raw_content") or "",
                )
                for result in reply["results"]
            ]

    def can_read(self, address: str) -> bool:
        return is_web(address)

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        def extract() -> Coroutine[Any, Any, Any]:
            options = {"extract_depth": "basic", "format": "text", "timeout": TIMEOUT_SECONDS}
            return self._send(self._client.extract([address], **options))

        reply = await meter.retrying(extract)
        with self._endpoint.parsing():
            for failed in reply["failed_results"]:
                raise ServiceError(f"Tavily says: {self._quoted(failed.get('error'))}.")
            return [Passage(text=page.get("raw_content") or "") for page in reply["results"]]

    async def _send(self, request: Coroutine[Any, Any, Any]) -> Any:
        try:
            async with self._endpoint.reaching():
                with self._endpoint.parsing():
                    try:
                        return await on_io_loop(request)
                    except SdkTimeout:
                        raise TimeoutError from None
        except httpx.HTTPStatusError as error:
            raise self._refusal(error.response) from None

    def _quoted(self, detail: object) -> str:
        text = str(detail or "")
        return one_line(text.replace(self._key, "***") if self._key else text, 200).rstrip(".")

    def _refusal(self, response: httpx.Response) -> ServiceError:
        status = response.status_code
        if status in (401, 403):
            return ServiceError(
                f"Tavily rejected the API key (HTTP {status}). Set TAVILY_API_KEY to a valid key, "
                "or unset it to use the keyless tier.",
                fatal=True,
            )
        if status in (432, 433):
            return ServiceError(
                f"The quota of the key in TAVILY_API_KEY is spent (HTTP {status}). "
                "Raise the limit of your Tavily plan, or use --search wikipedia.",
                fatal=True,
            )
        detail = self._quoted(_error_of(response).get("error"))
        return self._endpoint.refusal(status, response.headers, detail)


class _KeylessRefused(ServiceError):
    """The keyless tier will not serve us for now."""


class KeylessTavily(Tavily):
    """Tavily without a key. While it refuses, `fallback` answers in its place."""

    search_cost = 0.0
    read_cost = 0.0

    def __init__(self, url: str | None, domains: Domains, results: int, fallback: Service) -> None:
        super().__init__(url, "", domains, results)
        self._fallback = fallback
        self._refused_until = 0.0

    async def find(self, query: str, meter: Meter) -> list[Passage]:
        if not self._refused():
            try:
                return await super().find(query, meter)
            except _KeylessRefused as refusal:
                pause = refusal.retry_after or PAUSE_AFTER_REFUSAL_SECONDS
                self._refused_until = time.monotonic() + pause
        meter.warn(TAKEOVER_NOTICE)
        return await self._fallback.find(query, meter)

    def can_read(self, address: str) -> bool:
        return self._fallback.can_read(address) if self._refused() else is_web(address)

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        if self._refused() and self._fallback.can_read(address):
            return await self._fallback.read(address, meter)
        return await super().read(address, meter)

    def _refused(self) -> bool:
        return time.monotonic() < self._refused_until

    def _refusal(self, response: httpx.Response) -> ServiceError:
        message = "Tavily's keyless tier refused the request. Set TAVILY_API_KEY."
        usual, error = super()._refusal(response), _error_of(response)
        if "code" in error:
            wait = error.get("retry_after_seconds")
            return _KeylessRefused(message, retry_after=wait if isinstance(wait, int) else None)
        if usual.fatal or response.status_code == httpx.codes.TOO_MANY_REQUESTS:
            return _KeylessRefused(
                message, retryable=usual.retryable, retry_after=usual.retry_after
            )
        return usual
