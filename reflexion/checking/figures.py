"""Whether each number of a claim is in the evidence, and said there of the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.quantities import CALENDAR, Quantity, bears_out, comparable
from reflexion.checking.reading import Item, Reading, alike, read
from reflexion.checking.text import stem, terms
from reflexion.checking.units import UNITS

# Another number takes a claimed one's place if it is tied this much closer to the same words.
CLOSER = 2.0
FAINT = 0.2
HEADING_DISTANCE = 4.0
REACH = 20


@dataclass
class Figures:
    """`wrong` is a reason if the evidence gives something else, `absent` if it gives nothing."""

    sentences: list[Sentence] = field(default_factory=list)
    found: list[Item] = field(default_factory=list)
    wrong: str = ""
    absent: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class _Given:
    sentence: Sentence
    item: Item
    quantity: Quantity
    tie: float


def match_figures(claim: Reading, sentences: Sequence[Sentence]) -> Figures:
    figures = Figures()
    for item in claim.items:
        if claimed := item.quantity:
            _match(claim, item, claimed, sentences, figures)
    return figures


def _match(
    claim: Reading, item: Item, claimed: Quantity, sentences: Sequence[Sentence], into: Figures
) -> None:
    given = [
        _Given(sentence, other, quantity, _tie(claim, item, sentence, other))
        for sentence in sentences
        for other in sentence.reading.items
        if (quantity := other.quantity)
        if comparable(claimed, quantity) or claimed.value == quantity.value
    ]
    given.sort(key=lambda one: -one.tie)
    fitting = [one for one in given if _fits(claimed, one)]
    same_words = {one.item.text for one in fitting}
    rivals = [
        one
        for one in given
        if one.item.text not in same_words and one.tie >= (1 if one.quantity.minor else FAINT)
    ]
    if not fitting:
        if rivals and not (claimed.minor and rivals[0].tie < 1):
            into.wrong = into.wrong or _instead(claim, item, rivals[0])
        elif _is_dated(claimed, sentences):
            into.found.append(item)
        elif not claimed.minor:
            into.absent = into.absent or f"the passage does not give {_with_noun(claim, item)}"
        return
    match = fitting[0]
    rivals = [one for one in rivals if comparable(claimed, one.quantity)]
    into.found.append(item)
    into.sentences.append(match.sentence)
    if claimed.minor and not rivals:
        return
    for rival in rivals:
        if all(_takes_its_place(claim, item, rival, one) for one in fitting):
            into.wrong = into.wrong or _instead(claim, item, rival)
    if rivals and all(
        {item.preposition, one.item.preposition} == {"from", "to"} for one in fitting
    ):
        into.wrong = into.wrong or (
            f"the passage says {match.item.preposition} {match.item.text}, "
            f"not {item.preposition} {item.text}"
        )
    elif all(_counts_something_else(claim, item, one) for one in fitting):
        into.doubt = into.doubt or _instead(claim, item, match)
    elif all(_stands_apart(claim, one) for one in fitting):
        into.doubt = into.doubt or f"the passage gives {item.text} for something else"


def _takes_its_place(claim: Reading, item: Item, rival: _Given, match: _Given) -> bool:
    """Whether the evidence says of `rival`, and not of `match`, what the claim says of `item`."""
    noun = _noun(claim, item)
    counts_it, rival_counts_it = (
        any(
            mine.echoes(theirs) for mine in noun for theirs in _noun(one.sentence.reading, one.item)
        )
        for one in (match, rival)
    )
    if counts_it != rival_counts_it and rival.quantity.kind == "count":
        return rival_counts_it
    if match.tie < 1 <= rival.tie and rival.tie > match.tie * CLOSER:
        return True
    # Parallel statements, such as "4 in 2023 and 5 in 2024", differ by a number or a name.
    apart = rival.sentence is not match.sentence
    near_match, near_rival = (
        one.sentence.reading.items if apart else one.sentence.reading.clause_of(one.item)
        for one in (match, rival)
    )
    mine = [word for word in claim.items if word is not item and abs(word.place - item.place) <= 5]
    with_match, with_rival = (
        {word for word in mine if any(alike(word, other) for other in near)}
        for near in (near_match, near_rival)
    )
    if apart and not with_match <= with_rival:
        return False
    others = [other for other in near_match if not any(alike(word, other) for word in claim.items)]
    return any(
        _is_counterpart(word, other) and word.clause <= item.clause
        for word in with_rival - with_match
        for other in others
        if word.quantity or with_match <= with_rival
    )


def _is_counterpart(word: Item, other: Item) -> bool:
    if word.quantity and other.quantity:
        return comparable(word.quantity, other.quantity)
    return word.kind == other.kind == "name" and word.preposition == other.preposition


def _stands_apart(claim: Reading, given: _Given) -> bool:
    """Whether the number's sentence is about something else. A dateline is about the whole page."""
    reading = given.sentence.reading
    others = [other for other in reading.items if other.text != given.item.text]
    shared = any(alike(word, other) for word in claim.items for other in others)
    return not shared and bool(claim.stems and reading.of("word")) and reading.text.endswith(".")


