"""Pairs of a claim and its evidence, read from a file and scored one by one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reflexion.checking.base import Checker, Statement
from reflexion.checking.markers import take_markers
from reflexion.checking.reading import read
from reflexion.checking.text import sentence_spans
from reflexion.errors import SetupError
from reflexion.files import Row, read_rows
from reflexion.limits import Meter
from reflexion.run import Passage

_COLUMNS = ("claim", "evidence")


@dataclass(frozen=True)
class Pair:
    claim: str
    evidence: tuple[str, ...]
    question: str = ""
    id: Any = None


def read_pairs(path: Path) -> list[Pair]:
    """Every row, or a SetupError: a row left out would shift the verdicts against their lines."""
    rows = read_rows(path, expect=_COLUMNS)
    if not rows:
        raise SetupError(f'{path} holds no pairs. Give lines of {{"claim": ..., "evidence": ...}}.')
    return [_as_pair(row, path) for row in rows]


def _as_pair(row: Row, path: Path) -> Pair:
    place = f"{path}, line {row.line}"
    if row.error:
        raise SetupError(f"{place}: {row.error}. Correct that line.")
    for column in _COLUMNS:
        if column not in row.values:
            raise SetupError(f'{place} has no "{column}". Each row needs "claim" and "evidence".')
    claim, evidence = row.values["claim"], row.values["evidence"] or ""
    texts = evidence if isinstance(evidence, list) else [evidence]
    if not isinstance(claim, str) or not claim.strip():
        raise SetupError(f'{place}: "claim" is empty or is not text. Write a sentence there.')
    if not all(isinstance(text, str) for text in texts):
        raise SetupError(f'{place}: "evidence" is not text. Give a text, or a list of texts.')
    question = str(row.values.get("question") or "")
    return Pair(claim.strip(), tuple(texts), question, row.values.get("id"))


def statements_of(pair: Pair) -> tuple[list[Statement], list[Passage]]:
    passages = [Passage(text=text) for text in pair.evidence]
    text = take_markers(pair.claim)[0]
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    sentences = [said for said in sentences if read(said).items] or [text]
    return [Statement(said, pair.question, tuple(passages)) for said in sentences], passages


async def score(pair: Pair, checker: Checker, meter: Meter) -> dict[str, Any]:
    """The verdict on a pair. A claim of several sentences is as good as the worst of them."""
    findings = await checker.check(*statements_of(pair), meter)
    worst = min(findings, key=lambda f: ("unsupported", "unchecked", "supported").index(f.verdict))
    quotes = [quote.text for f in findings for quote in f.quotes if worst.verdict == "supported"]
    label = {} if pair.id is None else {"id": pair.id}
    return {**label, "verdict": worst.verdict, "reason": worst.reason, "quotes": quotes}
