"""The checker that needs no model: it compares words, numbers, names and negation."""

import re
from collections.abc import Sequence
from dataclasses import replace

from reflexion.checking import evidence, fragments, polarity, roles
from reflexion.checking.base import Finding, Statement
from reflexion.checking.comparisons import comparing_word, work_out
from reflexion.checking.evidence import Sentence, is_stated
from reflexion.checking.figures import match_figures
from reflexion.checking.quantities import digit_strings
from reflexion.checking.reading import Item, Reading, read
from reflexion.checking.text import fold, language, language_differs, terms
from reflexion.limits import Meter
from reflexion.run import Passage

# The share of a claim's names, numbers and words that its quotes must hold.
ENOUGH = 0.6
# With less than this in common, a passage is about something else, and its details are no reason.
RELATED = 0.4
NOTHING = Finding("unsupported", "no passage says this")


class LexicalChecker:
    name = "lexical"

    async def check(
        self, statements: Sequence[Statement], passages: Sequence[Passage], meter: Meter
    ) -> list[Finding]:
        return [examine(statement, passages) for statement in statements]


def examine(statement: Statement, passages: Sequence[Passage]) -> Finding:
    """The lexical verdict, with the best evidence whether or not it suffices."""
    agrees, text = fragments.yes_or_no(statement.text)
    parts = fragments.parts_of(statement.question)
    if agrees is not None and parts and not read(text).items:
        finding = _bare_yes_or_no(statement, agrees, parts[0], passages)
    elif parts and fragments.is_fragment(text):
        finding = _fragment(statement, text, parts, passages)
    else:
        finding = _best(statement, text, passages)
    if finding.verdict == "supported":
        return finding
    return _across_languages(statement, finding, passages) or finding


def _best(statement: Statement, text: str, passages: Sequence[Passage]) -> Finding:
    findings = []
    for group in evidence.groups(statement, text, passages):
        findings.append(found := assess(text, group, statement.question))
        if found.verdict == "supported" and (found.score > 0.9 or group[0] in statement.hints):
            return found
    supported = [finding for finding in findings if finding.verdict == "supported"]
    if supported:
        return max(supported, key=lambda finding: finding.score)
    return max(findings, key=_telling, default=NOTHING)


def _telling(finding: Finding) -> float:
    """Of failed findings, the nearest is reported, and one passage rather than two."""
    return finding.score - 0.3 * len({quote.passage.id for quote in finding.quotes})


def assess(text: str, group: Sequence[Passage], question: str = "") -> Finding:
    """Whether these passages together support `text`."""
    claim = read(text)
    sentences = evidence.sentences_of(text, group)
    if not claim.items or not sentences:
        return NOTHING
    if repeated := [sentence for sentence in sentences if _is_verbatim(claim, sentence)][:1]:
        return Finding("supported", "", evidence.as_quotes(repeated, group), 1.0, verbatim=True)

    figures = match_figures(claim, sentences)
    chosen = evidence.choose(claim, sentences, figures.sentences)
    strangers = roles.missing_names(claim, sentences, question)
    missing = _missing(claim, chosen, strangers, figures.found)
    comparison = comparing_word(claim, chosen)
    outcome = work_out(claim, comparison, sentences) if comparison else None
    if comparison and outcome:
        chosen += outcome[2]
        missing = [item for item in missing if item.text not in comparison[0]]
    score = 1 - len(missing) / len(claim.items)
    failed = Finding("unsupported", NOTHING.reason, evidence.as_quotes(chosen, group), score)

    if reason := figures.wrong or polarity.negation(claim, chosen, sentences):
        return replace(failed, reason=reason, overrules=True, mismatch=True)
    if score < RELATED:
        return replace(failed, overrules=bool(figures.absent), mismatch=bool(strangers))
    if figures.absent:
        return replace(failed, reason=figures.absent, overrules=True, mismatch=True)
    if reason := (
        (strangers and f"the passage does not mention {strangers[0].text}")
        or figures.doubt
        or roles.swapped_role(claim, chosen)
        or polarity.contrary_word(claim, chosen)
        or polarity.unfounded_negation(claim, chosen)
        or (outcome and not outcome[0] and f"the passages give {outcome[1]}")
    ):
        return replace(failed, reason=reason, mismatch=True)
    if _says_too_much(claim, missing, question) or _swaps_a_noun(claim, missing, chosen):
        listed = ", ".join(f'"{word}"' for word in dict.fromkeys(i.text for i in missing[:4]))
        return replace(failed, reason=f"the passage says nothing of {listed}")
    if comparison and not outcome:
        reason = (
            f'the passages do not say which is "{comparison[0]}", and give no figures to compare'
        )
        return replace(failed, verdict="unchecked", reason=reason)
    return Finding("supported", "", failed.quotes, score)


def _is_verbatim(claim: Reading, sentence: Sentence) -> bool:
    def letters(reading: Reading) -> str:
        return re.sub(r"[\s\"'“”‘’]", "", fold(reading.text)).rstrip(".!。")

    return claim.stems == sentence.reading.stems and letters(claim) == letters(sentence.reading)


