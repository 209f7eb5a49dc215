"""Whether each name of a claim is in the evidence, and plays the same part there."""

import re
from collections import defaultdict
from collections.abc import Sequence

from reflexion.checking import words
from reflexion.checking.evidence import Sentence, vocabulary
from reflexion.checking.reading import Item, Reading, abbreviates, alike, is_spelling, same_name
from reflexion.checking.text import fold, stem, terms

Roles = dict[str, list[Item]]

MUTUAL = frozenset(map(stem, words.MUTUAL))
_BE = frozenset(["is", "are", "was", "were", "be", "been", "being"])
_SAME_ROLE = {"at": "in", "on": "in", "near": "in", "into": "to"}


def missing_names(claim: Reading, sentences: Sequence[Sentence], question: str) -> list[Item]:
    """The names of the claim that neither the passages nor their titles have."""
    readings = {reading for s in sentences for reading in (s.reading, s.heading)}
    given = [item for reading in readings for item in reading.of("name")]
    passages = {id(s.quote.passage): s.quote.passage for s in sentences}.values()
    known = frozenset[str]().union(*map(vocabulary, passages), *(r.stems for r in readings))
    return [name for name in claim.of("name") if not _is_given(name, given, known, terms(question))]


def _is_given(name: Item, given: list[Item], known: frozenset[str], asked: frozenset[str]) -> bool:
    if any(abbreviates(name, other) or abbreviates(other, name) for other in given):
        return True
    absent = [
        part
        for part in name.stems
        if part not in known and not any(is_spelling(part, one) for o in given for one in o.stems)
    ]
    related = [other for other in given if name.echoes(other)]
    agrees = any(same_name(name, other) for other in related)
    if not absent:
        # John Smith is not to be put together from John Doe and Jane Smith.
        pieced = len(name.stems) == 2 and all(
            any(other.stems[at] == name.stems[at] for other in related if len(other.stems) == 2)
            for at in (0, 1)
        )
        return agrees or not pieced
    # A source may use the short form of a name that the question gave in full.
    return agrees and (
        asked.issuperset(absent) or len(name.stems) - len(absent) >= max(2, len(absent))
    )


def swapped_role(claim: Reading, chosen: Sequence[Sentence]) -> str:
    """The reason, if wherever the evidence uses a word of the claim, it is of someone else."""
    for word in claim.of("word"):
        mine = _roles(claim, word, nearest=True)
        if any(_is_reversed(claim, word, sentence.reading) for sentence in chosen):
            return f'the passage has the two sides of "{word.text}" the other way round'
        if not mine:
            continue
        clashes = [
            _clash(word, mine, _roles(sentence.reading, other, nearest=False))
            for sentence in chosen
            for other in sentence.reading.of("word")
            if other.stems == word.stems
            or (word.echoes(other) and is_verb(word) and is_verb(other))
        ]
        if clashes and all(clashes):
            return clashes[0]
    return ""


def borrowed_predicate(
    claim: Reading, chosen: Sequence[Sentence], sentences: Sequence[Sentence]
) -> str:
    """The reason, if one passage's "It was built by X" is spliced onto another's subject."""
    for sentence in chosen:
        passage = sentence.quote.passage
        others = [other.quote.text for other in chosen if other.quote.passage.id != passage.id]
        if not others or not _opens_on_a_pronoun(sentence):
            continue
        earlier = [
            other
            for other in sentences
            if other.quote.passage.id == passage.id and other.quote.start < sentence.quote.start
        ]
        openings = [o.reading.items[:2] for o in earlier if not _opens_on_a_pronoun(o)]
        subjects = [re.sub(r"\(.*", "", passage.title), *(i.text for two in openings for i in two)]
        known = terms(" ".join([claim.text, *others]))
        if any(map(terms, subjects)) and not any(terms(subject) & known for subject in subjects):
            return f'"{sentence.quote.text[:80]}" is said of something else'
    return ""


def _opens_on_a_pronoun(sentence: Sentence) -> bool:
    return fold(sentence.quote.text.split(" ")[0]) in words.PRONOUNS


def _is_reversed(claim: Reading, verb: Item, evidence: Reading) -> bool:
    """For "cancer causes smoking" against "smoking causes cancer", where no name tells."""
    subject, target = claim.beside(verb, -1), claim.beside(verb, 1)
    if not (subject and target and is_verb(verb)) or verb.stems[0] in MUTUAL:
        return False
    uses = [other for other in evidence.items if other.text == verb.text]
    if len(uses) != 1 or uses[0].glue != verb.glue or target.clause != subject.clause:
        return False
    clause = evidence.clause_of(uses[0])
    at = clause.index(uses[0])
    sides = [
        [any(alike(item, other) for other in side) for side in (clause[:at], clause[at + 1 :])]
        for item in (subject, target)
    ]
    return (
        sides == [[False, True], [True, False]] and clause[at + 1].preposition == target.preposition
    )


