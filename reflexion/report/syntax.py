"""The Markdown that an answer may use: no HTML, links or images, but citation markers."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from reflexion.report.text import plain

UNVERIFIED = "[unverified]"
_MARKERS = re.compile(r"(?:\[(?:[0-9]{1,4}|unverified)\])+")


def _markers(state: StateInline, silent: bool) -> bool:
    """Adjacent markers become one token. As an inline rule, this never sees code."""
    match = _MARKERS.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent:
        state.push("markers", "", 0).content = match[0]
    state.pos = match.end()
    return True


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.disable(["link", "image", "autolink", "reference"])
    markdown.inline.ruler.push("markers", _markers)
    return markdown


def parse(text: str) -> list[Token]:
    tokens = parser().parse(plain(text))
    for token in inline_tokens(tokens):
        # An entity such as &#x202e; has only now become a character.
        token.content = plain(token.content)
    return tokens


def inline_tokens(tokens: list[Token]) -> list[Token]:
    return [child for token in tokens for child in token.children or ()]
