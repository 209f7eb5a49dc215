import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflexion.aio import run_sync
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.search import backend
from tests.loopback import DROP, HANG, Loopback, Reply
from tests.search.helpers import Fixed, filler, find, in_turn, opened, page

KEY = "tvly-not-a-real-key"
ADDRESS = "https://a.example/bridge/"
FOUND = {
    "results": [
        {"title": "Bridge", "url": ADDRESS, "content": "It fell.", "published_date": "2026-01-02"}
    ]
}
WIKI = {
    "query": {
        "pages": {"1": {"title": "B", "fullurl": "https://w.example/wiki/B", "extract": "Wind."}}
    }
}

pytestmark = pytest.mark.usefixtures("no_backoff")


def refusal(status, text="no", **headers):
    return Reply({"detail": {"error": text}}, status, headers)


def test_a_search_asks_for_five_basic_results_and_costs_a_credit():
    with Loopback(in_turn(FOUND)) as server:
        sources, meter = opened(server=server, key=KEY, allow_domains=["a.example"]), Meter()
        (found,) = find(sources, "why it fell", meter)
    (request,) = server.requests
    assert (request.path, request.headers["authorization"]) == ("/search", f"Bearer {KEY}")
    assert request.json == {
        "query": "why it fell",
        "search_depth": "basic",
        "max_results": 5,
        "include_domains": ["a.example"],
    }
    assert (found.source, found.date) == ("https://a.example/bridge", "2026-01-02")
    assert (meter.used.searches, meter.used.cost_usd, sources.search_cost) == (1, 0.008, 0.008)
    assert (sources.warnings, sources.local) == ([], False)


def test_a_long_query_is_shortened_around_its_question():
    with Loopback(in_turn({"results": []})) as server:
        question = f"I am writing about Tacoma Narrows. {filler(20)} Why did that bridge fail?"
        assert find(opened(server=server, key=KEY), question) == []
    sent = server.requests[0].json["query"]
    assert len(sent) <= 400 and "Why did that bridge fail?" in sent and "Tacoma Narrows" in sent


@pytest.mark.parametrize("key", [KEY, None])
@pytest.mark.parametrize("fault", [refusal(429), refusal(503), Reply("<p>", 502), DROP])
def test_a_passing_fault_is_retried_and_paid_for_once(fault, key):
    with Loopback(in_turn(fault, FOUND)) as server:
        sources, meter = opened(server=server, key=key), Meter()
        assert find(sources, meter=meter)[0].title == "Bridge"
    assert (meter.used.searches, meter.used.cost_usd) == (1, sources.search_cost)
    assert (len(server.requests), meter.warnings) == (2, [])


def test_retry_after_is_kept():
    with Loopback(in_turn(refusal(429, **{"Retry-After": 900}))) as server:
        with pytest.raises(ServiceError) as raised:
            find(opened(server=server, key=KEY))
        assert (raised.value.retry_after, len(server.requests)) == (900, 1)


@pytest.mark.parametrize(
    ("reply", "message", "fatal"),
    [
        (refusal(401, KEY), "Set TAVILY_API_KEY", True),
        (refusal(432), "quota of the key in TAVILY_API_KEY", True),
        (refusal(400, f"Bad field for {KEY}"), "HTTP 400: Bad field", False),
        (Reply({"detail": [{"msg": "wrong type"}]}, 422), "wrong type", False),
        (Reply("<html>Sign in</html>"), "not a search result", False),
        (Reply({"detail": {"error": "down"}}), "not a search result", False),
        (Reply({"results": None}), "not a search result", False),
    ],
)
def test_a_lasting_fault_is_not_retried_and_shows_no_key(reply, message, fatal):
    with Loopback(in_turn(reply)) as server, pytest.raises(ServiceError, match=message) as raised:
        find(opened(server=server, key=KEY))
    assert (raised.value.fatal, len(server.requests)) == (fatal, 1)
    assert KEY not in str(raised.value)


def test_a_server_that_never_replies_times_out(monkeypatch):
    monkeypatch.setattr(backend, "TIMEOUT_SECONDS", 0.05)
    with Loopback(in_turn(HANG)) as server, pytest.raises(ServiceError, match="Tavily timed out"):
        find(opened(server=server, key=KEY))


def test_without_a_key_the_keyless_tier_is_used_with_a_notice():
    with Loopback(in_turn(FOUND)) as server:
        sources = opened(server=server)
        find(sources)
    headers = server.requests[0].headers
    assert headers["x-tavily-access-mode"] == "keyless" and "authorization" not in headers
    assert "keyless" in sources.warnings[0] and sources.search_cost == sources.read_cost == 0


@pytest.mark.parametrize(
    "reply", [Reply({"error": {"code": "cap", "retry_after_seconds": 60}}, 429), refusal(401)]
)
def test_wikipedia_takes_over_when_the_keyless_tier_refuses(reply):
    with Loopback(lambda request: reply if request.path == "/search" else WIKI) as server:
        sources = opened(server=server)
        for meter in (Meter(), Meter()):
            (found,) = find(sources, meter=meter)
            assert found.text == "Wind." and "Wikipedia is searched instead" in meter.warnings[0]
        assert run_sync(sources.read_page(found, "wind", Meter()))[0].source == found.source
    assert [request.path for request in server.requests] == ["/search"] + ["/w/api.php"] * 3


def test_a_whole_page_is_read_through_extract():
    whole = {"results": [{"raw_content": f"{filler(200)} Flutter broke the deck. {filler(200)}"}]}
    failed = {"results": [], "failed_results": [{"url": ADDRESS, "error": "Blocked"}]}
    with Loopback(in_turn(FOUND, whole, failed)) as server:
        sources, meter = opened(server=server, key=KEY), Meter()
        (found,) = find(sources)
        (best,) = run_sync(sources.read_page(found, "What broke the deck?", meter))
        assert run_sync(sources.read_page(found, "deck", meter)) == []
    assert (server.requests[1].path, server.requests[1].json["urls"]) == ("/extract", [ADDRESS])
    assert "Flutter broke the deck." in best.text and best.id != found.id
    assert (best.source, best.title, best.date) == (found.source, found.title, found.date)
    assert "Blocked" in meter.warnings[0]
    assert (meter.used.searches, meter.used.cost_usd) == (0, sources.read_cost)


def test_only_tavilys_own_results_are_extracted_but_a_resumed_run_still_can():
    theirs = page("https://intranet.example/plan")
    with Loopback(in_turn(FOUND)) as server:
        mixed = opened(["tavily", Fixed(theirs)], server=server, key=KEY)
        ours, _ = find(mixed)
        assert mixed.can_read(ours) and not mixed.can_read(theirs)
        assert opened(server=server, key=KEY).can_read(ours)


def test_one_sources_serves_many_event_loops_at_once():
    def echo(request):
        return {"results": [{"url": ADDRESS, "content": request.json["query"]}]}

    queries = [f"query {number}" for number in range(32)]
    with Loopback(echo) as server, ThreadPoolExecutor(32) as pool:
        sources = opened(server=server, key=KEY)
        found = pool.map(lambda query: asyncio.run(sources.search(query, Meter())), queries)
        assert [passages[0].text for passages in found] == queries
