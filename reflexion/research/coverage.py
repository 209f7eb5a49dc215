"""Supported is not the same as answered: find the parts of a question that no claim speaks to."""

import re
from collections.abc import Sequence

from reflexion.checking.text import language_differs, names, terms
from reflexion.research.question import asked_terms, parts
from reflexion.run import Claim, Passage

# What a reply looks like, for a part whose own words it need not repeat.
_REPLY_SHAPES = [
    (r"\bwhen\b|\b(?:year|date)\b", r"\b\d{4}\b|\d:\d\d|\b\d+(?:st|nd|rd|th)\b|day\b"),
    (r"\bhow (?:many|much|long|old|tall|high|far|big|large|deep|fast|wide|heavy)\b|\bcost", r"\d"),
    (r"\bwhy\b", r"(?i)\b(?:because|due to|caus|result|owing|after|since|so that|led to|blame)"),
    (r"\bwho\b", r"[A-Z]\w+ [A-Z]\w+"),
    (r"\bwhere\b", r"\b(?:in|at|near|on|from) (?:the )?[A-Z]"),
]


def open_parts(question: str, claims: Sequence[Claim], passages: Sequence[Passage]) -> list[str]:
    """The parts left open. It errs towards "answered", since words are all that it can see."""
    standing = [claim for claim in claims if claim.verdict != "unsupported"]
    if not standing:
        return [question]
    if language_differs(question, " ".join(claim.text for claim in standing)):
        return []
    asked = parts(question)
    if len(asked) == 1:
        return [] if _bears_on(question, standing, passages) else [question]

    def speaks_to(claim: Claim, part: str) -> bool:
        others = terms(" ".join(other for other in asked if other != part))
        return bool((asked_terms(part) - others or terms(part)) & terms(claim.text))

    spare = [claim for claim in standing if not any(speaks_to(claim, part) for part in asked)]
    return [
        part
        for part in asked
        if not any(speaks_to(claim, part) for claim in standing)
        and not any(_has_shape(part, claim, question) for claim in spare)
        and not any(_dates_an_event(part, claim) for claim in standing)
        and not any(asked_terms(part) & terms(c.quote) for one in spare for c in one.citations)
    ]


def _dates_an_event(part: str, claim: Claim) -> bool:
    """Whether a sentence about another part also says when, as in "Set up in 1987, it sold..."."""
    return bool(
        re.match(r"(?i)when\b", part) and re.match(r"(?!In )\w+( up)? in \d{4},", claim.text)
    )


def _bears_on(question: str, claims: Sequence[Claim], passages: Sequence[Passage]) -> bool:
    wanted = asked_terms(question)
    cited = {citation.passage for claim in claims for citation in claim.citations}
    texts = [claim.text for claim in claims]
    texts += [text for p in passages if p.id in cited for text in (p.title, p.text)]
    if not wanted or not cited or any(wanted & terms(text) for text in texts):
        return True
    # One word is easily put another way, so then the shape of the reply decides.
    shapes = [_has_shape(question, claim, question) for claim in claims]
    return len(wanted) == 1 and any(shape is not False for shape in shapes)


def _has_shape(part: str, claim: Claim, question: str) -> bool | None:
    """Whether the claim has what this kind of part needs, or None if the kind is unknown."""
    new = claim.text
    for given in [*names(question), *re.findall(r"\d+", question)]:
        new = new.replace(given, "")
    for kind, shape in _REPLY_SHAPES:
        if re.search(kind, part, re.IGNORECASE):
            return bool(re.search(shape, new))
    return None
