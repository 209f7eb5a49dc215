"""Reads a sentence as a row of names, numbers and words, each with its place in the grammar."""

import functools
import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from reflexion.checking import words
from reflexion.checking.markers import without_addresses
from reflexion.checking.quantities import Quantity, bears_out, find_quantities
from reflexion.checking.text import (
    CJK,
    character_pairs,
    fold,
    is_unspaced,
    language,
    name_spans,
    stem,
    stop_words,
    strip_footnotes,
)

Kind = Literal["name", "number", "word"]

_TOKEN = re.compile(rf"[{CJK}]+|[^\W_{CJK}]+|[,;:()|—，；、]| [–-] ")
_UNSPACED_NEGATION = re.compile("不|没|沒|未|无|ない|ません|않")
_NO_NEGATION = re.compile(
    r"\b(?:not (?:only|just|merely)|or not|no doubt|no(?=\.? ?\d)|not(?=[^,;]* until\b))\b", re.I
)
_DENIED_LIST = re.compile(r"(?:,(?: [\w-]+){1,2})*,? n?or ")
_MARKUP = re.compile(r"\x1b\[[\d;]*[A-Za-z]|</?(?:[abipu]|br|em|strong|span|div|su[bp])\b[^<>]*>")
_CONTRACTION = re.compile(r"\b(?:can['’]t|won['’]t|(\w+)n['’]t)\b", re.IGNORECASE)
_DATE = r"(?:\d\d? [A-Z]\w+ |[A-Z]\w+ \d\d?, )"
_LIFESPAN = re.compile(rf"(?<=[(;] |.\()({_DATE}?\d{{4}}) ?[–—-] ?({_DATE}?\d{{4}})\)")
_DECIMAL_COMMA = frozenset(words.FUNCTION_WORDS) - {"en"}
_ORDER_WORDS = ("before", "after", "up", "down")


def _kinship(groups: Iterable[list[str]]) -> dict[str, frozenset[str]]:
    kin: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
    for group in groups:
        stems = frozenset(map(stem, group))
        for member in stems:
            kin[member] |= stems
    return dict(kin)


_SYNONYMS = _kinship([*words.SYNONYMS, *words.PLACES])
_PLACES = _kinship(words.PLACES)


@dataclass(eq=False, slots=True)
class Item:
    """`glue` holds the function words since the item before; `place` grows with distance."""

    kind: Kind
    text: str
    stems: tuple[str, ...]
    senses: frozenset[str]
    glue: tuple[str, ...]
    clause: int
    place: float
    negated: bool
    bracketed: bool
    quantity: Quantity | None = None

    @property
    def preposition(self) -> str:
        return next((word for word in reversed(self.glue) if word in words.PREPOSITIONS), "")

    def echoes(self, other: "Item") -> bool:
        return not self.senses.isdisjoint(other.stems)


@dataclass(frozen=True, eq=False)
class Reading:
    text: str
    items: tuple[Item, ...]
    stems: frozenset[str]
    negative_clauses: frozenset[int]

    def of(self, kind: Kind) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    def beside(self, item: Item, offset: int) -> Item | None:
        at = self.items.index(item) + offset
        return self.items[at] if 0 <= at < len(self.items) else None

    def clause_of(self, item: Item) -> list[Item]:
        return [other for other in self.items if other.clause == item.clause]


@functools.lru_cache(maxsize=4096)
def read(sentence: str) -> Reading:
    text = _tidied(sentence)
    tongue = language(text)
    stops = stop_words(tongue)
    items: list[Item] = []
    glue: list[str] = []
    negative: set[int] = set()
    clause, place, negated = 0, 0.0, False
    for at, kind, written, quantity in _pieces(text, tongue):
        word = fold(written)
        if kind == "word":
            in_denied_list = negated and word == "," and _DENIED_LIST.match(text, at)
            if not in_denied_list and (not word[0].isalnum() or word in words.CLAUSE_WORDS):
                clause, place, negated = clause + 1, place + (1 if word in ",(" else 2), False
            if word in words.NEGATIONS or word in words.DENIALS or word == "non":
                # "The bridge failed" denies nothing.
                negated = not word.startswith("fail") or f"{written} to " in text
                negative |= {clause} if negated and word != "non" else set()
            if word not in _ORDER_WORDS and (
                word in stops or not word[0].isalnum() or word == "non"
            ):
                glue.append(word)
                continue
        stems = () if quantity else name_stems(written) if kind == "name" else (stem(word),)
        senses = frozenset(stems).union(
            *(_SYNONYMS.get(one, ()) for one in stems if kind == "word")
        )
        # Numbers take up no room: in "rose from 12% to 15%" both are as near to "rose".
        place += 0 if items and items[-1].quantity and quantity else 1
        bracketed = text.rfind("(", 0, at) > text.rfind(")", 0, at)
        items.append(
            Item(
                kind, written, stems, senses, (*glue,), clause, place, negated, bracketed, quantity
            )
        )
        negated, glue = negated and "non" not in glue, []
    every_stem = frozenset(one for item in items for one in item.stems)
    return Reading(text, tuple(items), every_stem, frozenset(negative))


