"""What changed from round to round: the sources that were new, and the words of the answer."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from reflexion.report.text import plain
from reflexion.run import Passage, Round, Run

Change = tuple[Literal["same", "del", "ins"], str]

_CODE_OR_MARKER = re.compile(
    r"(?P<code>(?<!`)(?P<fence>`+)(?!`).*?(?<!`)(?P=fence)(?!`))"
    r"| ?\[(?:[0-9]+(?: ?[,;–-] ?[0-9]+)*|unverified)\]",
    re.DOTALL,
)
# Chinese and Japanese have no spaces, so there each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\s*(?:[{_UNSPACED}]|[^\s{_UNSPACED}]*[^\s.,;:!?{_UNSPACED}]|\S)")
# Under this share of words in common, a diff is harder to read than the two texts.
_REWRITTEN_BELOW = 0.35


@dataclass(frozen=True)
class Step:
    round: Round
    new_sources: list[Passage]
    changes: list[Change]


def timeline(run: Run) -> list[Step]:
    passages = {passage.id: passage for passage in run.passages}
    seen: set[tuple[str, int | None]] = set()
    steps: list[Step] = []
    before = None
    for round_ in run.rounds:
        shown = [passages[key] for key in round_.passages if key in passages]
        sources = {(passage.source or passage.title, passage.page): passage for passage in shown}
        new = [passage for key, passage in sources.items() if key not in seen]
        seen.update(sources)
        text = without_markers(plain(round_.answer)).strip()
        steps.append(Step(round_, new, word_diff(text if before is None else before, text)))
        before = text
    return steps


def without_markers(text: str) -> str:
    """A model's own markers number its prompt, not the references, so they would mislead."""
    return _CODE_OR_MARKER.sub(lambda match: match["code"] or "", text)


def word_diff(before: str, after: str) -> list[Change]:
    """Kept, removed and added stretches, each with the space that precedes it."""
    old, new = _WORD.findall(before.strip()), _WORD.findall(after.strip())
    # Without its shortcut for frequent words, the matcher crawls on a very long text.
    matcher = SequenceMatcher(
        None, [w.strip() for w in old], [w.strip() for w in new], autojunk=len(new) > 1000
    )
    *blocks, end = matcher.get_matching_blocks()
    if sum(block.size for block in blocks) < _REWRITTEN_BELOW * min(len(old), len(new)):
        blocks = []
    changes: list[Change] = []
    old_at = new_at = 0
    for block in [*blocks, end]:
        kept = "".join(new[block.b : block.b + block.size])
        # A lone "the" between two changes is chance, and would cut both into scraps.
        if block.size == 1 and len(kept) < 5 and 0 < block.b < len(new) - 1:
            continue
        changes.append(("del", "".join(old[old_at : block.a])))
        changes.append(("ins", "".join(new[new_at : block.b])))
        changes.append(("same", kept))
        old_at, new_at = block.a + block.size, block.b + block.size
    return [change for change in changes if change[1]]
