"""PubMed's abstracts, through langchain-community's wrapper. Nothing else imports that package."""

import re
import warnings
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from xml.parsers.expat import ExpatError

import xmltodict

from reflexion.aio import in_thread, on_io_loop
from reflexion.limits import Pace
from reflexion.run import Passage
from reflexion.search.backend import Service
from reflexion.search.web.http import Endpoint
from reflexion.search.words import keywords

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from langchain_community.utilities.pubmed import PubMedAPIWrapper

DEFAULT_URL = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
# NCBI allows three requests a second without a key.
REQUESTS_A_MINUTE = 170

_INLINE_TAG = re.compile(r"</?(?:[ibu]|su[bp]|mml:\w+)(?:\s[^>]*)?/?>")
_PUBMED_SYNTAX = re.compile(r'\[\w[\w /]*\]|\b(?:AND|OR|NOT)\b|"')


class _Wrapper(PubMedAPIWrapper):
    """Defers each article's request, so that it can wait its turn and be timed on its own."""

    def retrieve_article(self, uid: str, webenv: str) -> dict[str, Any]:
        return {"uid": uid, "webenv": webenv}

    def fetch(self, listed: dict[str, str]) -> dict[str, Any]:
        return super().retrieve_article(listed["uid"], listed["webenv"])

    def _parse_article(self, uid: str, text_dict: dict[str, Any]) -> dict[str, Any]:
        if not text_dict["PubmedArticleSet"]:
            return {}
        # The wrapper's own date is "--" for a paper that appeared only in print.
        dates: list[dict[str, str]] = [
            *_find(text_dict, "ArticleDate"),
            *_find(text_dict, "PubDate"),
            {},
        ]
        return {**super()._parse_article(uid, text_dict), "Published": _date(dates[0])}


def _parse(xml: str) -> Any:
    # xmltodict would move the words inside <i> or <sub> out of their sentence.
    return xmltodict.parse(_INLINE_TAG.sub("", re.sub(r"<sup>(?=-?\d)", "^", xml)))


def _find(node: Any, key: str) -> Iterator[Any]:
    if isinstance(node, dict):
        for name, child in node.items():
            yield from [child] if name == key and child else _find(child, key)


def _date(fields: dict[str, str]) -> str | None:
    numbers = [fields.get(name, "") for name in ("Year", "Month", "Day")]
    if all(map(str.isdigit, numbers)):
        return "-".join(number.zfill(2) for number in numbers)
    return numbers[0] or fields.get("MedlineDate")


class PubMed(Service):
    name = "PubMed"
    query_limit = 300

    def __init__(self, url: str | None, results: int) -> None:
        self._endpoint = Endpoint(self.name, url or DEFAULT_URL)
        self._pace = Pace(REQUESTS_A_MINUTE)
        self._wrapper = _Wrapper(
            parse=None,
            # Without `sort`, the newest matches come first rather than the best.
            base_url_esearch=f"{self._endpoint.url}/esearch.fcgi?tool=reflexion&sort=relevance&",
            base_url_efetch=f"{self._endpoint.url}/efetch.fcgi?tool=reflexion&",
            top_k_results=results,
            # Its own retries print to standard output, and sleep past a deadline.
            max_retry=0,
        )
        self._wrapper.parse = _parse

    async def search(self, query: str) -> list[Passage]:
        # PubMed wants every word in the record, "what" and "does" included.
        words = query if _PUBMED_SYNTAX.search(query) else " ".join(keywords(query))
        listed = await self._request(self._wrapper.load, words) if words else []
        articles = [await self._request(self._wrapper.fetch, item) for item in listed]
        with self._endpoint.parsing():
            return [_passage(article) for article in articles if article]

    async def _request(self, call: Any, argument: Any) -> Any:
        await on_io_loop(self._pace.wait())
        # The wrapper sets no time-out, so its thread is left behind when ours passes.
        async with self._endpoint.reaching():
            with self._endpoint.parsing():
                try:
                    return await in_thread(call, argument)
                except HTTPError as error:
                    error.close()
                    headers = {name.lower(): value for name, value in error.headers.items()}
                    raise self._endpoint.refusal(error.code, headers) from None
                except HTTPException as error:
                    raise ConnectionError from error
                except ExpatError as error:
                    raise self._endpoint.garbled() from error


def _passage(article: dict[str, Any]) -> Passage:
    title, abstract = article["Title"], article["Summary"]
    title = (title.get("#text") if isinstance(title, dict) else title) or ""
    return Passage(
        title=title,
        source=f"https://pubmed.ncbi.nlm.nih.gov/{article['uid']}",
        date=article["Published"],
        text=title if abstract == "No abstract available" else abstract,
    )
