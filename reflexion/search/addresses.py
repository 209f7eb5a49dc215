"""Web addresses: one spelling for each page, and the domains that a user allows or blocks."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit, urlunsplit

from reflexion.errors import SetupError

_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|gclsrc|[gw]braid|fbclid|msclkid|yclid|twclid|igshid|srsltid|mc_[ce]id"
    r"|_ga|_gl|_hsenc|_hsmi|mkt_tok|ref_src|ref_url|gad_source)(=|$)",
    re.IGNORECASE,
)
_WITHOUT_SCHEME = re.compile(r"(//|www\.|(?:[\w-]+\.)+[a-z]{2,}/)", re.IGNORECASE)
_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_web(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def host_of(address: str) -> str:
    """The host in lower-case ASCII, or "" where the address has none that is valid."""
    # A browser reads a backslash as a slash, so the host is what comes before one.
    address = address.replace("\\", "/")
    try:
        host = urlsplit(address if "//" in address[:8] else f"//{address}").hostname or ""
        return host.rstrip(".").encode("idna").decode()
    except ValueError:
        return ""


def canonical(address: str) -> str:
    """A web address without tracking parameters, fragment, password or trailing slash."""
    if not is_web(address) or not (host := host_of(address)):
        return address
    try:
        parts = urlsplit(address.replace("\\", "/"))
        port = parts.port
    except ValueError:
        return address
    host = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        host += f":{port}"
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _TRACKING.match(pair))
    # Single-page sites keep the page's own path in the fragment.
    route = parts.fragment if parts.fragment.startswith(("/", "!/")) else ""
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/"), query, route))


def page_key(address: str) -> str:
    """Equal for addresses that very likely show one page. It need not work as a link."""
    if not is_web(address):
        return address
    place, _, query = canonical(address).partition("://")[2].partition("?")
    return unquote(place.removeprefix("www.")) + "?" + "&".join(sorted(query.split("&")))


class Domains:
    """A domain covers its subdomains, and blocking wins over allowing."""

    def __init__(self, allow: Iterable[str] = (), block: Iterable[str] = ()) -> None:
        self.allow = _hosts(allow, "--allow-domain")
        self.block = _hosts(block, "--block-domain")

    def permit(self, source: str) -> bool:
        """Names of files pass. A result that names no source cannot be shown to be allowed."""
        if not (self.allow or self.block):
            return True
        if source and not is_web(source) and not _WITHOUT_SCHEME.match(source):
            return True
        host = host_of(source)
        return not _within(host, self.block) and (not self.allow or _within(host, self.allow))


def _within(host: str, domains: list[str]) -> bool:
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def _hosts(entries: Iterable[str], flag: str) -> list[str]:
    hosts = []
    for entry in [entries] if isinstance(entries, str) else entries:
        for name in entry.split(","):
            host = host_of(name.strip().removeprefix("*").removeprefix("."))
            if not re.fullmatch(r"[\w.:-]+", host):
                raise SetupError(f'{flag} "{entry}" is not a domain. Give one such as example.org.')
            hosts.append(host)
    return hosts
