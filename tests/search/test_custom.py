import json

import pytest
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import StructuredTool, Tool, ToolException

from reflexion.errors import ServiceError
from tests.loopback import Loopback, Reply
from tests.search.helpers import find, opened, page

RESULT = {"title": "Tides", "url": "https://a.example/tides", "content": "Two a day."}


def tool(reply, **options):
    def look_up(question: str):
        """Search."""
        if isinstance(reply, Exception):
            raise reply
        return reply

    return StructuredTool.from_function(look_up, **options)


def test_a_retrievers_documents_keep_their_metadata():
    class Shelf(BaseRetriever):
        def _get_relevant_documents(self, query):
            fields = {"source": "a.pdf", "Title": "A", "page": 1, "page_label": "2", "date": 2020}
            return [Document(f"About {query}.", metadata=fields)]

    (found,) = find(opened(Shelf()), "tides")
    assert (found.text, found.source, found.title) == ("About tides.", "a.pdf", "A")
    assert (found.page, found.date) == (2, "2020")


@pytest.mark.parametrize(
    "search",
    [
        tool([RESULT]),
        tool({"results": [RESULT]}),
        tool([Document(RESULT["content"], metadata=RESULT)]),
        tool(json.dumps([RESULT])),
        tool("snippet: Two a day., title: Tides, link: https://a.example/tides"),
        tool(("Two a day.", {"results": [RESULT]}), response_format="content_and_artifact"),
        Tool("plain", lambda query: [RESULT], "Search."),
    ],
)
def test_the_usual_shapes_of_a_tools_reply_are_read(search):
    (found,) = find(opened(search))
    assert (found.title, found.source, found.text) == tuple(RESULT.values())


def test_plain_text_is_cited_by_the_tools_name():
    (found,) = find(opened(tool("Error bars show the spread.")))
    assert (found.source, found.text) == ("look_up", "Error bars show the spread.")


def test_a_blocking_backend_works_too():
    class Blocking:
        def search(self, query):
            return [page("a.txt", query)]

    assert find(opened(Blocking()), "tides")[0].text == "tides"


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {"results": []},
        "No good Wikipedia Search Result was found",
        [{"Result": "No good Search Result was found"}],
        ToolException("No search results found for 'tides'. Suggestions: widen it."),
    ],
)
@pytest.mark.parametrize("handled", [True, False])
def test_nothing_found_is_not_a_passage(reply, handled):
    assert find(opened(tool(reply, handle_tool_error=handled))) == []


@pytest.mark.parametrize(
    "reply",
    [
        "PubMed exception: timed out",
        "ConnectionError(MaxRetryError('no route'))",
        {"error": ValueError("Error 500: down")},
        {"unexpected": 1},
        ToolException("the index is offline"),
        RuntimeError("GET https://me:hunter2@a.example/?api_key=hunter2 failed"),
    ],
)
@pytest.mark.parametrize("handled", [True, False])
def test_a_failure_is_never_passed_off_as_a_result(reply, handled, no_backoff):
    with pytest.raises(ServiceError, match="look_up failed") as raised:
        find(opened(tool(reply, handle_tool_error=handled)))
    assert "hunter2" not in str(raised.value)


@pytest.mark.filterwarnings("ignore")
def test_langchain_communitys_tavily_tool_which_returns_errors_as_text(monkeypatch):
    from langchain_community.tools.tavily_search import TavilySearchResults
    from langchain_community.utilities import tavily_search

    with Loopback(lambda request: {"results": [{**RESULT, "score": 1}]}) as server:
        monkeypatch.setattr(tavily_search, "TAVILY_API_URL", server.url)
        sources = opened(TavilySearchResults(tavily_api_key="test"))
        assert find(sources)[0].source == RESULT["url"]
        server.respond = lambda request: Reply({}, 401)
        with pytest.raises(ServiceError, match="401") as raised:
            find(sources)
    assert raised.value.fatal
