"""Wikipedia, PubMed, SearXNG and arXiv, each through its real client."""

import time

import pytest

from reflexion.aio import run_sync
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.search import backend
from reflexion.search.web import arxiv, pubmed
from tests.loopback import DROP, HANG, Loopback, Reply
from tests.search.helpers import filler, find, in_turn, opened


def feed(*entries, total=0):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{total}</o:totalResults>"
        + "".join(f"<entry>{entry}</entry>" for entry in entries)
        + "</feed>"
    )


def listed(*ids):
    return {"esearchresult": {"webenv": "W", "idlist": ids}}


def article(inner):
    return (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation>"
        f"<Article>{inner}</Article></MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )


EMPTY = {
    "wikipedia": {"batchcomplete": ""},
    "pubmed": listed(),
    "searxng": {"results": [], "unresponsive_engines": []},
    "arxiv": feed(),
}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch, no_backoff):
    monkeypatch.setattr(arxiv, "REQUESTS_A_MINUTE", None)
    monkeypatch.setattr(pubmed, "REQUESTS_A_MINUTE", None)


@pytest.mark.parametrize("name", EMPTY)
def test_passing_faults_are_retried_and_no_hits_is_an_empty_list(name, capsys):
    with Loopback(in_turn(Reply("slow down", 429), DROP, Reply("", 503), EMPTY[name])) as server:
        assert find(opened(name, server=server)) == []
    assert (len(server.requests), capsys.readouterr().out) == (4, "")


@pytest.mark.parametrize("name", EMPTY)
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply("<html><p>Sign in</p></html>"), "not a search result"),
        (Reply("gone", 404), "HTTP 404"),
        (Reply("busy", 429, {"Retry-After": 900}), "HTTP 429"),
    ],
)
def test_a_failure_never_reads_as_no_results(name, reply, message):
    with Loopback(in_turn(reply)) as server, pytest.raises(ServiceError, match=message):
        find(opened(name, server=server))
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", EMPTY)
def test_a_hung_service_times_out(name, monkeypatch):
    monkeypatch.setattr(backend, "TIMEOUT_SECONDS", 0.05)
    with Loopback(in_turn(HANG)) as server, pytest.raises(ServiceError, match="timed out"):
        find(opened(name, server=server))


