"""The checker that needs no model: it compares words, numbers, names and negation."""

from collections.abc import Sequence
from dataclasses import replace

from reflexion.checking import evidence, fragments, overlap, polarity, roles
from reflexion.checking.base import Finding, Statement
from reflexion.checking.comparisons import comparing_word, not_of_both, work_out
from reflexion.checking.evidence import Sentence
from reflexion.checking.figures import match_figures
from reflexion.checking.languages import is_foreign, unmatched_number
from reflexion.checking.reading import Reading, alike, read
from reflexion.checking.slots import substitution
from reflexion.checking.text import fold
from reflexion.limits import Meter
from reflexion.run import Passage

# With less than this in common, a passage is about something else, and its details are no reason.
RELATED = 1 / 3
NEAR = 4
# In names, numbers and words. Comparing takes time that grows with the square of this.
LONGEST_CLAIM = 150
_NO_QUOTES = str.maketrans("", "", " \"'“”‘’")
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
    if finding.verbatim:
        return finding
    nearest = [quote.passage for quote in finding.quotes if finding.score >= RELATED]
    if finding.verdict == "supported":
        # Names and numbers alone match across languages, and say nothing of the rest.
        is_plain = finding.score == 1 or not is_foreign(statement, nearest)
    else:
        is_plain = not is_foreign(statement, statement.hints or nearest or passages)
    if is_plain:
        return finding
    if reason := unmatched_number(statement.text, passages):
        return Finding("unsupported", reason, finding.quotes, overrules=True)
    reason = "the sources are in another language, which only the judge checker can compare"
    return Finding("unchecked", reason, finding.quotes)


def hard_mismatch(statement: Statement, passages: Sequence[Passage]) -> str:
    """The reason, if a number, a unit or a negation rules out that these passages support it."""
    if is_foreign(statement, passages):
        return unmatched_number(statement.text, passages)
    claim = read(fragments.yes_or_no(statement.text)[1])
    sentences = evidence.sentences_of(claim.text, _in_fixed_order(passages))
    figures = match_figures(claim, sentences)
    chosen = evidence.choose(claim, sentences, figures.sentences)
    return (
        figures.wrong
        or figures.absent
        or substitution(claim, sentences, "number")
        or polarity.negation(claim, chosen, sentences)
    )


def _in_fixed_order(passages: Sequence[Passage]) -> list[Passage]:
    """So that ties fall the same way when an audit checks the claim again."""
    return sorted(passages, key=lambda passage: passage.id)


def _best(statement: Statement, text: str, passages: Sequence[Passage]) -> Finding:
    findings = []
    for group in evidence.groups(statement, text, passages):
        found = assess(text, group, statement.question)
        quoted = list({quote.passage.id: quote.passage for quote in found.quotes}.values())
        if found.verdict == "supported" and len(quoted) < len(group):
            # A passage that is not cited must not have lent its names or its title.
            found = assess(text, quoted, statement.question)
        if found.verdict == "supported" and len(quoted) > 1:
            found = _refutation(text, quoted) or found
        findings.append(replace(found, read_as=read(text).text))
        if found.verdict == "supported" and (found.score > 0.9 or group[0] in statement.hints):
            return findings[-1]
    supported = [finding for finding in findings if finding.verdict == "supported"]
    if supported:
        return max(supported, key=lambda finding: finding.score)
    return max(findings, key=_telling, default=NOTHING)


def _refutation(text: str, group: Sequence[Passage]) -> Finding | None:
    """A passage that has all of the claim but for one detail is not outvoted by adding another."""
    alone = [assess(text, [passage]) for passage in group]
    all_but_one = 1 - 1 / len(read(text).items)
    refuting = (one for one in alone if one.contradicts and one.score + 1e-9 >= all_but_one)
    return None if any(one.verdict == "supported" for one in alone) else next(refuting, None)


def _telling(finding: Finding) -> tuple[bool, float]:
    """Of failed findings, the nearest is reported, and one passage rather than two."""
    sources = len({quote.passage.id for quote in finding.quotes})
    return finding.verdict == "unchecked", finding.score - 0.3 * max(sources, 1)


