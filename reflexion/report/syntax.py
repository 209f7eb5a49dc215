"""The Markdown that an answer may use: no HTML, links or images, but citation markers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from reflexion.report.text import plain

UNVERIFIED = "[unverified]"
_MARKERS = re.compile(r"(?:\[(?:[0-9]{1,4}|unverified)\])+")

_WEB_LINK = re.compile(r"\[([^\[\]\n]+)\]\((https?://(?:[^\s()]|\([^\s()]*\))+)\)")
_TIMES = re.compile(r"(?<=[0-9A-Za-z])\*(?=[0-9A-Za-z])|(?<=[0-9])\*\*(?=[0-9])")


def _markers(state: StateInline, silent: bool) -> bool:
    """Adjacent markers become one token. As an inline rule, this never sees code."""
    match = _MARKERS.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("markers", "", 0).content = match[0]
    state.pos = match.end()
    return True


def _as_text(state: StateInline, silent: bool) -> bool:
    """A link reads "label (address)", and 2*3*4 does not become 234 with a slanted 3."""
    if match := _WEB_LINK.match(state.src, state.pos, state.posMax):
        text = f"{match[1]} ({match[2]})"
    elif match := _TIMES.match(state.src, state.pos, state.posMax):
        text = match[0]
    else:
        return False
    if not silent:
        state.pending += text
    state.pos = match.end()
    return True


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.disable(["link", "image", "autolink", "reference"])
    markdown.inline.ruler.before("emphasis", "markers", _markers)
    markdown.inline.ruler.before("emphasis", "as_text", _as_text)
    return markdown


def parse(text: str) -> list[Token]:
    tokens = parser().parse(plain(text))
    for token in inline_tokens(tokens):
        # An entity such as &#x202e; has only now become a character.
        token.content = plain(token.content)
    return tokens


def inline_tokens(tokens: list[Token]) -> list[Token]:
    return [child for token in tokens for child in token.children or ()]
