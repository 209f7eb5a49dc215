"""Text from users, models and pages, made safe to show."""

import re
from urllib.parse import urlsplit

# An escape that never ends loses only its introducer, so it cannot swallow the text after it.
_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colours and cursor moves
    r"|\x1b[\]PX^_][^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"  # titles, links, clipboard
    r"|\x1b[()][0-~]|\x1b[78=>c]"  # character sets and resets
)
_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Drop terminal escapes, controls, bidi overrides and lone surrogates; keep lines and tabs."""
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _ESCAPE.sub("", text)))


def one_line(text: str, limit: int | None = None) -> str:
    """Plain text on a single line, cut to `limit` characters."""
    line = " ".join(plain(text).split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 3].rstrip() + "..."


def web_address(source: str) -> str | None:
    """`source` if it is an http(s) address, the only kind that a report links to."""
    if not re.fullmatch(r"https?://[^\s<>\"`\\]+", source, re.IGNORECASE):
        return None
    try:
        return source if source == plain(source) and urlsplit(source).hostname else None
    except ValueError:
        return None