def _fits(claimed: Quantity, given: _Given) -> bool:
    if bears_out(claimed, given.quantity):
        return True
    bare = (claimed.kind, given.quantity.kind).count("count") == 1
    if claimed.value != given.quantity.value or not bare:
        return False
    if claimed.kind == "count":
        return given.quantity.kind not in CALENDAR and given.tie >= 1
    # A bare number has the unit that its passage names, and an age is in years.
    named = terms(given.sentence.quote.passage.text)
    if claimed.unit == UNITS["year"] and _noun(given.sentence.reading, given.item) == []:
        return True
    spellings = (stem(name) for name, unit in UNITS.items() if unit == claimed.unit)
    return not _noun(given.sentence.reading, given.item) and not named.isdisjoint(spellings)


def _is_dated(claimed: Quantity, sentences: Sequence[Sentence]) -> bool:
    """Whether a heading or the source's date holds the quantity, as in "Annual report 2024"."""
    labels = {f"{s.heading.text} | {s.quote.passage.date or ''}" for s in sentences}
    stated = (item.quantity for label in labels for item in read(label).items)
    return any(quantity and bears_out(claimed, quantity) for quantity in stated)


def _tie(claim: Reading, item: Item, sentence: Sentence, given: Item) -> float:
    """How much the two numbers keep the same company. A shared neighbour adds 1."""
    at = sentence.reading.items.index(given)
    around = sentence.reading.items[max(at - REACH, 0) : at + REACH]
    total = 0.0
    for word in claim.items:
        if word.quantity and word.text == item.text:
            continue
        distances = [HEADING_DISTANCE] if is_stated(word, sentence.heading.stems) else []
        if word.quantity or is_stated(word, sentence.reading.stems):
            echoes = (other for other in around if other is not given and alike(word, other))
            distances += [max(abs(other.place - given.place), 1) for other in echoes]
        if distances:
            total += 1 / (min(distances) * max(abs(word.place - item.place), 1))
    return total


def _noun(reading: Reading, item: Item) -> list[Item]:
    """The words that a number counts."""
    noun: list[Item] = []
    while (following := reading.beside(item, len(noun) + 1)) and len(noun) < 3:
        if following.glue or following.quantity:
            break
        noun.append(following)
    return noun


def _counts_something_else(claim: Reading, item: Item, given: _Given) -> bool:
    mine, theirs = _noun(claim, item), _noun(given.sentence.reading, given.item)
    if not (mine and theirs and item.quantity and item.quantity.kind == "count"):
        return False
    shared = any(a.echoes(b) for a in mine for b in given.sentence.reading.clause_of(given.item))
    return not shared and not is_stated(theirs[0], claim.stems)


def _with_noun(reading: Reading, item: Item) -> str:
    counted = _noun(reading, item)[:1] if item.quantity and item.quantity.kind == "count" else []
    return " ".join(part.text for part in (item, *counted))


def _instead(claim: Reading, item: Item, given: _Given) -> str:
    theirs = _with_noun(given.sentence.reading, given.item)
    return f"the passage says {theirs}, not {_with_noun(claim, item)}"
