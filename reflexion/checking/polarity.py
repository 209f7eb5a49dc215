"""Whether a claim says the opposite of its evidence, by a negation or by a contrary word."""

import re
from collections.abc import Iterator, Sequence

from reflexion.checking import words
from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.reading import Item, Reading, alike
from reflexion.checking.text import fold, stem

_SCALES = [[frozenset(map(stem, side)) for side in sides] for sides in words.ALTERNATIVES]
_ON_A_SCALE = frozenset(one for sides in _SCALES for side in sides for one in side)
_INTENTIONS = frozenset(map(stem, words.INTENTIONS))
_SOFTENS = re.compile(r"\b(?:can|may|might|could|will|would|possibl|potential|likely|plan|expect)")
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")


def negation(claim: Reading, chosen: Sequence[Sentence], sentences: Sequence[Sentence]) -> str:
    """The reason, if one of the claim and the evidence denies what the other asserts."""
    for sentence in chosen:
        reading = sentence.reading
        if reading.stems == claim.stems and _negations(reading) != _negations(claim):
            differing = next(item for item in claim.items + reading.items if item.negated)
            return f'the passage says the opposite: "{_excerpt(reading, differing)}"'
    for item in claim.items:
        places = [
            (sentence, other)
            for sentence in sentences
            if is_stated(item, sentence.reading.stems)
            for other in sentence.reading.items
            if item.echoes(other)
        ]
        if not (item.negated or any(other.negated and s in chosen for s, other in places)):
            continue
        if not places:
            continue

        def agrees(sentence: Sentence, other: Item, item: Item = item) -> bool:
            if item.negated:
                return other.negated or _is_denied(claim, sentence.reading, other)
            return not other.negated or item.clause in claim.negative_clauses

        sentence, other = max(
            places, key=lambda at: (_likeness(claim, item, at[0].reading, at[1]), agrees(*at))
        )
        if agrees(sentence, other) or _is_restated(claim, item, sentence.reading, other):
            continue
        if (
            _opens_scope(claim, item)
            or _opens_scope(sentence.reading, other)
            or _is_mirrored(claim, item, sentence.reading, other)
        ):
            return f'the passage says the opposite: "{_excerpt(sentence.reading, other)}"'
    return ""


def _negations(reading: Reading) -> int:
    """How many things are denied. "Neither A nor B" and "not A or B" both deny two."""
    markers = words.NEGATIONS | {"non", "or"}
    return sum(item.negated and not markers.isdisjoint(item.glue) for item in reading.items)


def unfounded_negation(claim: Reading, chosen: Sequence[Sentence]) -> str:
    """The reason, if the claim denies something and the evidence denies nothing."""
    denied = [item for item in claim.items if item.negated]
    given = (item for sentence in chosen for item in sentence.reading.items)
    if not denied or any(item.negated for item in given):
        return ""
    if any(any(_contraries(item, sentence.reading)) for item in denied for sentence in chosen):
        return ""
    return f'the passage does not deny this: "{_excerpt(claim, denied[0])}"'


def overstated(claim: Reading, chosen: Sequence[Sentence]) -> str:
    """The reason, if the claim gives as fact what the evidence says may happen or is planned."""
    if any(_is_hedged(claim, item) for item in claim.items) or _SOFTENS.search(claim.text):
        return ""
    for item in claim.of("word"):
        uses = [(s.reading, o) for s in chosen for o in s.reading.items if item.echoes(o)]
        if uses and not item.negated and all(_is_hedged(*use) for use in uses):
            return f'the passage says less: "{_excerpt(*uses[0])}"'
    return ""


def _is_hedged(reading: Reading, item: Item) -> bool:
    previous = reading.beside(item, -1)
    is_intended = previous and item.glue == ("to",) and not _INTENTIONS.isdisjoint(previous.stems)
    is_runner_up = previous and previous.quantity and previous.quantity.kind == "ordinal"
    if is_runner_up and item.text.endswith("est") and not item.glue:
        return True  # The second largest is not the largest.
    return bool(is_intended or (item.glue and item.glue[-1] in words.HEDGES))


def contrary_word(claim: Reading, chosen: Sequence[Sentence]) -> str:
    """The reason, if the evidence has a word such as "fell" where the claim has "rose"."""
    said = frozenset[str]().union(*(sentence.reading.stems for sentence in chosen))
    for item in claim.items:
        if item.kind == "name":
            continue
        for sentence in chosen:
            reading = sentence.reading
            for other in _contraries(item, reading):
                if other.negated != item.negated or is_stated(other, claim.stems):
                    continue
                if is_stated(item, said) and not _is_bound_elsewhere(claim, item, reading, other):
                    continue
                if _share_a_neighbour(claim, item, reading, other):
                    return f'the passage says "{other.text}", not "{item.text}"'
    return ""


