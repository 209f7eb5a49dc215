"""The checker that asks the chat model, in one call for all the sentences that need it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from reflexion.checking import evidence
from reflexion.checking.base import Finding, Quote, Statement
from reflexion.checking.evidence import Sentence
from reflexion.checking.languages import is_foreign
from reflexion.checking.lexical import NOTHING, examine, hard_mismatch
from reflexion.checking.markers import take_markers, without_addresses
from reflexion.checking.text import strip_footnotes, terms
from reflexion.errors import ContextOverflow, InvalidReply
from reflexion.limits import Meter
from reflexion.prompts import Prompts
from reflexion.run import Passage

if TYPE_CHECKING:
    from reflexion.models import Model

EVIDENCE_CHARACTERS = 16_000
SMALL_EVIDENCE_CHARACTERS = 2_500
LONGEST_SENTENCE = 1_000
TOKENS_PER_RULING = 80
REMEMBERED = 4096


class Ruling(BaseModel):
    claim: int = Field(description="The number of the claim.")
    sentences: list[int] = Field([], description="The numbers of the sentences that support it.")
    supported: bool
    reason: str = Field(
        "", description="If not supported: what the sentences say instead, or lack."
    )


class JudgeClaims(BaseModel):
    """Say for each claim whether the numbered sentences support it."""

    rulings: list[Ruling] = Field(min_length=1)


class JudgeChecker:
    name = "judge"

    def __init__(self, model: "Model", prompts: Prompts) -> None:
        self._model = model
        self._prompts = prompts
        self._shown: dict[str, frozenset[str]] = {}

    async def check(
        self, statements: Sequence[Statement], passages: Sequence[Passage], meter: Meter
    ) -> list[Finding]:
        findings = [examine(statement, passages) for statement in statements]
        open_cases: dict[int, list[Passage]] = {}
        for at, (statement, finding) in enumerate(zip(statements, findings, strict=True)):
            relevant = _relevant(statement, finding, passages)
            if finding.verbatim or not relevant:
                continue
            if statement.earlier and self._still_holds(statement, finding, relevant):
                findings[at] = statement.earlier
            else:
                open_cases[at] = relevant
        if not open_cases:
            return findings

        cases = [(statements[at], relevant) for at, relevant in open_cases.items()]
        try:
            rulings, sentences = await self._ask(cases, meter)
        except (InvalidReply, ContextOverflow):
            meter.warn(
                f"{self._model.name} could not judge the claims, so the lexical checker stood in. "
                "Use another --model, or --checker lexical."
            )
            return findings
        for number, (at, relevant) in enumerate(open_cases.items(), 1):
            if number in rulings:
                findings[at] = _as_finding(statements[at], rulings[number], sentences, findings[at])
                self._remember(statements[at], relevant)
        return findings

    def _still_holds(self, statement: Statement, lexical: Finding, relevant: list[Passage]) -> bool:
        if statement.earlier and statement.earlier.verdict == "supported":
            return True
        shown = self._shown.get(statement.text)
        if shown is None:
            # After a resume it is not known what was shown, so only a plain match counts as new.
            return lexical.verdict != "supported"
        return shown.issuperset(passage.id for passage in relevant)

    def _remember(self, statement: Statement, relevant: list[Passage]) -> None:
        before = self._shown.pop(statement.text, frozenset())
        self._shown[statement.text] = before | {passage.id for passage in relevant}
        if len(self._shown) > REMEMBERED:
            del self._shown[next(iter(self._shown))]

    async def _ask(
        self, cases: list[tuple[Statement, list[Passage]]], meter: Meter
    ) -> tuple[dict[int, Ruling], list[Sentence]]:
        budget = SMALL_EVIDENCE_CHARACTERS if self._model.small else EVIDENCE_CHARACTERS
        try:
            return await self._ask_within(budget, cases, meter)
        except ContextOverflow:
            return await self._ask_within(budget // 4, cases, meter)

    async def _ask_within(
        self, budget: int, cases: list[tuple[Statement, list[Passage]]], meter: Meter
    ) -> tuple[dict[int, Ruling], list[Sentence]]:
        sentences = _within(budget, cases)
        shown: dict[str, dict[str, object]] = {}
        lines: dict[str, list[str]] = {}
        for number, sentence in enumerate(sentences, 1):
            passage = sentence.quote.passage
            own = lines.setdefault(passage.id, [])
            own.append(f"S{number}: {_one_line(sentence.quote.text)}")
            shown[passage.id] = {"title": _one_line(passage.title), "sentences": own}
        messages = self._prompts.render(
            "judge_claims",
            question=_one_line(cases[0][0].question),
            passages=list(shown.values()),
            claims=[_one_line(statement.text) for statement, _ in cases],
        )
        reply = await self._model.structured(
            JudgeClaims, messages, meter, max_tokens=200 + TOKENS_PER_RULING * len(cases)
        )
        return {ruling.claim: ruling for ruling in reply.rulings}, sentences


def _relevant(statement: Statement, finding: Finding, passages: Sequence[Passage]) -> list[Passage]:
    """The cited passages, and those that share the most words with the claim."""
    order = evidence.ranked(f"{statement.text} {statement.question}", passages, statement.hints)
    wanted = terms(statement.text)
    nearest = [
        p for p in evidence.ranked(statement.text, order, ()) if wanted & evidence.vocabulary(p)
    ]
    chosen = [*statement.hints[:4], *(quote.passage for quote in finding.quotes), *nearest[:2]]
    if not statement.hints and is_foreign(statement, order):
        chosen += order[:6]
    return list({p.id: p for p in chosen or order[:2] if p.text.strip()}.values())


def _within(budget: int, cases: list[tuple[Statement, list[Passage]]]) -> list[Sentence]:
    """The evidence to show. The claims take turns to add their nearest sentence."""
    turns = []
    for statement, relevant in cases:
        wanted = terms(statement.text)
        own = evidence.sentences_of(statement.text, relevant)
        own.sort(key=lambda sentence: -len(wanted & terms(sentence.quote.text)))
        turns += list(enumerate(own))
    turns.sort(key=lambda turn: turn[0])
    kept: dict[tuple[str, int], Sentence] = {}
    for _, sentence in turns:
        place = (sentence.quote.passage.id, sentence.quote.start)
        if place not in kept and budget > 0:
            kept[place] = sentence
            budget -= min(len(sentence.quote.text), LONGEST_SENTENCE)
    order = list(dict.fromkeys(passage for passage, _ in kept))
    return [kept[place] for place in sorted(kept, key=lambda at: (order.index(at[0]), at[1]))]


def _one_line(text: str) -> str:
    """On one line, a passage cannot pose as another passage or as a claim."""
    printable = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return strip_footnotes(printable)[:LONGEST_SENTENCE]


def _as_finding(
    statement: Statement, ruling: Ruling, sentences: list[Sentence], lexical: Finding
) -> Finding:
    if not ruling.supported:
        reason = take_markers(without_addresses(_one_line(ruling.reason)))[0].rstrip(". ")
        return Finding("unsupported", reason[:300] or lexical.reason or NOTHING.reason)
    chosen = [sentences[number - 1] for number in ruling.sentences if 0 < number <= len(sentences)]
    if not chosen:
        return lexical
    cited = list({s.quote.passage.id: s.quote.passage for s in chosen}.values())
    if reason := hard_mismatch(statement, cited):
        return lexical if lexical.verdict == "supported" else Finding("unsupported", reason)
    quotes: tuple[Quote, ...] = evidence.as_quotes(chosen, cited)
    return Finding("supported", quotes=quotes)