def assess(text: str, group: Sequence[Passage], question: str = "") -> Finding:
    """Whether these passages together support `text`."""
    claim = read(text)
    sentences = evidence.sentences_of(text, _in_fixed_order(group))
    if repeated := [sentence for sentence in sentences if _is_verbatim(claim, sentence)][:1]:
        return Finding("supported", "", evidence.as_quotes(repeated, group), 1.0, verbatim=True)
    if not claim.items or not sentences:
        return NOTHING
    if len(claim.items) > LONGEST_CLAIM:
        return Finding("unsupported", "the sentence is too long to check")

    figures = match_figures(claim, sentences)
    chosen = evidence.choose(claim, sentences, figures.sentences)
    strangers = roles.missing_names(claim, sentences, question)
    missing = overlap.missing_items(claim, chosen, strangers, figures.found)
    comparison = comparing_word(claim, chosen)
    outcome = work_out(claim, comparison, sentences) if comparison else None
    if comparison:
        chosen += outcome.sentences if outcome else []
        missing = [item for item in missing if item.text not in comparison[0]]
    score = overlap.share_found(claim.items, missing)
    failed = Finding("unsupported", NOTHING.reason, evidence.as_quotes(chosen, group), score)

    if score < RELATED and not figures.wrong:
        return replace(failed, overrules=bool(figures.absent), mismatch=bool(strangers))
    failed = replace(failed, mismatch=True)
    if reason := figures.wrong or polarity.negation(claim, chosen, sentences):
        return replace(failed, reason=reason, overrules=True, contradicts=not strangers)
    if figures.absent:
        return replace(failed, reason=figures.absent, overrules=True)
    if reason := substitution(claim, sentences, "number"):
        return replace(failed, reason=reason, overrules=True)
    if outcome and not outcome.holds:
        return replace(failed, reason=f"the passages give {outcome.figures}", contradicts=True)
    if reason := (
        (strangers and f"the passage does not mention {strangers[0].text}")
        or figures.doubt
        or (not comparison and roles.swapped_role(claim, chosen))
        or roles.borrowed_predicate(claim, chosen, sentences)
        or substitution(claim, sentences, "name")
        or polarity.contrary_word(claim, chosen)
        or polarity.unfounded_negation(claim, chosen)
        or polarity.overstated(claim, chosen)
        or not_of_both(claim, sentences)
    ):
        return replace(failed, reason=reason)
    if overlap.says_too_much(claim, missing, question) or overlap.swaps_a_noun(
        claim, missing, chosen
    ):
        listed = ", ".join(f'"{word}"' for word in dict.fromkeys(i.text for i in missing[:4]))
        return replace(failed, reason=f"the passage says nothing of {listed}", mismatch=False)
    if comparison and not outcome:
        reason = f'the passages give no figures that show which is "{comparison[0]}"'
        return replace(failed, verdict="unchecked", reason=reason)
    return Finding("supported", "", failed.quotes, score)


def _is_verbatim(claim: Reading, sentence: Sentence) -> bool:
    def letters(reading: Reading) -> str:
        return fold(reading.text).translate(_NO_QUOTES).rstrip(".!。")

    same_words = claim.stems == sentence.reading.stems
    return same_words and letters(claim) == letters(sentence.reading) != ""


def _fragment(
    statement: Statement, text: str, parts: Sequence[str], passages: Sequence[Passage]
) -> Finding:
    findings = []
    for part in parts:
        found = _best(statement, fragments.filled_in(part, text), passages)
        if reason := fragments.wrong_sort(part, text):
            found = replace(found, verdict="unsupported", reason=reason, mismatch=True)
        elif found.verdict == "supported" and not _is_said_with(text, part, found):
            found = replace(found, verdict="unsupported", reason=NOTHING.reason)
        findings.append(found)
    best = max(findings, key=lambda finding: (finding.verdict == "supported", finding.score))
    if best.verdict == "unsupported" and not best.overrules:
        reason = f"no passage gives this as the answer to the question: {best.reason}"
        return replace(best, reason=reason.removesuffix(f": {NOTHING.reason}"))
    return best


def _is_said_with(fragment: str, question: str, finding: Finding) -> bool:
    """Whether the fragment is what a passage is about, or stands near a word of the question."""
    answer, asked = read(fragment).items, read(question).items
    cited = list({quote.passage.id: quote.passage for quote in finding.quotes}.values())
    for sentence in evidence.sentences_of(fragment, cited):
        items = sentence.reading.items
        for at, item in enumerate(items):
            if not any(alike(own, item) for own in answer):
                continue
            is_topic = any(alike(item, name) for name in sentence.heading.of("name"))
            near = items if at == 0 else items[max(at - NEAR, 0) : at + NEAR + 1]
            if is_topic or any(alike(word, other) for word in asked for other in near):
                return True
    return False


def _bare_yes_or_no(
    statement: Statement, agrees: bool, question: str, passages: Sequence[Passage]
) -> Finding:
    """The question is checked as if it were a statement."""
    finding = _best(replace(statement, question=""), fragments.uninverted(question), passages)
    if agrees:
        return finding
    if finding.verdict == "supported":
        return Finding(
            "unsupported", "the passage says that it is so", finding.quotes, finding.score
        )
    if finding.score < RELATED:
        return NOTHING
    if finding.contradicts and finding.score >= overlap.ENOUGH:
        return Finding("supported", "", finding.quotes, finding.score)
    return Finding("unchecked", "no passage denies it in so many words", finding.quotes)
