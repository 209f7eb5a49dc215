"""An answer as HTML, with a button for each marker and a span around each claim."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it.token import Token
from markupsafe import Markup, escape

from reflexion.report.markers import Placement, is_prose, labels, place_claims
from reflexion.report.syntax import UNVERIFIED, inline_tokens, parse, parser
from reflexion.report.text import one_line, plain
from reflexion.run import Run

_BUTTON = Markup('<button type="button" class="{}" popovertarget="{}" aria-label="{}">{}</button>')
_UNBROKEN = Markup('<span class="rx-marked">{}{}{}</span>')
_PUNCTUATION = re.compile(r"[.,;:!?)\"”’。！？]{1,3}")
_CLAIM = Markup('<span class="rx-claim rx-{}" data-claim="{}">{}</span>')


def card_id(prefix: str, claim: int, reference: int | None = None) -> str:
    """The id of the card that a marker opens."""
    return f"{prefix}-claim-{claim}" + ("" if reference is None else f"-{reference}")


def answer_html(run: Run, prefix: str) -> Markup:
    tokens = parse(run.answer)
    for token in tokens:
        _gather_around_markers(token.children or [])
    placements = place_claims(tokens, run.claims)
    claim_of = {id(placement.marker): placement.claim for placement in placements}
    offset = 0
    for token in inline_tokens(tokens):
        if token.type == "markers":
            buttons = Markup().join(_buttons(token, run, claim_of.get(id(token)), prefix))
            before, after = token.meta.get("before", ""), token.meta.get("after", "")
            html = _UNBROKEN.format(before, buttons, after)
        elif is_prose(token):
            html = Markup().join(_spans(token.content, offset, placements, run))
            if token.type == "code_inline":
                html = Markup("<code>{}</code>").format(html)
            offset += len(token.content)
        else:
            continue
        token.type, token.content = "html_inline", str(html)
    for token in tokens:
        _fit_into_page(token)
    return Markup(parser().renderer.render(tokens, parser().options, {}))


def sentence_html(text: str) -> Markup:
    """A claim on its own, with its emphasis and code."""
    tokens = parser().parseInline(one_line(text))
    for token in inline_tokens(tokens):
        token.content = plain(token.content)
        if token.type == "markers":
            token.type = "text"
    return Markup(parser().renderer.render(tokens, parser().options, {}))


def _gather_around_markers(tokens: list[Token]) -> None:
    """Give a marker its space and full stop: a browser would break the line at a button's edges."""
    for left, right in pairwise(tokens):
        if (left.type, right.type) == ("text", "markers") and left.content.endswith(" "):
            left.content, right.meta["before"] = left.content[:-1], " "
        elif (left.type, right.type) == ("markers", "text") and (
            stop := _PUNCTUATION.match(right.content)
        ):
            left.meta["after"], right.content = stop[0], right.content[stop.end() :]


def _fit_into_page(token: Token) -> None:
    if token.type in ("heading_open", "heading_close"):
        token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
    elif token.type == "paragraph_open" or token.type.endswith("list_open"):
        token.attrSet("dir", "auto")
    # The page's content security policy forbids the style attribute of an aligned cell.
    elif style := token.attrs.pop("style", None):
        token.attrSet("class", f"rx-{str(style).removeprefix('text-align:')}")


def _spans(text: str, offset: int, placements: list[Placement], run: Run) -> Iterator[Markup]:
    """Spans stay within one run of text, so that they never cross an emphasis or a cell."""
    edges = {edge - offset for p in placements for edge in (p.start, p.end)}
    cuts = sorted({0, len(text), *(edge for edge in edges if 0 < edge < len(text))})
    for start, end in pairwise(cuts):
        claim = next((p.claim for p in placements if p.start <= offset + start < p.end), None)
        piece = text[start:end]
        if claim is None:
            yield escape(piece)
        else:
            yield _CLAIM.format(run.claims[claim].verdict, claim, piece)


def _buttons(marker: Token, run: Run, index: int | None, prefix: str) -> Iterator[Markup]:
    if index is None:
        yield escape(marker.content)
        return
    claim = run.claims[index]
    cited = {f"[{citation.reference}]": citation.reference for citation in claim.citations}
    for label in labels(marker):
        if claim.verdict != "supported" and label == UNVERIFIED:
            yield _BUTTON.format("rx-flag", card_id(prefix, index), f"{label} Show why", label)
        elif claim.verdict == "supported" and label in cited:
            card = card_id(prefix, index, cited[label])
            yield _BUTTON.format("rx-cite", card, f"{label} Show the quote", label)
        else:
            yield escape(label)
