"""`reflexion search`: show the passages that the agent would see, with no model."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from reflexion.cli import options
from reflexion.cli.running import say
from reflexion.errors import SetupError

if TYPE_CHECKING:
    from reflexion.run import Passage

_SHOWN_FIELDS = {"title", "source", "page", "text"}


def search(
    queries: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="Put quotes around each query.")
    ],
    docs: options.Docs = None,
    backends: options.Search = None,
    allow_domain: options.AllowDomain = None,
    block_domain: options.BlockDomain = None,
    limit: Annotated[
        int | None, typer.Option(min=1, max=1000, help="The most passages to show for a query.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON for each query.")
    ] = False,
) -> None:
    """Show the passages that the agent would see for each query."""
    from reflexion.aio import run_sync
    from reflexion.limits import Meter
    from reflexion.report.progress import Progress
    from reflexion.search import open_sources
    from reflexion.search.backend import RESULTS
    from reflexion.settings import load_settings

    if not all(query.strip() for query in queries):
        raise SetupError('A query is empty. Give some words: reflexion search "wing nuts".')
    with Progress() as progress:
        sources = open_sources(
            backends,
            docs,
            allow_domains=allow_domain or (),
            block_domains=block_domain or (),
            settings=load_settings(),
            on_event=progress,
            results=limit or RESULTS,
        )
    meter = Meter(warnings=list(sources.warnings))
    try:
        for query in queries:
            passages = run_sync(sources.search(query, meter))[:limit]
            print((_as_json if as_json else _as_text)(query, passages), flush=True)
    finally:
        for warning in meter.warnings:
            say(f"Warning: {warning}")


def _as_json(query: str, passages: "list[Passage]") -> str:
    shown = [passage.model_dump(include=_SHOWN_FIELDS) for passage in passages]
    return json.dumps({"query": query, "passages": shown})


def _as_text(query: str, passages: "list[Passage]") -> str:
    from textwrap import indent

    from reflexion.search.text import one_line

    blocks = [f'{"Results" if passages else "Nothing was found"} for "{one_line(query)}"']
    for number, passage in enumerate(passages, 1):
        page = passage.page and f"page {passage.page}"
        place = ", ".join(filter(None, [passage.source, page or "", passage.section, passage.date]))
        blocks.append(f"[{number}] {passage.title} ({place})\n{indent(passage.text, '    ')}")
    return "\n\n".join(blocks) + "\n"
