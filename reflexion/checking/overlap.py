"""Whether the quotes hold enough of a claim's words."""

from collections.abc import Sequence

from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.polarity import restated
from reflexion.checking.reading import Item, Reading, alike
from reflexion.checking.roles import is_verb
from reflexion.checking.text import stem, terms
from reflexion.checking.words import AUXILIARIES, LIGHT_WORDS

# The quotes must hold more than this share of a claim's names, numbers and words.
ENOUGH = 0.5
_ROOT = 5
_LIGHT = frozenset(map(stem, LIGHT_WORDS))


def missing_items(
    claim: Reading, chosen: Sequence[Sentence], strangers: list[Item], numbers: list[Item]
) -> list[Item]:
    """`strangers` are the names that were not found, and `numbers` the numbers that were."""
    said = frozenset[str]().union(*(s.reading.stems | s.heading.stems for s in chosen))
    said |= terms(" ".join(item.text for s in chosen for item in s.reading.of("number")))
    found = {*numbers, *claim.of("name")} - {*strangers}
    found |= {word for word in claim.of("word") if is_stated(word, said)}
    found |= restated(claim, chosen)
    return [item for item in claim.items if item not in found and not _is_derived(item, said)]


def _is_derived(item: Item, said: frozenset[str]) -> bool:
    """Whether the evidence has the word in another form: "employment" for "employer"."""
    root = item.stems[0] if item.kind == "word" else ""
    return len(root) >= _ROOT and any(
        len(other) >= _ROOT and (other.startswith(root) or root.startswith(other)) for other in said
    )


def share_found(items: Sequence[Item], missing: Sequence[Item]) -> float:
    """A light word, such as "became", counts only where it is found."""
    absent = [item for item in items if item in missing]
    weighty = sum(item.kind != "word" or item.stems[0] not in _LIGHT for item in absent)
    found = len(items) - len(absent)
    return found / (found + weighty) if found else float(not items)


def says_too_much(claim: Reading, missing: list[Item], question: str) -> bool:
    def found(items: Sequence[Item]) -> float:
        return share_found(items, missing)

    # What the claim adds to the question is the answer itself.
    news = [item for item in claim.items if not is_stated(item, terms(question))]
    added_clauses = (
        [other for other in claim.clause_of(item) if other.place >= item.place]
        for item in missing
        if is_verb(item) and {"and", "that", "which", "who"} & set(item.glue)
    )
    return (
        found(claim.items) <= ENOUGH
        or found(news) < ENOUGH
        or not found(claim.of("word"))
        or any(len(clause) > 1 and not found(clause) for clause in added_clauses)
    )


def swaps_a_noun(claim: Reading, missing: list[Item], chosen: Sequence[Sentence]) -> bool:
    """Whether a near copy has another noun in one place: "in biology" for "in chemistry"."""
    is_one_phrase = len(missing) == 1 or (len(missing) == 2 and _runs_on(claim, *missing))
    if not is_one_phrase or any(w.kind != "word" or w.stems[0] in _LIGHT for w in missing):
        return False
    word = missing[0]
    previous, following = claim.beside(word, -1), claim.beside(missing[-1], 1)
    rest = [item for item in claim.of("word") if item not in missing]
    copies = [s.reading for s in chosen if all(is_stated(kept, s.reading.stems) for kept in rest)]
    if previous is None:
        return bool(following) and _swaps_the_subject(claim, missing, copies)
    ends_phrase = following is None or following.clause != word.clause or following.preposition
    if not ends_phrase or (is_verb(word) and not word.preposition):
        return False
    rivals = (c.beside(other, 1) for c in copies for other in c.items if alike(previous, other))
    return any(
        rival.kind == "word" and not is_stated(rival, claim.stems)
        for rival in rivals
        if rival and (rival.preposition == word.preposition or following is None)
    )


def _swaps_the_subject(claim: Reading, subject: list[Item], copies: list[Reading]) -> bool:
    """For "the bridge is long" against "the tunnel is long"."""
    predicate = claim.items[len(subject)]
    if not (is_verb(predicate) or AUXILIARIES & set(predicate.glue)):
        return False
    if not subject[0].glue and subject[0].text.istitle() and is_verb(predicate):
        return True  # Perhaps a name that ends like a common word, such as Sanders.
    rivals = (c.beside(other, -1) for c in copies for other in c.items if alike(predicate, other))
    return any(
        r and r.kind == "word" and "the" in r.glue and not is_stated(r, claim.stems) for r in rivals
    )


def _runs_on(claim: Reading, first: Item, second: Item) -> bool:
    return claim.beside(first, 1) is second and not second.glue
