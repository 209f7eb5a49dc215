"""Finds a name or a number that was put in another's place in a near copy of a sentence."""

from collections.abc import Sequence

from reflexion.checking.evidence import Sentence
from reflexion.checking.quantities import comparable
from reflexion.checking.reading import Item, Reading, alike
from reflexion.checking.roles import MUTUAL

# How many items in a row must line up around a place, for it to be the same place.
ALIGNED = 2
_IGNORED = frozenset(["a", "an", "the", ",", "(", ")"])


def substitution(claim: Reading, sentences: Sequence[Sentence], kind: str) -> str:
    """The reason, if the evidence has something else just where the claim has this `kind`."""
    is_mutual = not MUTUAL.isdisjoint(claim.stems)
    for at, item in enumerate(claim.items):
        if item.kind != kind or (item.quantity and item.quantity.minor):
            continue
        places = [
            (_alignment(claim, at, sentence.reading, there), sentence, other)
            for sentence in sentences
            if not claim.stems.isdisjoint(sentence.reading.stems)
            for there, other in enumerate(sentence.reading.items)
            if _is_same_sort(item, other)
        ]
        own = max((run for run, _, other in places if _may_be(item, other)), default=0)
        for run, sentence, other in sorted(places, key=lambda place: -place[0]):
            if run < own + ALIGNED or _may_be(item, other):
                break
            if is_mutual and any(alike(other, name) for name in claim.of("name")):
                continue
            if not _is_excused(item, other, sentence, sentences):
                return f"the passage says {other.text}, not {item.text}"
    return ""


def _is_same_sort(item: Item, other: Item) -> bool:
    if item.quantity and other.quantity:
        return comparable(item.quantity, other.quantity)
    return item.kind == other.kind


def _may_be(item: Item, other: Item) -> bool:
    """Ed Wood may be Edward Wood, but Marie Curie is not Pierre Curie."""
    if alike(item, other):
        return True
    return bool(item.stems and other.stems) and (
        item.stems[-1] == other.stems[-1] and item.stems[0][:2] == other.stems[0][:2]
    )


def _alignment(claim: Reading, at: int, evidence: Reading, there: int) -> int:
    """How many items on either side are the same, and joined by the same words."""
    total = 0
    for step in (-1, 1):
        mine, theirs = at + step, there + step
        while 0 <= mine < len(claim.items) and 0 <= theirs < len(evidence.items):
            joint = max(-step, 0)
            glues = (claim.items[mine + joint].glue, evidence.items[theirs + joint].glue)
            a, b = claim.items[mine], evidence.items[theirs]
            if set(glues[0]) - _IGNORED != set(glues[1]) - _IGNORED:
                break
            if not (a.text == b.text or alike(a, b)):
                break
            # The two halves of a date are one item to the eye.
            total += a.text != claim.items[mine - step].text
            mine, theirs = mine + step, theirs + step
    return total


def _is_excused(item: Item, rival: Item, sentence: Sentence, sentences: Sequence[Sentence]) -> bool:
    """Whether the claim may hold all the same, as another member of a list or another name."""
    items = sentence.reading.items
    at = items.index(rival)
    is_there = item.kind == "name" and any(_may_be(item, other) for other in items[:at])
    ends_an_aside = bool(items[at + 1 :]) and items[at + 1].glue[:1] == (",",) and not item.glue
    if is_there and (rival.bracketed > item.bracketed or ends_an_aside):
        return True
    if rival.preposition and not item.preposition and item.kind == "name":
        return True
    for step in (-1, 1):
        near = at + step
        while 0 <= near < len(items) and items[near].kind == item.kind:
            if not set(items[near + max(-step, 0)].glue) <= _IGNORED | {"and", "or", "s", "in"}:
                break
            if _may_be(item, items[near]):
                return True
            near += step
    if item.kind != "name":
        return False
    is_subject = rival is items[0] and sentence.quote.start == 0
    if is_subject and any(alike(item, title) for title in sentence.heading.of("name")[:1]):
        return True
    # "Based in Italy" may rest on "based in Rome" and a second passage that puts Rome in Italy.
    return any(
        any(alike(item, name) for name in other.reading.of("name"))
        and any(alike(rival, name) for name in other.reading.of("name")[:1])
        for other in sentences
        if other.quote.passage.id != sentence.quote.passage.id
    )