def _clash(word: Item, mine: Roles, theirs: Roles) -> str:
    for role, (name, *_) in mine.items():
        rivals = theirs.get(role)
        excused = [*theirs.get(f"{role}?", []), *(rivals or [])]
        if word.stems[0] in MUTUAL or role == "modifier":
            excused = [other for group in theirs.values() for other in group]
        if rivals and not any(same_name(name, other) for other in excused):
            return f'the passage has "{word.text}" of {rivals[0].text}, not of {name.text}'
    return ""


def is_verb(word: Item) -> bool:
    written = fold(word.text)
    if not {"a", "an", "the"}.isdisjoint(word.glue[-1:]):
        return False
    return (
        written.endswith(("ed", "s")) or written in words.IRREGULAR or written in ("born", "beat")
    )


def _roles(reading: Reading, word: Item, *, nearest: bool) -> Roles:
    """The names around a word, by their part: agent, object, or the preposition before them.

    A claim commits only to the `nearest` names. Under "agent?" and "object?" are names that might
    have the part, which can excuse a claim but not refute it.
    """
    at = reading.items.index(word)
    roles: defaultdict[str, list[Item]] = defaultdict(list)
    role, plain_words = "", 0
    for item in reading.items[at + 1 :]:
        if item.kind == "word" and item.clause != word.clause and (is_verb(item) or nearest):
            break
        if item.clause != word.clause and words.AUXILIARIES & set(item.glue):
            break
        plain_words += item.kind == "word"
        role = _SAME_ROLE.get(item.preposition, item.preposition) or role
        if item.kind != "name":
            continue
        direct = item.preposition or not (role or item.glue[:1] in (("and",), (",",)))
        if _modifies(reading, item):
            roles["?"] += [] if nearest else [item]
        elif not nearest and role in roles and item.glue[-1:] in (("and",), (",",)):
            roles[role].append(item)
        elif item.glue and item.glue[-1] in _BE and not (plain_words or is_verb(word)):
            roles["subject"].append(item)
        elif (
            direct
            and plain_words <= (2 if role and is_verb(word) else 0)
            and not (nearest and role in roles)
        ):
            roles[role].append(item)
        elif not nearest:
            roles["?"].append(item)
    later = [name for group in roles.values() for name in group]
    roles.pop("?", None)
    direct_objects = roles.pop("", [])
    verb = is_verb(word)
    passive = verb and not word.text.endswith("s") and bool("by" in roles or _BE & set(word.glue))
    if passive and "by" in roles:
        roles["agent"] = roles.pop("by")
    if verb and direct_objects and not passive:
        roles["object"] = direct_objects
    if not nearest:
        roles.update({f"{part}?": later for part in list(roles) if part != "agent"})

    earlier = [
        item for item in reading.items[:at] if item.kind == "name" and item.preposition != "of"
    ]
    previous = reading.beside(word, -1)
    if not verb and not word.glue and previous and previous.kind == "name":
        roles["modifier"] = [previous]
        roles["modifier?"] = [] if nearest else reading.of("name")
    elif subject := (antecedent := _antecedent(reading, at)) or _subject(reading, at, nearest):
        part = "object" if passive else "agent" if verb else "subject"
        roles[part] = [subject]
        roles[f"{part}?"] = [] if nearest or antecedent else earlier
    return {part: found for part, found in roles.items() if found}


def _modifies(reading: Reading, name: Item) -> bool:
    """As in "an American band" and "Lee's son", where the name is not the one who acts."""
    noun = reading.beside(name, 1)
    is_attached = noun and noun.glue in ((), ("s",)) and noun.kind != "number"
    return bool(noun and is_attached and not fold(noun.text).endswith("ed"))


def _antecedent(reading: Reading, at: int) -> Item | None:
    """The name before "which" or "who", if no noun could be meant instead."""
    before = reading.items[:at]
    if not (before and {"which", "who"} & set(reading.items[at].glue)):
        return None
    is_plain = all(is_verb(item) for item in before if item.kind == "word")
    return (
        before[-1]
        if is_plain and before[-1].kind == "name" and before[-1].glue[-1:] != (",",)
        else None
    )


def _subject(reading: Reading, at: int, nearest: bool) -> Item | None:
    """The name that the word at this index is said of, where that is plain."""
    word = reading.items[at]
    if not (is_verb(word) or words.AUXILIARIES & set(word.glue)):
        return None
    for back in range(at - 1, -1, -1):
        item, following = reading.items[back], reading.items[back + 1]
        if not words.PRONOUNS.isdisjoint(following.glue[-2:]) or "that" in following.glue:
            return None
        ends_a_list = back and item.glue == ("and",) and reading.items[back - 1].kind == "name"
        if item.kind == "name" and not item.preposition and not ends_a_list:
            opens_clause = back == 0 or reading.items[back - 1].clause != item.clause
            adjacent = back == at - 1 and item.clause == word.clause
            if (back == 0 and not nearest) or (opens_clause and adjacent):
                return None if following.glue[:1] == ("s",) else item
        if item.kind != "number" and (nearest or item.clause == word.clause):
            return None
    return None