@pytest.mark.parametrize(
    ("name", "reply", "message"),
    [
        ("wikipedia", {"error": {"code": "cirrussearch-query-too-long", "info": "Long"}}, "Long"),
        ("wikipedia", {"message": "Sign in"}, "not a search result"),
        ("pubmed", {"esearchresult": {"ERROR": "Search Backend failed"}}, "PubMed"),
        ("searxng", {"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}, "CAPTCHA"),
        ("searxng", Reply("Forbidden", 403), "Add json to search.formats"),
        (
            "arxiv",
            feed("<id>http://arxiv.org/api/errors#x</id><summary>bad id</summary>"),
            "bad id",
        ),
        ("arxiv", feed(total=12), "sent none"),
    ],
)
def test_each_services_own_way_of_failing_is_an_error(name, reply, message):
    with Loopback(in_turn(reply)) as server, pytest.raises(ServiceError, match=message):
        find(opened(name, server=server))


def test_wikipedia_keeps_its_ranking_and_reads_whole_articles_through_its_api():
    pages = {
        str(10 - rank): {
            "title": title,
            "index": rank,
            "extract": f"About {title}.",
            "fullurl": f"https://w.example/wiki/{path}",
        }
        for rank, title, path in [(2, "Rock", "Rock"), (1, "Café Noir", "Caf%C3%A9_Noir")]
    }
    whole = {"query": {"pages": {"9": {"extract": f"{filler(99)}\nIt closed in 1961."}}}}
    with Loopback(in_turn(EMPTY["wikipedia"], {"query": {"pages": pages}}, whole)) as server:
        sources = opened("Wikipedia", server=server)
        found = find(sources, "When did the Café Noir close?")
        (best,) = run_sync(sources.read_page(found[0], "closed", Meter()))
    assert [passage.title for passage in found] == ["Café Noir", "Rock"]
    assert best.text.endswith("It closed in 1961.")
    first, loosened, read = server.requests
    assert first.headers["user-agent"].startswith("Reflexion/") and first.query["gsrlimit"] == "5"
    assert loosened.query["gsrsearch"] == "Café OR Noir OR close"
    assert read.query["titles"] == "Café Noir" and "exintro" not in read.query


def test_pubmed_gives_whole_abstracts_with_their_dates():
    online = article(
        "<ArticleTitle>Iron in <i>E. coli</i></ArticleTitle><Abstract>"
        '<AbstractText Label="AIM">To count.</AbstractText>'
        '<AbstractText Label="RESULTS">CO<sub>2</sub> fed 10<sup>6</sup> cells.</AbstractText>'
        "</Abstract><ArticleDate><Year>2021</Year><Month>03</Month><Day>04</Day></ArticleDate>"
    )
    printed = article(
        "<Journal><JournalIssue><PubDate><Year>1974</Year><Month>Jan</Month></PubDate>"
        "</JournalIssue></Journal><ArticleTitle>A letter.</ArticleTitle>"
    )
    with Loopback(
        in_turn(listed("11", "22", "33"), online, printed, "<PubmedArticleSet/>")
    ) as server:
        sources = opened("pubmed", server=server)
        first, second = find(sources, "What does iron do in bacteria?")
    assert (first.title, first.date) == ("Iron in E. coli", "2021-03-04")
    assert first.text == "AIM: To count.\nRESULTS: CO2 fed 10^6 cells."
    assert (second.text, second.date) == ("A letter.", "1974")
    assert second.source == "https://pubmed.ncbi.nlm.nih.gov/22" and not sources.can_read(second)
    asked = server.requests[0].query
    assert "iron bacteria" in asked["term"] and (asked["sort"], asked["retmax"]) == (
        "relevance",
        "5",
    )


def test_searxng_fills_five_places_from_the_allowed_results():
    hosts = ["b.example"] * 5 + ["a.example"] * 9
    results = [
        {
            "url": f"https://{host}/{n}",
            "content": f"Hit {n}.",
            "publishedDate": "2025-06-07T00:00:00",
        }
        for n, host in enumerate(hosts)
    ]
    with Loopback(in_turn({"results": results})) as server:
        found = find(opened("searxng", server=server, block_domains=["b.example"]), "!!g tides")
    assert [(p.text, p.date) for p in found] == [(f"Hit {n}.", "2025-06-07") for n in range(5, 10)]
    assert server.requests[0].query == {"q": "g tides", "format": "json"}


def test_arxiv_gives_abstracts_and_spaces_its_requests(monkeypatch):
    monkeypatch.setattr(arxiv, "REQUESTS_A_MINUTE", 600)
    entry = (
        "<id>http://arxiv.org/abs/2401.00001v2</id><title>On\n  Tides</title>"
        "<published>2024-01-02T03:04:05Z</published><summary> They rise\nand fall. </summary>"
    )
    with Loopback(in_turn(feed(entry, total=1))) as server:
        sources, start = opened("arxiv", server=server), time.monotonic()
        (found,) = find(sources, "Why do tides (really) rise?")
        find(sources, "arXiv:2401.00001")
    assert time.monotonic() - start >= 0.1
    assert (found.title, found.text, found.date) == (
        "On Tides",
        "They rise and fall.",
        "2024-01-02",
    )
    assert found.source == "https://arxiv.org/abs/2401.00001v2" and sources.can_read(found)
    by_words, by_id = (request.query for request in server.requests)
    assert by_words["search_query"] == "all:tides OR all:really OR all:rise"
    assert by_id["id_list"] == "2401.00001"
