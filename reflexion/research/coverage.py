"""Supported is not the same as answered: find the parts of a question that no claim speaks to.

Words are all that code can see, and a good answer often uses other ones. So a part counts as open
only on a plain sign, and the model's own report covers the rest.
"""

import re
from collections.abc import Iterable, Sequence

from reflexion.checking.text import language_differs, names, terms
from reflexion.research.question import asked_terms, parts, without_instructions
from reflexion.run import Claim, Passage

_AMOUNT = (
    r"\bhow (?:many|much|long|old|tall|high|far|big|large|deep|fast|wide|heavy)\b"
    r"|\b(?:cost|price|population|height|length|size|age|weight)\b"
)
# What a reply looks like, for a part whose own words it need not repeat.
_REPLY_SHAPES = [
    (r"^\W*(?:since )?when\b|\b(?:what|which|founding) (?:year|date)\b", r"\d|day\b|century"),
    (_AMOUNT, r"(?i)\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|dozen|free|no)\b"),
    (r"^\W*who\b(?! (?:is|was|are|were) (?-i:[A-Z]))", r"(?<=\w )[A-Z]\w+|^[A-Z]\w+ \w+ed\b"),
    (r"^\W*where\b", r"\b(?:in|at|near|on|from|off) (?:the )?\w"),
]
_ONE_FACT = r"(?i)^\W*(?:\w+ )?(?:what|which)\b(?! (?:are|were|do|does|did|can|should|happen))"
_OFFICE = (
    r"(?i:who (?:is|was)) (?:the|\S+'s) ([A-Z]{2,4}|[a-z]+(?: [a-z]+){1,2}?)(?: (?:of|at)\b|\?)"
)
_YEAR = r"\b(?:1[5-9]|20)\d\d\b"
# Asked for these, an answer gives instances and seldom repeats the word.
_GENERAL = terms(
    "work function benefit risk pro con advantage disadvantage drawback effect impact cause reason "
    "matter important difference purpose strength weakness fail"
)


def open_parts(
    question: str, claims: Sequence[Claim], passages: Sequence[Passage], *, wary: bool = False
) -> list[str]:
    """`wary` is for a model that never reports a gap: only the passages it cites count for it."""
    standing = [claim for claim in claims if claim.verdict != "unsupported"]
    if not standing:
        return [question]
    if language_differs(question, " ".join(claim.text for claim in standing)):
        return []
    asked = parts(question)
    if len(asked) > 1:
        return _open_of_several(asked, standing, question)
    ids = {citation.passage for claim in standing for citation in claim.citations}
    cited = [passage for passage in passages if passage.id in ids]
    core = without_instructions(question)
    missed = cited and _misses_the_point(core, standing, cited, cited if wary else passages)
    return [question] if missed else []


def _misses_the_point(
    question: str, claims: Sequence[Claim], cited: Sequence[Passage], seen: Sequence[Passage]
) -> bool:
    said = " ".join(claim.text for claim in claims)
    evidence = f"{said} {_text_of(cited)}"
    if office := re.search(_OFFICE, question):
        return not _holds_office(office[1], evidence)
    years = set(re.findall(_YEAR, question))
    asks_when = re.search(r"(?i)\b(?:when|year|date|since|before|after)\b", question)
    if years and not asks_when and re.search(_YEAR, said) and not years & terms(evidence):
        return True
    wanted = asked_terms(question) - _GENERAL
    if not wanted or _shares(wanted, evidence):
        return False
    shapes = [_has_shape(question, claim, question) for claim in claims]
    if shapes[0] is not None:
        return not any(shapes)
    return bool(re.search(_ONE_FACT, question)) and not _shares(wanted, _text_of(seen))


def _holds_office(office: str, text: str) -> bool:
    """Whether `text` names this post, in full or by its initials."""
    if office.isupper():
        spelt_out = r"\W+".join(rf"{letter}\w+" for letter in office)
        return office in text or bool(re.search(rf"(?i)\b{spelt_out}", text))
    initials = "".join(word[0] for word in office.split()).upper()
    return _shares(terms(office) - terms("chief officer"), text) or initials in text.split()


def _open_of_several(asked: list[str], claims: Sequence[Claim], question: str) -> list[str]:
    def own_terms(part: str) -> frozenset[str]:
        others = terms(" ".join(other for other in asked if other != part))
        return asked_terms(part) - others or terms(part)

    def speaks_to(claim: Claim, part: str) -> bool:
        return _shares(own_terms(part), claim.text)

    spare = [claim for claim in claims if not any(speaks_to(claim, part) for part in asked)]

    def is_answered(part: str) -> bool:
        return (
            any(speaks_to(claim, part) or _dates_an_event(part, claim) for claim in claims)
            or any(_has_shape(part, claim, question) for claim in spare)
            or any(_shares(own_terms(part), c.quote) for claim in spare for c in claim.citations)
            or (own_terms(part) <= _GENERAL and len(claims) >= len(asked))
        )

    return [part for part in asked if not is_answered(part)]


def _dates_an_event(part: str, claim: Claim) -> bool:
    """Whether a sentence about another part also says when, as in "Set up in 1987, it sold..."."""
    opens_on_an_event = re.match(r"(?!In )\w+( up)? in \d{4},", claim.text)
    return bool(opens_on_an_event and re.match(r"(?i)when\b", part))


def _has_shape(part: str, claim: Claim, question: str) -> bool | None:
    """Whether the claim has what this kind of part needs, or None if the kind is unknown."""
    new = claim.text
    for given in [*names(question), *re.findall(r"\d+", question)]:
        new = new.replace(given, "it")
    for kind, shape in _REPLY_SHAPES:
        if re.search(kind, part, re.IGNORECASE):
            return bool(re.search(shape, new))
    return None


def _shares(wanted: Iterable[str], text: str) -> bool:
    """By the first five letters, so that "founder" meets "founded"."""
    return not {term[:5] for term in wanted}.isdisjoint(term[:5] for term in terms(text))


def _text_of(passages: Sequence[Passage]) -> str:
    return "\n".join(f"{p.title} {p.section or ''} {p.date or ''}\n{p.text}" for p in passages)
