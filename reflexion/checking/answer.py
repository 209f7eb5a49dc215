"""Checks an answer, and gives it the markers and references that the check earned."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from reflexion.checking import layout
from reflexion.checking.base import Checker, Finding, Quote, Statement
from reflexion.checking.markers import (
    UNVERIFIED,
    without_invented_addresses,
    without_reference_list,
)
from reflexion.limits import Meter
from reflexion.run import Citation, Claim, Passage, Reference, Status


class CheckedAnswer(BaseModel):
    answer: str
    claims: list[Claim]
    references: list[Reference]
    status: Status


async def check_answer(
    answer: str,
    *,
    question: str,
    passages: Sequence[Passage],
    checker: Checker,
    meter: Meter,
    known: Sequence[Claim] = (),
    strict: bool = False,
) -> CheckedAnswer:
    """Check each sentence of `answer`, in which `[n]` is a hint at `passages[n - 1]`.

    `known` holds the claims of earlier rounds, which a paid checker need not look at again.
    With `strict`, only supported claims stay in the text.
    """
    written = without_reference_list(answer.strip().splitlines())
    lines = layout.parse([without_invented_addresses(line, passages) for line in written])
    sentences = [sentence for line in lines for sentence in line.claims]
    earlier = {claim.text: claim for claim in known}
    statements = [
        Statement(
            text=sentence.text,
            question=question,
            hints=tuple(
                passages[n - 1] for n in dict.fromkeys(sentence.cited) if 0 < n <= len(passages)
            ),
            before=" ".join(other.text for other in sentences[:at]),
            earlier=_as_finding(earlier.get(sentence.text), passages),
        )
        for at, sentence in enumerate(sentences)
    ]
    findings = await checker.check(statements, passages, meter) if statements else []

    references: dict[tuple[str, int | None], Reference] = {}
    claims = [
        _as_claim(statement.text, finding, references)
        for statement, finding in zip(statements, findings, strict=True)
    ]
    markers = (None if strict and not claim.citations else marker_of(claim) for claim in claims)
    rewritten = [line.written([next(markers) for _ in line.claims]) for line in lines]
    text = "\n".join(line for line in rewritten if line is not None)
    return CheckedAnswer(
        answer=(re.sub(r"\n{3,}", "\n\n", text) if None in rewritten else text).strip(),
        claims=claims,
        references=list(references.values()),
        status=status_of(claims),
    )


def marker_of(claim: Claim) -> str:
    numbers = sorted({citation.reference for citation in claim.citations})
    return "".join(f"[{number}]" for number in numbers) or UNVERIFIED


def status_of(claims: Sequence[Claim]) -> Status:
    verdicts = {claim.verdict for claim in claims}
    if "supported" in verdicts:
        return "supported" if len(verdicts) == 1 else "partly_supported"
    return "unchecked" if "unchecked" in verdicts else "unsupported"


def reference_key(source: Passage | Reference) -> tuple[str, int | None]:
    return source.source or source.title, source.page


def _as_claim(
    text: str, finding: Finding, references: dict[tuple[str, int | None], Reference]
) -> Claim:
    citations = []
    for quote in finding.quotes if finding.verdict == "supported" else ():
        passage = quote.passage
        described = passage.model_dump(exclude={"id", "text"})
        reference = references.setdefault(
            reference_key(passage), Reference(number=len(references) + 1, **described)
        )
        citations.append(Citation(reference=reference.number, passage=passage.id, quote=quote.text))
    return Claim(text=text, verdict=finding.verdict, reason=finding.reason, citations=citations)


def _as_finding(claim: Claim | None, passages: Sequence[Passage]) -> Finding | None:
    if claim is None:
        return None
    by_id = {passage.id: passage for passage in passages}
    quotes = []
    for citation in claim.citations:
        passage = by_id.get(citation.passage)
        if passage is None or (start := passage.text.find(citation.quote)) < 0:
            return None
        quotes.append(Quote(passage, start, start + len(citation.quote)))
    if claim.verdict == "supported" and not quotes:
        return None
    return Finding(claim.verdict, claim.reason, tuple(quotes))
