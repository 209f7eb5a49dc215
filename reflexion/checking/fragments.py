"""Turns a bare answer, such as "1987." or "Yes.", into a statement by way of its question."""

import re

from reflexion.checking import words
from reflexion.checking.reading import read
from reflexion.checking.text import fold, sentence_spans

_PARTICLE = re.compile(
    r"\W*(?:(?P<yes>yes|ja|oui|sí)|no|nein|non)\b[*_]*(?:[.,!:;—–]\W*?\s*(?=[\w\"“*]|$)|$)", re.I
)
_PREAMBLE = re.compile(r"^\W*(?:the )?(?:short |final )?answer(?: is|:)[ *:]*", re.IGNORECASE)
_ASKING = r"who|whom|what|which|when|where|why|how"
_NEXT_PART = re.compile(rf",? and (?=(?:{_ASKING})\b)|[?;]\s*", re.IGNORECASE)
_GAP = re.compile(
    r"\b(?:(?P<here>who|how many|(?:what|which)(?! (?:year|date|day|month)))"
    r"|(?:what|which) \w+|how (?:much|long|old|far|often)|how|when|where|why|whom)\b",
    re.IGNORECASE,
)
_INVERTED = re.compile(
    rf"^(?:[Ii]n +)?((?i:{'|'.join(sorted(words.AUXILIARIES))})) "
    r"((?:the )?[A-Z][\w.'’-]*(?: [A-Z][\w.'’-]*)*)"
)
_ASKS_FOR_A_NUMBER = re.compile(r"(?i)\b(?:(?:what|which) year|how (?:many|much|old|tall))\b")
_LONGEST_FRAGMENT = 6


def yes_or_no(text: str) -> tuple[bool | None, str]:
    """Whether the text opens with yes or with no, and the rest of it."""
    particle = _PARTICLE.match(text)
    if particle is None or re.match(r"No\. ?\d", text):
        return None, _PREAMBLE.sub("", text)
    return bool(particle["yes"]), text[particle.end() :]


def is_fragment(text: str) -> bool:
    """Whether the text asserts nothing by itself."""
    reading = read(text)
    plain = [fold(item.text) for item in reading.of("word")]
    if "|" in text or re.search(r"\w: ", reading.text):
        return False
    if not plain:
        glue = {word for item in reading.items for word in item.glue}
        return len(reading.items) < 2 or not glue & words.AUXILIARIES
    written = fold(reading.text).replace(".", " ").split()
    has_verb = written[0] in ("he", "she", "it", "they") or any(
        word in words.AUXILIARIES or word in words.IRREGULAR or word.endswith("ed")
        for word in written
    )
    # In "Ducks eat grass" nothing marks the verb, so only the shortest count as fragments.
    is_short = len(reading.items) <= 2 or (len(plain) == 1 and not plain[0].endswith("s"))
    return not has_verb and is_short and len(written) <= _LONGEST_FRAGMENT and text.isascii()


def parts_of(question: str) -> list[str]:
    """The separate things that a question asks, without the text that leads up to them."""
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    asked = [sentence for sentence in sentences if sentence.endswith("?")] or sentences[-1:]
    parts = [part.strip(" ?.") for sentence in asked[-3:] for part in _NEXT_PART.split(sentence)]
    return [part for part in parts if part]


def filled_in(question: str, fragment: str) -> str:
    """ "Who directed Jaws" and "Spielberg." give "Spielberg directed Jaws"."""
    fragment = re.sub(r"(?<!\.\w)[.!]+$", "", fragment.strip())
    gaps = list(_GAP.finditer(question))
    # In mid-sentence, "who" and "which" more often open a clause than ask.
    gap = (gaps[0] if gaps[0].start() < 8 else gaps[-1]) if gaps else None
    if gap and gap["here"]:
        rest = question[gap.end() :]
        if gap["here"].lower() == "how many":
            rest = " ".join(word for word in rest.split() if word not in fragment.split())
        return f"{question[: gap.start()]}{fragment} {rest.strip()}"
    rest = question[: gap.start()] + question[gap.end() :] if gap else question
    return f"{uninverted(rest.strip())} {fragment}"


def wrong_sort(question: str, fragment: str) -> str:
    """The reason, if a date, a number or a person was asked for and the fragment is none."""
    items = read(fragment).items
    has_number = any(item.quantity for item in items)
    if _ASKS_FOR_A_NUMBER.search(question) and all(item.kind == "name" for item in items):
        return "the question asks for a date or a number, and this is neither"
    if re.match(r"(?i)\W*who\b", question) and has_number and not read(fragment).of("name"):
        return "the question asks for a name, and this is none"
    return ""


def uninverted(question: str) -> str:
    """ "Was Acme founded" gives "Acme was founded"."""
    return _INVERTED.sub(lambda order: f"{order[2]} {order[1].lower()}", question)
