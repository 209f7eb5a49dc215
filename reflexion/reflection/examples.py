"""The `>>>` examples in a task, which is seldom tidy enough for doctest's own parser."""

import re
import textwrap
from itertools import takewhile
from typing import NamedTuple

from reflexion.reflection.extract import parse_python

_PROMPT = re.compile(r"""^[ \t]*(?:r?"{3}|r?'{3})?[ \t]*>>>[ \t]*""", re.MULTILINE)
_CLOSING = re.compile(r"""(?:"{3}|'{3}|```)[ \t]*$""", re.MULTILINE)


class Example(NamedTuple):
    source: str
    expected: str


def find_examples(text: str) -> list[Example]:
    """Every example whose source is valid Python."""
    examples = []
    for piece in _PROMPT.split(text)[1:]:
        first, *rest = _CLOSING.split(piece)[0].split("\n")
        rest = list(takewhile(str.strip, rest))
        continued = list(takewhile(lambda line: re.match(r"\s*\.\.\.( |$)", line), rest))
        source = "\n".join([first, *(line.lstrip()[4:] for line in continued)]).strip()
        if source and parse_python(source):
            expected = textwrap.dedent("\n".join(rest[len(continued) :])).strip()
            examples.append(Example(source, expected))
    return examples
