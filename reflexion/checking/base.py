"""What every checker is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from reflexion.limits import Meter
from reflexion.run import Passage, Verdict


@dataclass(frozen=True)
class Quote:
    """A stretch of a passage. It is held as offsets, so no one can write its words."""

    passage: Passage
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


@dataclass(frozen=True)
class Finding:
    """A verdict. The quotes of a failed one are the nearest evidence, and are never cited.

    `overrules` marks a mismatch of numbers, units or negation, which no model's yes can undo.
    `mismatch` covers names, roles and contrary words too, and `contradicts` only what the evidence
    plainly denies. `read_as` is the sentence that was compared: a fragment with its question.
    """

    verdict: Verdict
    reason: str = ""
    quotes: tuple[Quote, ...] = ()
    score: float = 0.0
    overrules: bool = False
    mismatch: bool = False
    contradicts: bool = False
    verbatim: bool = False
    read_as: str = ""


@dataclass(frozen=True)
class Statement:
    """A sentence to check, with what is known about it."""

    text: str
    question: str = ""
    hints: tuple[Passage, ...] = ()
    before: str = ""
    earlier: Finding | None = None


class Checker(Protocol):
    name: str

    async def check(
        self, statements: Sequence[Statement], passages: Sequence[Passage], meter: Meter
    ) -> list[Finding]:
        """One finding for each statement, in order."""
