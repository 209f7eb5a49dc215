"""Checks a finished run again, from its own record alone."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reflexion.checking import layout, nli
from reflexion.checking.answer import reference_key
from reflexion.checking.base import Finding, Statement
from reflexion.checking.choose import has_nli
from reflexion.checking.lexical import examine, hard_mismatch
from reflexion.checking.markers import UNVERIFIED
from reflexion.checking.short_answer import backs
from reflexion.checking.text import terms
from reflexion.errors import ServiceError
from reflexion.run import Claim, Passage, Run

ONLY_HARD_TESTS = "only markers, quotes, numbers, units and negation were tested"


@dataclass(frozen=True)
class Problem:
    sentence: str
    reason: str


@dataclass
class Audit:
    cited: int
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def audit(run: Run) -> Audit:
    """Whether each marker, each quote and each cited sentence still passes. Uses no network."""
    report = Audit(cited=sum(claim.verdict == "supported" for claim in run.claims))
    report.problems += _answer_problems(run)
    if run.checker not in ("lexical", "nli") and report.cited:
        report.notes.append(f"A model judged this run and was not asked again: {ONLY_HARD_TESTS}.")
    passages = {passage.id: passage for passage in run.passages}
    for at, claim in enumerate(run.claims):
        reasons = list(_citation_problems(claim, run, passages))
        if claim.citations and not reasons:
            cited = tuple({c.passage: passages[c.passage] for c in claim.citations}.values())
            before = " ".join(other.text for other in run.claims[:at])
            statement = Statement(claim.text, run.question, cited, before)
            reasons += filter(None, [_check_again(statement, claim, run.checker, report.notes)])
        report.problems += [Problem(claim.text, reason) for reason in reasons]
    if run.short_answer and not backs(run.short_answer, run.question, run.claims, run.passages):
        report.problems.append(
            Problem(run.short_answer, "no cited sentence backs the short answer")
        )
    return report


def _answer_problems(run: Run) -> Iterator[Problem]:
    """Where the text that a reader sees is not what the claims record."""
    numbers = {reference.number for reference in run.references}
    recorded = [(_bare(c.text), {cited.reference for cited in c.citations}) for c in run.claims]
    shown = []
    for line in layout.parse(run.answer.splitlines()):
        for number in sorted(set(line.cited) - numbers):
            yield Problem(line.text, f"the marker [{number}] points to no reference")
        if len(line.cited) > sum(len(sentence.cited) for sentence in line.claims):
            yield Problem(line.text, "a marker stands on text that was never checked")
        shown += [(_bare(sentence.text), set(sentence.cited)) for sentence in line.claims]
    for text, cited in shown:
        if cited and (text, cited) not in recorded:
            yield Problem(text, "it is shown as cited, but the run has no such check of it")
    for text, cited in recorded:
        if cited and (text, cited) not in shown:
            yield Problem(text, "the answer does not hold this sentence with these markers")
        elif (
            (text, cited) in shown
            and not cited
            and layout.marked(text, UNVERIFIED) not in run.answer
        ):
            yield Problem(text, f"it did not pass, but the answer does not mark it {UNVERIFIED}")


def _bare(sentence: str) -> str:
    """A dash reads as a bullet once `strict` has left out the sentence before it."""
    return re.sub(r"^[-+*•>] ", "", sentence)


def _citation_problems(claim: Claim, run: Run, passages: dict[str, Passage]) -> Iterator[str]:
    if bool(claim.citations) != (claim.verdict == "supported"):
        yield f"its verdict is {claim.verdict}, but it has {len(claim.citations)} citations"
    for citation in claim.citations:
        passage = passages.get(citation.passage)
        sources = [reference_key(r) for r in run.references if r.number == citation.reference]
        if passage is None:
            yield f"its passage {citation.passage} is not in the run"
        elif not citation.quote.strip() or citation.quote not in passage.text:
            yield f'its quote is not in the passage: "{citation.quote}"'
        elif sources != [reference_key(passage)]:
            yield f"reference [{citation.reference}] is not the source of its passage"


def _check_again(statement: Statement, claim: Claim, checker: str, notes: list[str]) -> str:
    if checker not in ("lexical", "nli"):
        return _hard_tests(statement)
    finding = examine(statement, statement.hints)
    if checker == "nli" and nli.needs_model(finding):
        weighed = _with_model(finding)
        if weighed is None:
            note = f"The nli model is not on this machine, so where it decided, {ONLY_HARD_TESTS}."
            notes += [note] * (note not in notes)
            return _hard_tests(statement)
        finding = weighed
    if finding.verdict != "supported":
        return finding.reason
    quotes = [citation.quote for citation in claim.citations]
    return "" if _hold_the_evidence(quotes, claim, finding) else "its quotes do not support it"


def _hard_tests(statement: Statement) -> str:
    if examine(statement, statement.hints).verdict == "supported":
        return ""
    return hard_mismatch(statement, statement.hints)


def _with_model(finding: Finding) -> Finding | None:
    if not has_nli():
        return None
    entail = functools.partial(nli.entail, download=False)
    try:
        return nli.decide(finding, *entail(nli.premise(finding), finding.read_as))
    except ServiceError:
        return None


def _hold_the_evidence(quotes: Sequence[str], claim: Claim, finding: Finding) -> bool:
    """Whether the quotes on record have the claim's words that the checker finds today."""
    needed = terms(claim.text) & terms(" | ".join(quote.text for quote in finding.quotes))
    held = needed & terms(" | ".join(quotes))
    return len(held) * 4 >= len(needed) * 3 and not any(term[0].isdigit() for term in needed - held)
