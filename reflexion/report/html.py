"""A run as HTML: a page of its own, or a fragment for a notebook. Neither holds a script."""

import base64
import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reflexion.report import wording
from reflexion.report.html_answer import answer_html, card_id, sentence_html
from reflexion.report.text import one_line, plain, web_address
from reflexion.report.timeline import timeline
from reflexion.run import Citation, Claim, Passage, Reference, Run


@dataclass(frozen=True)
class _Excerpt:
    """A quote within its passage. Both sides are empty when the passage does not hold it."""

    passage: Passage | None
    before: str
    quote: str
    after: str


@dataclass(frozen=True)
class _Card:
    """What a marker opens: one sentence's quotes from one reference, or why it has none."""

    id: str
    index: int
    claim: Claim
    reference: Reference | None
    excerpts: list[_Excerpt]


def html_report(run: Run) -> str:
    """One self-contained page, which loads nothing and runs nothing."""
    context = _context(run, "rx")
    css = _stylesheet("run.css") + _stylesheet("page.css") + _highlight_rule(context["cards"])
    css_hash = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    template = _templates().get_template("page.html")
    return template.render(context, css=Markup(css), css_hash=Markup(css_hash))


def notebook_html(run: Run) -> str:
    """A fragment whose ids are its own, even when one run is displayed twice."""
    context = _context(run, f"rx{secrets.token_hex(4)}")
    css = _stylesheet("run.css") + _stylesheet("notebook.css") + _highlight_rule(context["cards"])
    return _templates().get_template("notebook.html").render(context, css=Markup(css))


def _context(run: Run, prefix: str) -> dict[str, Any]:
    return {
        "run": run,
        "answer": answer_html(run, prefix),
        "cards": _cards(run, prefix),
        "steps": timeline(run),
        "started": _readable_time(run.started_at),
    }


def _cards(run: Run, prefix: str) -> list[_Card]:
    passages = {passage.id: passage for passage in run.passages}
    references = {reference.number: reference for reference in run.references}
    cards = []
    for index, claim in enumerate(run.claims):
        if claim.verdict != "supported":
            cards.append(_Card(card_id(prefix, index), index, claim, None, []))
            continue
        for number in dict.fromkeys(citation.reference for citation in claim.citations):
            cited = [citation for citation in claim.citations if citation.reference == number]
            excerpts = [_excerpt(citation, passages.get(citation.passage)) for citation in cited]
            reference = references.get(number) or Reference(number=number, title="", source="")
            cards.append(_Card(card_id(prefix, index, number), index, claim, reference, excerpts))
    return cards


def _excerpt(citation: Citation, passage: Passage | None) -> _Excerpt:
    if passage is None or not citation.quote or citation.quote not in passage.text:
        return _Excerpt(None, "", citation.quote, "")
    return _Excerpt(passage, *passage.text.partition(citation.quote))


def _highlight_rule(cards: list[_Card]) -> str:
    """CSS that lights up the sentence whose card is open."""
    selectors = [
        f'.reflexion-run:has(#{card.id}:popover-open) [data-claim="{card.index}"]' for card in cards
    ]
    return ",\n".join(selectors) + " { background: var(--rx-active); }\n" if cards else ""


def _readable_time(timestamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(timestamp):%Y-%m-%d %H:%M %Z}".strip()
    except ValueError:
        return timestamp


@cache
def _stylesheet(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _cleaned(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_cleaned,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["wording"] = wording
    environment.filters |= {
        "one_line": one_line,
        "sentence": sentence_html,
        "web_address": web_address,
    }
    return environment
