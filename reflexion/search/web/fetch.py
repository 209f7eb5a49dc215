"""Fetches a page that a search found, and only ever from a public address."""

import ipaddress
import socket
import zlib
from typing import NamedTuple

import httpx

from reflexion.aio import in_thread, on_io_loop
from reflexion.errors import ServiceError, SetupError
from reflexion.files import MEGABYTE, decode
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search.addresses import Domains
from reflexion.search.backend import in_time
from reflexion.search.documents.parts import Document, is_bibliography, plain_parts
from reflexion.search.web.http import USER_AGENT, tls_context

MAX_PAGE_BYTES = 10 * MEGABYTE
MAX_REDIRECTS = 5
PAGE_SECONDS = 20.0

_HTML = ("text/html", "application/xhtml+xml")
_READABLE = (*_HTML, "application/pdf", "text/plain", "text/markdown")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


def is_public(address: str) -> bool:
    """False for private, loopback, link-local and reserved addresses, also when inside IPv6."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if inner := inner or ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(inner))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class _Download(NamedTuple):
    body: bytes
    kind: str
    charset: str | None


class Fetcher:
    def __init__(self, domains: Domains) -> None:
        self._domains = domains
        # A bare transport has no proxy, cookies or redirects to get round the guard. Connections
        # are not kept, since one is made to an address but verified for a single name.
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        self._transport = httpx.AsyncHTTPTransport(verify=tls_context(), limits=limits)

    async def read(self, address: str, meter: Meter) -> list[Passage]:
        try:
            async with meter.until_deadline(), in_time("The page", PAGE_SECONDS):
                download = await on_io_loop(self._follow(httpx.URL(address)))
                return await in_thread(_passages, download)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
            raise ServiceError(f"The request failed ({type(error).__name__}).") from error

    async def _follow(self, url: httpx.URL) -> _Download:
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._open(url)
            try:
                if not response.has_redirect_location:
                    return await _download(response)
                url = url.join(response.headers["Location"])
            finally:
                await response.aclose()
        raise ServiceError(f"It redirects more than {MAX_REDIRECTS} times.")

    async def _open(self, url: httpx.URL) -> httpx.Response:
        if url.scheme not in ("http", "https") or (url.port or 0) >= 2**16:
            raise ServiceError("It leads to an address that is not a web page.")
        host = url.raw_host.decode()
        if not self._domains.permit(str(url)):
            raise ServiceError(f"It leads to {host}, which --allow-domain or --block-domain bars.")
        addresses = await in_thread(resolve, host)
        if not all(map(is_public, addresses)):
            raise ServiceError(f"It leads to {host}, which is not a public address.")
        for address in addresses[:-1]:
            try:
                return await self._request(url, address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await self._request(url, addresses[-1])

    async def _request(self, url: httpx.URL, address: str) -> httpx.Response:
        """Connect to the very address that was checked: a second look-up could give another."""
        request = httpx.Request(
            "GET",
            url.copy_with(host=address, username="", password=""),
            headers={
                "Host": url.netloc.decode(),
                "User-Agent": USER_AGENT,
                "Accept": ", ".join(_READABLE),
                "Accept-Encoding": "gzip",
            },
            extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": 5.0}},
        )
        return await self._transport.handle_async_request(request)


async def _download(response: httpx.Response) -> _Download:
    if response.status_code != httpx.codes.OK:
        raise ServiceError(f"It answered HTTP {response.status_code}.")
    kind = response.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if kind not in _READABLE or packing not in ("identity", "gzip"):
        raise ServiceError("It is not HTML, PDF or text.")
    too_large = ServiceError(f"It is over the limit of {MAX_PAGE_BYTES // MEGABYTE} MB.")
    if int(response.headers.get("Content-Length", 0)) > MAX_PAGE_BYTES:
        raise too_large
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        if len(received) > MAX_PAGE_BYTES:
            raise too_large
    body = bytes(received)
    if packing == "gzip":
        # Unpacked here, with a bound, because a small reply can hold gigabytes.
        body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_PAGE_BYTES + 1)
        if len(body) > MAX_PAGE_BYTES:
            raise too_large
    return _Download(body, kind, response.charset_encoding)


def _passages(download: _Download) -> list[Passage]:
    try:
        parts = list(_document(download).parts)
    except Exception as error:  # Parsers of damaged files raise errors of every kind.
        reason = str(error).partition(". ")[0] if isinstance(error, SetupError) else "It is damaged"
        raise ServiceError(f"{reason}.") from error
    answers = [part for part in parts if not is_bibliography(part)]
    return [Passage(page=part.page, section=part.section, text=part.text) for part in answers]


def _document(download: _Download) -> Document:
    if download.kind == "application/pdf":
        from reflexion.search.documents.pdf import read_pdf

        return read_pdf(download.body, "It", ocr=False)
    if download.kind in _HTML:
        from reflexion.search.documents.markup import read_html

        return read_html(download.body, download.charset)
    return Document(plain_parts([(None, decode(download.body, download.charset))]))
