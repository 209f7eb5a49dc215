"""The direct fetch. Every name resolves to 127.0.0.1, and every port is a server started here."""

import gzip

import pytest

from reflexion.aio import run_sync
from reflexion.limits import Meter
from reflexion.search.web import fetch
from tests.loopback import HANG, Loopback, Reply
from tests.search.helpers import filler, find, in_turn, opened, pdf, placed

ARTICLE = (
    f"<nav>Kiln shop</nav><article><p>{filler(60)}</p><p>The kiln reaches 1300 C.</p></article>"
)


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    names = []
    monkeypatch.setattr(fetch, "resolve", lambda host: names.append(host) or ["127.0.0.1"])
    return names


@pytest.fixture
def public(monkeypatch):
    monkeypatch.setattr(fetch, "is_public", lambda address: True)


def named(server, host="site.example"):
    return server.url.replace("127.0.0.1", host)


def redirect(location):
    return Reply("", 302, {"Location": location})


def read(address, **options):
    """The passages and warnings from reading a page that SearXNG found."""
    results = {"results": [{"url": address, "title": "Kilns", "content": "A snippet."}]}
    with Loopback(in_turn(results)) as searxng:
        sources, meter = opened("searxng", server=searxng, **options), Meter()
        (found,) = find(sources)
    return run_sync(sources.read_page(found, "kiln", meter)), " ".join(meter.warnings)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(ARTICLE),
        Reply(gzip.compress(ARTICLE.encode()), headers={"Content-Encoding": "gzip"}),
        Reply(
            pdf(placed(["The kiln reaches 1300 C."])), headers={"Content-Type": "application/pdf"}
        ),
        Reply("The kiln reaches 1300 C.", headers={"Content-Type": "text/plain"}),
    ],
)
def test_a_page_gives_its_best_passages_under_the_results_own_source(reply, public):
    with Loopback(in_turn(redirect("/moved"), reply)) as site:
        (best,), warning = read(f"{named(site)}/kilns/")
    assert best.text.endswith("The kiln reaches 1300 C.") and not warning
    assert (best.title, best.source) == ("Kilns", f"{named(site)}/kilns")
    assert [request.path for request in site.requests] == ["/kilns/", "/moved"]


def test_the_connection_goes_to_the_checked_address_with_no_second_look_up(public, lookups):
    with Loopback(in_turn(ARTICLE)) as site:
        passages, _ = read(named(site))
    # site.example is in no DNS, so the page can only have come from the address that was checked.
    assert passages and lookups == ["site.example"]
    assert site.requests[0].headers["host"] == named(site).removeprefix("http://")


@pytest.mark.parametrize("host", ["127.0.0.1", "site.example"])
def test_a_private_address_gets_no_request(host):
    with Loopback(in_turn(ARTICLE)) as site:
        passages, warning = read(named(site, host))
    assert (passages, site.requests) == ([], []) and "not a public address" in warning


def test_every_hop_is_checked_even_on_the_same_name(monkeypatch):
    verdicts = iter([True, False])
    monkeypatch.setattr(fetch, "is_public", lambda address: next(verdicts))
    with Loopback(in_turn(ARTICLE)) as inner, Loopback(in_turn(redirect(named(inner)))) as site:
        passages, warning = read(named(site))
    assert (passages, len(site.requests), inner.requests) == ([], 1, [])
    assert "not a public address" in warning


def test_a_redirect_cannot_leave_the_allowed_domains(public):
    with Loopback(in_turn(ARTICLE)) as other:
        with Loopback(in_turn(redirect(named(other, "other.example")))) as site:
            passages, warning = read(named(site), allow_domains=["site.example"])
        assert (passages, other.requests) == ([], []) and "other.example" in warning


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (redirect("/again"), "redirects more than 5 times"),
        (redirect("ftp://site.example/a"), "not a web page"),
        (Reply("a" * 20_000), "over the limit"),
        (
            Reply(gzip.compress(bytes(20_000)), headers={"Content-Encoding": "gzip"}),
            "over the limit",
        ),
        (Reply(b"GIF89a", headers={"Content-Type": "image/gif"}), "not HTML, PDF or text"),
        (Reply(b"junk", headers={"Content-Type": "application/pdf"}), "damaged"),
        (Reply("<script>app()</script>"), "no readable text"),
        (Reply("Kiln not found", 404), "HTTP 404"),
        (HANG, "timed out"),
    ],
)
def test_a_page_past_a_limit_gives_a_warning_and_nothing_else(reply, reason, public, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_PAGE_BYTES", 10_000)
    if reply is HANG:
        monkeypatch.setattr(fetch, "PAGE_SECONDS", 0.05)
    with Loopback(in_turn(reply)) as site:
        passages, warning = read(named(site))
    assert passages == [] and reason in warning


def test_addresses_are_classified():
    private = ["10.1.2.3", "172.16.0.1", "192.168.1.1", "127.0.0.1", "169.254.1.1", "100.64.0.1"]
    private += ["0.0.0.0", "224.0.0.1", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"]
    private += ["::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]
    public = ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"]
    assert list(filter(fetch.is_public, private + public)) == public