def _missing(
    claim: Reading, chosen: Sequence[Sentence], strangers: list[Item], numbers: list[Item]
) -> list[Item]:
    said = frozenset[str]().union(*(s.reading.stems | s.heading.stems for s in chosen))
    said |= terms(" ".join(item.text for s in chosen for item in s.reading.of("number")))
    found = {*numbers, *claim.of("name")} - {*strangers}
    found |= {word for word in claim.of("word") if is_stated(word, said)}
    found |= polarity.restated(claim, chosen)
    return [item for item in claim.items if item not in found]


def _says_too_much(claim: Reading, missing: list[Item], question: str) -> bool:
    def found(items: Sequence[Item]) -> float:
        return sum(item not in missing for item in items) / len(items) if items else 1.0

    # What the claim adds to the question is the answer itself.
    news = [item for item in claim.items if not is_stated(item, terms(question))]
    added = (
        [other for other in claim.clause_of(item) if other.place >= item.place]
        for item in missing
        if roles.is_verb(item) and {"and", "that", "which", "who"} & set(item.glue)
    )
    return (
        found(claim.items) < ENOUGH
        or found(news) < 0.5
        or not found(claim.of("word"))
        or any(len(clause) > 1 and not found(clause) for clause in added)
    )


def _swaps_a_noun(claim: Reading, missing: list[Item], chosen: Sequence[Sentence]) -> bool:
    """Whether a near copy ends a clause on another word: "in biology" for "in chemistry"."""
    if len(missing) != 1 or missing[0].kind != "word" or roles.is_verb(missing[0]):
        return False
    word = missing[0]
    previous = claim.beside(word, -1)
    if (
        previous is None
        or claim.clause_of(word)[-1].kind == "word"
        and claim.clause_of(word)[-1] is not word
    ):
        return False
    return any(
        (instead := sentence.reading.beside(other, 1)) and not is_stated(instead, claim.stems)
        for sentence in chosen
        for other in sentence.reading.items
        if previous.echoes(other) or previous.text == other.text
    )


def _fragment(
    statement: Statement, text: str, parts: Sequence[str], passages: Sequence[Passage]
) -> Finding:
    findings = [_best(statement, fragments.filled_in(part, text), passages) for part in parts]
    best = max(findings, key=lambda finding: (finding.verdict == "supported", finding.score))
    if best.verdict == "unsupported" and not best.overrules:
        reason = f"no passage gives this as the answer to the question: {best.reason}"
        return replace(best, reason=reason.removesuffix(f": {NOTHING.reason}"))
    return best


def _bare_yes_or_no(
    statement: Statement, agrees: bool, question: str, passages: Sequence[Passage]
) -> Finding:
    """The question is checked as if it were a statement."""
    finding = _best(replace(statement, question=""), fragments.uninverted(question), passages)
    if agrees:
        return finding
    if finding.verdict == "supported":
        return replace(finding, verdict="unsupported", reason="the passage says that it is so")
    if finding.reason.startswith(("the passage says the opposite", "the passages give")) or (
        finding.mismatch and ", not " in finding.reason and finding.score >= RELATED
    ):
        return Finding("supported", "", finding.quotes, finding.score)
    if finding.score < RELATED:
        return NOTHING
    return Finding("unchecked", "no passage denies it in so many words", finding.quotes)


def _across_languages(
    statement: Statement, finding: Finding, passages: Sequence[Passage]
) -> Finding | None:
    """The verdict if the evidence is in another language, where only digits can be compared."""
    text = statement.text if language(statement.text) else f"{statement.text} {statement.question}"
    nearest = [quote.passage for quote in finding.quotes]
    relevant = statement.hints or (nearest if finding.score >= RELATED else passages)
    foreign = [passage for passage in relevant if language_differs(text, passage.text)]
    if not foreign or (len(foreign) * 2 < len(relevant) and not statement.hints):
        return None
    given = set[str]().union(*(digit_strings(f"{p.title} {p.text}") for p in passages))
    for passage in relevant:
        readings = (s.reading for s in evidence.sentences_of(text, [passage]))
        values = [i.quantity.value for r in readings for i in r.items if i.quantity]
        given |= digit_strings(" ; ".join(f"{value:f}" for value in values))
    for number in re.findall(r"\d+(?:[.,]\d+)*", statement.text):
        digits = "".join(digit_strings(number))
        # Small numbers may be spelt out in the source, and long ones rounded or split as a date.
        if (
            len(digits) > 1
            and float(digits[:9]) > 20
            and not re.fullmatch(r"\d+\.\d+\.\d+", number)
        ):
            if not any(
                other.startswith(digits[:-1] if len(other) > len(digits) else digits)
                and len(other) >= len(digits)
                for other in given
            ):
                reason = f"no passage gives {number}"
                return replace(finding, verdict="unsupported", reason=reason, overrules=True)
    reason = "the sources are in another language, which only the judge checker can compare"
    return Finding("unchecked", reason, finding.quotes)
