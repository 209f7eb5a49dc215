"""Works out a comparison, such as "A is older than B", that two passages leave to the reader."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.quantities import CALENDAR
from reflexion.checking.reading import Item, Reading, alike, same_name

_COMPARES = re.compile(
    r"\b(?:(?P<earlier>older|earlier|before|first(?=\W*$|,))|(?P<later>younger|newer|later|after"
    r"|more recent(?:ly)?)|(?P<more>more|larger|bigger|taller|higher|longer|heavier|greater|faster"
    r"|wider|deeper)|(?P<less>less|fewer|smaller|shorter|lower|lighter|slower))\b"
)


class Outcome(NamedTuple):
    holds: bool
    figures: str
    sentences: list[Sentence]


def not_of_both(claim: Reading, sentences: Sequence[Sentence]) -> str:
    """The reason, if "A and B are both X" rests on a passage for each, and one has no X."""
    first, second, *rest = claim.items if len(claim.items) > 2 else (None, None)
    if not (first and second and first.kind == second.kind == "name" and _joins(claim, second)):
        return ""
    passages: defaultdict[str, list[Item]] = defaultdict(list)
    for sentence in sentences:
        passages[sentence.quote.passage.id] += [*sentence.reading.items, *sentence.heading.items]
    about = [
        [own for own in passages.values() if any(alike(subject, item) for item in own)]
        for subject in (first, second)
    ]
    if about[0] == about[1]:
        return ""
    for subject, own in zip((first, second), about, strict=True):
        said = [item for items in own for item in items]
        lacking = [item for item in rest if not any(alike(item, other) for other in said)]
        if any(item.kind != "word" for item in lacking) or len(lacking) == len(rest):
            return f'the passages do not say "{lacking[0].text}" of {subject.text}'
    return ""


def _joins(claim: Reading, name: Item) -> bool:
    return "and" in name.glue or ("or" in name.glue and "both" in claim.text)


def comparing_word(claim: Reading, chosen: Sequence[Sentence]) -> re.Match[str] | None:
    """The word by which the claim ranks two names, unless the evidence uses it too."""
    for word in _COMPARES.finditer(claim.text):
        before, after = claim.text[: word.start()], claim.text[word.end() :]
        sides = [[n for n in claim.of("name") if n.text in part] for part in (before, after)]
        ranks = re.match(r"(?: \w+){0,3} than \D| (?:the )?[A-Z]", after)
        if ranks and all(sides) and not any(word[0] in s.reading.text for s in chosen):
            return word
    return None


def work_out(claim: Reading, word: re.Match[str], sentences: Sequence[Sentence]) -> Outcome | None:
    """None if the passages give no figure for each side."""
    names = claim.of("name")
    first = names[0]
    second = next(name for name in names if name.text in claim.text[word.end() :])
    by_date = word.lastgroup in ("earlier", "later")
    one, other = (_figure(claim, name, sentences, by_date) for name in (first, second))
    if not (one and other and one[1].quantity and other[1].quantity) or one[1] is other[1]:
        return None
    a, b = one[1].quantity, other[1].quantity
    if a.kind != b.kind or a.amount == b.amount:
        return None
    holds = (a.amount < b.amount) == (word.lastgroup in ("earlier", "less"))
    figures = f"{one[1].text} for {first.text} and {other[1].text} for {second.text}"
    return Outcome(holds, figures, [one[0], other[0]])


def _figure(
    claim: Reading, name: Item, sentences: Sequence[Sentence], by_date: bool
) -> tuple[Sentence, Item] | None:
    """The figure for `name` that lies nearest to the claim's own words, or else its first."""
    options = []
    topic: list[Item] = []
    for sentence in sentences:
        reading = sentence.reading
        if sentence.quote.start == 0 or reading.items[:1] == tuple(reading.of("name")[:1]):
            topic = reading.of("name")[:1] or sentence.heading.of("name")[:1]
        if not any(same_name(name, other) for other in topic + sentence.heading.of("name")):
            continue
        cues = [item for item in reading.of("word") if is_stated(item, claim.stems)]
        for item in reading.of("number"):
            kind = item.quantity.kind if item.quantity and not item.quantity.minor else "ordinal"
            if kind == "year" if by_date else kind not in (*CALENDAR, "ordinal"):
                distance = min((abs(cue.place - item.place) for cue in cues), default=99)
                options.append((distance, sentence, item))
    if not options:
        return None
    distance, sentence, item = min(options, key=lambda option: option[0])
    return (sentence, item) if by_date or distance <= 2 or len(options) == 1 else None
