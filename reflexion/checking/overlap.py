"""Whether the quotes hold enough of a claim's words."""

from collections.abc import Sequence

from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.polarity import restated
from reflexion.checking.reading import Item, Reading
from reflexion.checking.roles import is_verb
from reflexion.checking.text import terms

# The quotes must hold more than this share of a claim's names, numbers and words.
ENOUGH = 0.5


def missing_items(
    claim: Reading, chosen: Sequence[Sentence], strangers: list[Item], numbers: list[Item]
) -> list[Item]:
    """`strangers` are the names that were not found, and `numbers` the numbers that were."""
    said = frozenset[str]().union(*(s.reading.stems | s.heading.stems for s in chosen))
    said |= terms(" ".join(item.text for s in chosen for item in s.reading.of("number")))
    found = {*numbers, *claim.of("name")} - {*strangers}
    found |= {word for word in claim.of("word") if is_stated(word, said)}
    found |= restated(claim, chosen)
    return [item for item in claim.items if item not in found]


def says_too_much(claim: Reading, missing: list[Item], question: str) -> bool:
    def found(items: Sequence[Item]) -> float:
        return sum(item not in missing for item in items) / len(items) if items else 1.0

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
    if len(missing) != 1 or missing[0].kind != "word":
        return False
    word = missing[0]
    previous, following = claim.beside(word, -1), claim.beside(word, 1)
    ends_phrase = following is None or following.clause != word.clause or following.preposition
    if previous is None or not ends_phrase or (is_verb(word) and not word.preposition):
        return False
    rivals = (
        sentence.reading.beside(other, 1)
        for sentence in chosen
        for other in sentence.reading.items
        if previous.echoes(other) or previous.text == other.text
    )
    return any(
        rival.kind == "word" and not is_stated(rival, claim.stems)
        for rival in rivals
        if rival and (rival.preposition == word.preposition or following is None)
    )