def _contraries(item: Item, reading: Reading) -> Iterator[Item]:
    word = fold(item.text)
    mine = item.stems[0] if item.stems else word
    rivals: set[str] = set()
    if mine in _ON_A_SCALE:
        for sides in _SCALES:
            if any(mine in side for side in sides):
                rivals.update(*(side for side in sides if mine not in side))
    for other in reading.items:
        if not rivals and len(other.text) - len(word) not in (-3, -2, 2, 3):
            continue
        theirs = fold(other.text)
        short, long = (word, theirs) if len(word) < len(theirs) else (theirs, word)
        prefixed = len(short) > 3 and long.removesuffix(short) in _NEGATING_PREFIXES
        is_rival = (other.stems or (theirs,))[
            0
        ] in rivals and theirs != "close"  # As in "close to".
        if other.kind != "name" and (prefixed or is_rival):
            yield other


def _neighbours(reading: Reading, item: Item, reach: int) -> list[Item]:
    return [o for o in reading.items if o is not item and abs(o.place - item.place) <= reach]


def _share_a_neighbour(claim: Reading, item: Item, reading: Reading, other: Item) -> bool:
    if item.stems in (("befor",), ("after",)):
        # "A before B" is "B after A", so only the word that follows tells.
        mine, theirs = claim.beside(item, 1), reading.beside(other, 1)
        return bool(mine and theirs and alike(mine, theirs))
    around = _neighbours(reading, other, 2)
    return any(alike(near, there) for near in _neighbours(claim, item, 2) for there in around)


def _is_bound_elsewhere(claim: Reading, item: Item, reading: Reading, contrary: Item) -> bool:
    """For "costs rose" against "sales rose and costs fell"."""
    subject = claim.beside(item, -1)

    def follows_subject(other: Item) -> bool:
        previous = reading.beside(other, -1)
        return bool(subject and previous and alike(subject, previous))

    own = [other for other in reading.items if item.echoes(other)]
    has_another = all(reading.clause_of(o)[0] is not o and not follows_subject(o) for o in own)
    return bool(own) and has_another and follows_subject(contrary)


def _is_denied(claim: Reading, reading: Reading, item: Item) -> bool:
    """Whether the item's clause is negative, or one that leaves it out is: "but not on Mondays"."""
    following = [other for other in reading.items if other.clause - item.clause in (1, 2)]
    elliptical = any(
        other.negated and is_stated(other, claim.stems)
        for other in following
        if words.AUXILIARIES.isdisjoint(reading.clause_of(other)[0].glue)
    )
    return elliptical or item.clause in reading.negative_clauses


def _likeness(claim: Reading, item: Item, reading: Reading, other: Item) -> tuple[int, int]:
    """How many other words the two items' clauses share, and how many their sentences do."""
    theirs = [there for there in reading.clause_of(other) if there is not other]
    shared = sum(any(alike(a, b) for b in theirs) for a in claim.clause_of(item) if a is not item)
    return shared, len(claim.stems & reading.stems)


def _opens_scope(reading: Reading, item: Item) -> bool:
    """Whether this is the item that a negation governs, the word after it, or one of a list."""
    scope = [other for other in reading.clause_of(item) if other.negated]
    listed = item in scope and bool({",", "or", "nor"} & set(item.glue))
    return listed or item in scope[: 2 if item.kind == "word" else 1]


def _is_mirrored(claim: Reading, item: Item, reading: Reading, other: Item) -> bool:
    """Whether most of the claim's clause lies under the negation: "no evidence that ..."."""
    scope = [there for there in reading.clause_of(other) if there.negated]
    clause = claim.clause_of(item)
    return sum(any(alike(a, b) for b in scope) for a in clause) * 2 > max(len(clause), 2)


def _is_restated(claim: Reading, item: Item, reading: Reading, other: Item) -> bool:
    """For "closed on Mondays" against "not open on Mondays"."""
    mine, theirs = claim.clause_of(item), reading.clause_of(other)
    return any(there in theirs for word in mine for there in _contraries(word, reading))


def _excerpt(reading: Reading, item: Item) -> str:
    """The words around an item."""
    at = max(reading.text.find(item.text), 0)
    before, after = reading.text[:at].split()[-5:], reading.text[at:].split()[:4]
    return " ".join(before + after).strip(".,;")


def restated(claim: Reading, chosen: Sequence[Sentence]) -> set[Item]:
    """The words that the evidence gives as their negated opposite: "closed" for "not open"."""
    denying = [s for s in chosen if any(other.negated for other in s.reading.items)]
    return {
        item
        for item in claim.of("word")
        for sentence in chosen
        if item.negated or sentence in denying
        if any(other.negated != item.negated for other in _contraries(item, sentence.reading))
    }
