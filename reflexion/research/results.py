"""What a checked revision amounts to, and which of several is the best."""

import re
from collections.abc import Sequence
from typing import Any

from reflexion.checking import CheckedAnswer, Checker, backs, check_answer
from reflexion.checking.text import terms
from reflexion.limits import Meter
from reflexion.research.coverage import open_parts
from reflexion.research.question import (
    asked_terms,
    asks_yes_or_no,
    offers_a_choice,
    parts,
    without_instructions,
)
from reflexion.research.state import Researcher, State, passages_of
from reflexion.run import Claim

# A revision that keeps less than this share of the supported claims has only said less.
_KEEPS_ENOUGH = 0.75
_LONGEST_SHORT_ANSWER = 10
_NOTHING = re.compile(r"(?i)\W*(?:none|nothing|n/?a|null|unknown)?\W*")
_NO_GAP = re.compile(r"(?i)\W*(?:(?:none|nothing|n/?a|null)\b|$)")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"


class Result(CheckedAnswer):
    short_answer: str | None
    unanswered: list[str]
    # The share of the question's parts that the claims speak to.
    coverage: float
    follows_review: bool = False

    @property
    def supported(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "supported"]

    @property
    def failed(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unsupported"]

    @property
    def settled(self) -> bool:
        return not self.failed and not self.unanswered


def results_of(state: Any) -> list[Result]:
    return [Result(**result) for result in state.get("results", [])]


async def check_revision(
    researcher: Researcher, state: State, checker: Checker, meter: Meter
) -> Result:
    question, last = state["question"], state["rounds"][-1]

    async def checked(answer: str) -> Result:
        verdicts = await check_answer(
            answer,
            question=question,
            passages=passages_of(state),
            checker=checker,
            meter=meter,
            known=[claim for result in results_of(state) for claim in result.claims],
            strict=researcher.strict,
        )
        return _appraise(verdicts, state, wary=researcher.model.small)

    result = await checked(last["answer"])
    short = _short_answer(last["short_answer"] or "", question, [])
    if researcher.model.small and short and not result.short_answer and not result.failed:
        # A small model often names the answer, then copies sentences that do not hold it. So the
        # short answer is checked as a claim of its own, and opens the answer if it passes.
        opened = await checked(f"{short.rstrip('.')}.\n\n{last['answer']}")
        if opened.short_answer and not opened.failed:
            return opened
    return result


def _appraise(checked: CheckedAnswer, state: State, *, wary: bool) -> Result:
    question, passages = state["question"], passages_of(state)
    reply = state["trace"][-1]["tool_calls"][0]["args"]
    left_open = open_parts(question, checked.claims if passages else [], passages, wary=wary)
    reported = [as_label(part) for part in reply["unanswered"][:5] if not _NO_GAP.match(part)]
    if left_open == [question] or any(_is_the_whole(part, question) for part in reported):
        coverage, left_open, short = 0.0, [question], None
    else:
        coverage = 1 - len(left_open) / len(parts(question))
        known = asked_terms(" ".join(left_open))
        left_open += [part for part in reported if part and not asked_terms(part) & known]
        short = _short_answer(reply["short_answer"], question, checked.claims)
    backed = coverage and short and backs(short, question, checked.claims, passages)
    return Result(
        **checked.model_dump(exclude={"status"}),
        status=checked.status if passages else "no_evidence",
        short_answer=short if backed else None,
        unanswered=left_open if coverage else [question],
        coverage=coverage,
        follows_review=bool(state["review_note"]),
    )


def _is_the_whole(part: str, question: str) -> bool:
    return bool(terms(part)) and terms(part) == terms(without_instructions(question))


def best_index(results: Sequence[Result]) -> int:
    best = 0
    for index, result in enumerate(results):
        if _beats(result, results[best]):
            best = index
    return best


def _beats(later: Result, earlier: Result) -> bool:
    if later.coverage != earlier.coverage:
        return later.coverage > earlier.coverage
    mends_something = (
        later.follows_review
        or (later.short_answer and not earlier.short_answer)
        or len(later.unanswered) < len(earlier.unanswered)
    )
    if mends_something and later.supported and len(later.failed) <= len(earlier.failed):
        return True
    if _support(later) < _KEEPS_ENOUGH * _support(earlier):
        return False
    return _merit(later) >= _merit(earlier)


def _support(result: Result) -> int:
    return len({terms(claim.text) for claim in result.supported})


def _merit(result: Result) -> tuple[bool, int, int]:
    net = _support(result) + bool(result.short_answer) - len(result.failed)
    return result.status != "no_evidence", net, -len(result.failed)


def as_label(text: str) -> str:
    """A model's phrase, fit to stand unchecked in an answer: short, with no marker or address."""
    text = re.sub(r"\[[^\]]*\]|(?:https?://|www\.|\b10\.\d{4,}/)\S+", " ", text)
    text = " ".join(text.split())
    return text if len(text) <= 200 else text[:200].rsplit(" ", 1)[0] + "…"


def _short_answer(given: str, question: str, claims: Sequence[Claim]) -> str | None:
    short = re.sub(r"\s*\[[\d, –-]+\]", "", given).strip()
    if _NOTHING.fullmatch(short) or len(short.split()) > _LONGEST_SHORT_ANSWER:
        return None
    echoes = bool(terms(short)) and terms(short) <= terms(question)
    if echoes and not (offers_a_choice(question) or asks_yes_or_no(question)):
        return None
    if re.fullmatch(r"\d{4}", short) and not re.search(r"(?i)\byear", question):
        whole_date = rf"(?:\d\d? {_MONTH}|{_MONTH} \d\d?),? {short}"
        dates = re.findall(whole_date, " ".join(c.text for c in claims if c.citations))
        return str(dates[0]) if len(dates) == 1 else short
    return short
