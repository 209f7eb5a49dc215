"""What the web backends share: pooled connections, and one way to word a failed request."""

import contextlib
import functools
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from importlib import import_module, metadata
from typing import Any

import httpx

from reflexion.aio import on_io_loop
from reflexion.errors import ServiceError, SetupError
from reflexion.limits import retry_after
from reflexion.search.addresses import host_of
from reflexion.search.backend import in_time
from reflexion.search.text import one_line

USER_AGENT = (
    f"Reflexion/{metadata.version('reflexion-research')} (research agent) httpx/{httpx.__version__}"
)


@functools.cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def new_client(**options: Any) -> httpx.AsyncClient:
    """A client for use on the I/O loop. It has no time-outs of its own: see `in_time`."""
    # httpx would otherwise load this during the first search, and stall every run on the loop.
    with contextlib.suppress(ImportError):
        import_module("anyio._backends._asyncio")
    defaults = {"limits": httpx.Limits(max_connections=None, max_keepalive_connections=16)}
    try:
        client = httpx.AsyncClient(verify=tls_context(), timeout=None, **{**defaults, **options})
    except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
        raise SetupError(
            f"Web requests cannot be set up ({type(error).__name__}). "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from error
    client.headers["User-Agent"] = USER_AGENT
    return client


@functools.cache
def _shared_client() -> httpx.AsyncClient:
    return new_client(follow_redirects=True, max_redirects=5)


class Endpoint:
    """A service's address, and the errors that name it and its setting."""

    def __init__(self, name: str, url: str) -> None:
        self.name = name
        self.url = url
        self.setting = f"{name.upper()}_BASE_URL"

    @contextlib.asynccontextmanager
    async def reaching(self) -> AsyncIterator[None]:
        """Time the enclosed request, and report a failure to connect."""
        try:
            async with in_time(self.name):
                yield
        except (httpx.RequestError, httpx.InvalidURL, OSError) as error:
            raise ServiceError(
                f"{self.name} could not be reached at {host_of(self.url)} "
                f"({type(error).__name__}). Check the network and {self.setting}.",
                retryable=True,
            ) from error

    @contextlib.contextmanager
    def parsing(self) -> Iterator[None]:
        """Report a reply of the wrong shape, such as a proxy's login page."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, SyntaxError) as error:
            raise self.garbled() from error

    def garbled(self) -> ServiceError:
        return ServiceError(
            f"{self.name} sent a reply that is not a search result. Check {self.setting}."
        )

    def refusal(self, status: int, headers: Mapping[str, str], detail: str = "") -> ServiceError:
        passing = status in (408, 429, 434) or status >= 500
        said = f": {one_line(detail, 200).rstrip('.')}" if detail else ""
        advice = "Try again later." if passing else f"Check the query and {self.setting}."
        return ServiceError(
            f"{self.name} answered HTTP {status}{said}. {advice}",
            retryable=passing,
            retry_after=retry_after(headers.get("retry-after")),
        )


class GetEndpoint(Endpoint):
    """A service that is asked with plain GET requests."""

    def __init__(self, name: str, url: str) -> None:
        super().__init__(name, url)
        self._client = _shared_client()

    async def get(self, parameters: Mapping[str, str | int]) -> httpx.Response:
        async with self.reaching():
            return await on_io_loop(self._client.get(self.url, params=parameters))

    def check(self, response: httpx.Response) -> httpx.Response:
        if response.status_code != httpx.codes.OK:
            raise self.refusal(response.status_code, response.headers)
        return response