def _tidied(sentence: str) -> str:
    text = unicodedata.normalize("NFKC", strip_footnotes(sentence))
    text = _MARKUP.sub("", html.unescape(text))
    text = without_addresses(text) if "/" in text else text
    text = " ".join(re.sub(r"[*`\u00ad\u200b]|^\s*(?:[#>•-]+|\d\d?[.)])\s", "", text).split())
    text = _CONTRACTION.sub(lambda short: f"{short[1] or 'can'} not", text)
    return _LIFESPAN.sub(r"born \1, died \2)", _NO_NEGATION.sub("also", text))


def _pieces(text: str, tongue: str | None) -> Iterator[tuple[int, Kind, str, Quantity | None]]:
    quantities = find_quantities(text, decimal_comma=tongue in _DECIMAL_COMMA)
    found: list[tuple[int, Kind, str, Quantity | None]] = []
    rest = text
    for quantity in quantities:
        found.append((quantity.start, "number", text[quantity.start : quantity.end], quantity))
        rest = _blanked(rest, quantity.start, quantity.end, "0")
    for start, end in name_spans(rest):
        found.append((start, "name", text[start:end], None))
        rest = _blanked(rest, start, end, " ")
    for quantity in quantities:
        rest = _blanked(rest, quantity.start, quantity.end, " ")
    for token in _TOKEN.finditer(rest):
        if not is_unspaced(token[0]):
            found.append((token.start(), "word", token[0], None))
            continue
        for part in _UNSPACED_NEGATION.sub(" not ", token[0]).split():
            pairs = [part] if part == "not" else character_pairs(part)
            found += [(token.start(), "word", pair, None) for pair in pairs]
    found.sort(key=lambda piece: piece[0])
    return (piece for piece in found if piece[2].isascii() or fold(piece[2]))


def _blanked(text: str, start: int, end: int, filler: str) -> str:
    return text[:start] + filler * (end - start) + text[end:]


@functools.lru_cache(maxsize=4096)
def name_stems(name: str) -> tuple[str, ...]:
    """The words that make a name what it is: no titles, initials or joining words."""
    parts = re.findall(r"[^\W_]+", fold(re.sub(r"(?<=\b\w)\.(?=\w\b)", "", name)))
    dropped = words.NAME_TRIMMINGS | words.NAME_JOINERS | {"the", "and", "for"}
    # A last letter is no initial: it tells vitamin C from vitamin D.
    kept = [part for part in parts[:-1] if len(part) > 1] + parts[-1:]
    return tuple(stem(part) for part in [part for part in kept if part not in dropped] or parts)


def is_spelling(one: str, other: str) -> bool:
    """Whether two stems are one name, as Brazil and Brazilian are."""
    if one == other or other in _PLACES.get(one, ()):
        return True
    if one[:4] != other[:4]:
        return False
    short, long = sorted((one, other), key=len)
    return len(short) > 3 and long.removeprefix(short) in ("n", "an", "ian", "es", "i", "s")


def same_name(one: Item, other: Item) -> bool:
    """Whether either name is the other, a shorter form of it, or its initials."""
    if _openings(one.stems).isdisjoint(_openings(other.stems)):
        return abbreviates(one, other) or abbreviates(other, one)
    return any(
        all(any(is_spelling(part, whole) for whole in b.stems) for part in a.stems)
        or abbreviates(a, b)
        for a, b in ((one, other), (other, one))
    )


@functools.lru_cache(maxsize=4096)
def _openings(stems: tuple[str, ...]) -> frozenset[str]:
    """Two spellings of a name share one of these, which rules out most pairs at once."""
    return frozenset(kin[:4] for part in stems for kin in _PLACES.get(part, (part,)))


def abbreviates(short: Item, long: Item) -> bool:
    if len(long.stems) < 2 or len(short.stems) != 1:
        return False
    initials = "".join(part[0] for part in long.stems)
    letters = fold(short.text).replace(".", "")
    # "American" stands for the United States through "US".
    return (short.text.isupper() and letters == initials) or initials in _PLACES.get(
        short.stems[0], ()
    )


def alike(one: Item, other: Item) -> bool:
    """Whether `other` is the same number, name or word as `one`."""
    if one.quantity and other.quantity:
        return bears_out(one.quantity, other.quantity)
    return same_name(one, other) if one.kind == other.kind == "name" else one.echoes(other)
