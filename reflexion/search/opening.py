"""Turns the `search` and `docs` options into ready backends."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from reflexion.errors import SetupError
from reflexion.events import Listener, ignore
from reflexion.search.addresses import Domains
from reflexion.search.backend import RESULTS, Service
from reflexion.search.custom import adapt
from reflexion.search.sources import Sources

if TYPE_CHECKING:
    from reflexion.settings import Settings

NAMES = ("tavily", "wikipedia", "pubmed", "searxng", "arxiv")
KEYLESS_NOTICE = (
    "No TAVILY_API_KEY is set, so web searches use Tavily's keyless tier, which is limited. "
    "Set the key, or search your own files with --docs FOLDER."
)

Location = str | os.PathLike[str]


def open_sources(
    search: Any = None,
    docs: Location | Iterable[Location] | None = (),
    *,
    allow_domains: Iterable[str] = (),
    block_domains: Iterable[str] = (),
    settings: "Settings",
    on_event: Listener = ignore,
    results: int = RESULTS,
) -> Sources:
    """Set up every backend and bring the documents' index up to date.

    `docs` alone means documents only, and neither `docs` nor `search` means Tavily.
    """
    domains = Domains(allow_domains or (), block_domains or ())
    paths = _paths(docs)
    choices = _choices(search) or ([] if paths else ["tavily"])
    services = [
        _built_in(choice, settings, domains, results) if isinstance(choice, str) else adapt(choice)
        for choice in choices
    ]
    warnings = [KEYLESS_NOTICE] if "tavily" in choices and not _tavily_key(settings) else []
    if paths:
        from reflexion.search.documents.library import Library

        library = Library(paths, settings.home, results, on_event)
        services.insert(0, library)
        warnings += library.warnings
    return Sources(services, domains, warnings)


def check_paths(docs: Location | Iterable[Location] | None) -> None:
    """Refuse a missing file or folder, without the time that indexing takes."""
    for path in _paths(docs):
        from reflexion.search.documents.folder import root_of

        root_of(path)


def _paths(docs: Location | Iterable[Location] | None) -> list[Location]:
    return [docs] if isinstance(docs, str | os.PathLike) else list(docs or ())


def _choices(search: Any) -> list[Any]:
    given = search if isinstance(search, list | tuple) else [] if search is None else [search]
    names = [name for item in given if isinstance(item, str) for name in item.split(",")]
    objects = [item for item in given if not isinstance(item, str)]
    return [*dict.fromkeys(name.strip().lower() for name in names), *objects]


def _tavily_key(settings: "Settings") -> str:
    return settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""


def _built_in(name: str, settings: "Settings", domains: Domains, results: int) -> Service:
    match name:
        case "tavily":
            from reflexion.search.web.tavily import KeylessTavily, Tavily

            if key := _tavily_key(settings):
                return Tavily(settings.tavily_base_url, key, domains, results)
            fallback = _built_in("wikipedia", settings, domains, results)
            return KeylessTavily(settings.tavily_base_url, domains, results, fallback)
        case "wikipedia":
            from reflexion.search.web.wikipedia import Wikipedia

            return Wikipedia(settings.wikipedia_base_url, results)
        case "pubmed":
            from reflexion.search.web.pubmed import PubMed

            return PubMed(settings.pubmed_base_url, results)
        case "searxng":
            from reflexion.search.web.searxng import SearXNG

            return SearXNG(settings.searxng_base_url, domains, results)
        case "arxiv":
            from reflexion.search.web.arxiv import Arxiv

            return Arxiv(settings.arxiv_base_url, domains, results)
    raise SetupError(
        f'There is no search backend called "{name}". Choose from: {", ".join(NAMES)}. '
        "For your own files, use --docs FOLDER."
    )
