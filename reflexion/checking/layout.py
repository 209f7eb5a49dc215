"""Finds the claims in a Markdown answer, and writes it out again with markers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reflexion.checking.markers import CODE, take_markers
from reflexion.checking.text import Span, sentence_spans

_PREFIX = re.compile(r"\s*(?:>\s*)*(?:(?:[-*+•]|\d{1,2}[.)])\s+(?:\[[ x]\]\s+)?)?")
_FENCE = re.compile(r"\s*(```|~~~|\$\$\s*$)")
_HEADING = re.compile(r"\s*#{1,6}\s")
_BOLD_LINE = re.compile(r"\s*(\*\*|__)[^*_.]+\1:?\s*")
_RULE = re.compile(r"[\s|:]*[-=][-=\s|:]*")
_CLOSING = re.compile(r"[ \t]{0,9}[.!?…。！？:;,]+[\"'”’»)*_]*$")
_YES_OR_NO = re.compile(r"\W*(?:yes|no|ja|nein|oui|non|sí)\W*", re.IGNORECASE)
_SOURCES = (
    r"(?:sources?|passages?|documents?|evidence|context|files?|texts?|excerpts?|memos?"
    r"|(?:search|retrieved|provided|available) (?:results?|information|material)|searches)"
)
_TELL = (
    r"(?:say|said|state|mention|specify|give|provide|contain|answer|address|cover|indicate|include"
    r"|name|list|discuss|describe|tell|explain|report|identify|confirm|offer|show|establish|find)"
)
_ADMISSION = re.compile(
    rf"^\W*(?:(?:however|unfortunately|but|sorry),? )?(?:"
    rf"(?:the|these|those|my|our|your) (?:\w+ ){{0,2}}{_SOURCES}(?: \w+){{0,2}} "
    rf"(?:(?:do|does|did)(?: not|n['’]t) (?:\w+ly )?{_TELL}"
    rf"|{_TELL}s? no(?:thing)?\b|(?:is|are) silent)"
    rf"|(?:none|neither) of the (?:\w+ ){{0,2}}{_SOURCES}|no (?:\w+ )?(?:source|passage)s? {_TELL}"
    r"|(?:i|we)(?: (?:could|can|do|did|was|were|am|have))? ?(?:not|n['’]t|['’]t|unable|found no)\b"
    r"|(?:there is )?(?:no|not enough|insufficient) (?:\w+ )?information\b"
    r"|nothing (?:\w+ )?was found|(?:unknown|not (?:stated|specified|found|known))\W*$"
    rf"|[^,;]*\b(?:not|n['’]t|cannot) (?:be )?\w+ (?:in|by|from) "
    rf"(?:any of )?the (?:\w+ )?{_SOURCES}"
    r"(?: \w+)?\W*$"
    r"|(?:die|den) (?:\w+ )?(?:quellen|dokumente)\b.*\b(?:nicht|nichts|keine?n?)\b"
    r"|les (?:sources|documents) n[e'’]|(?:las fuentes|los documentos) no\b)",
    re.IGNORECASE,
)
# An admission that goes on to assert something is a claim after all.
_GOES_ON = re.compile(r"[,;] (?:but|though|although|however|yet)\b|;| but (?:it|he|she|they|the)\b")
_COURTESY = re.compile(
    r"\W*(?:here(?: is| are|['’]s) (?:a|an|the|what)\b\D*$|i hope\b|let me know\b|sure\W*$)", re.I
)


@dataclass
class Sentence:
    """A claim, where it lies in its line, and the numbers that were cited for it."""

    text: str
    span: Span
    cited: list[int] = field(default_factory=list)


@dataclass
class Line:
    """A line of the answer, without markers."""

    text: str
    claims: list[Sentence] = field(default_factory=list)
    cited: list[int] = field(default_factory=list)

    def written(self, markers: Sequence[str | None]) -> str | None:
        """The line with a marker for each claim. None leaves out a claim, or an emptied line."""
        text = self.text
        for claim, marker in reversed(list(zip(self.claims, markers, strict=True))):
            start, end = claim.span
            if marker is None:
                text = text[:start] + text[end:].lstrip(" ")
            else:
                text = text[:start] + marked(claim.text, marker) + text[end:]
        if None in markers and not re.search(r"\w", _PREFIX.sub("", text, count=1)):
            return None
        return text.rstrip() if None in markers else text


def marked(sentence: str, marker: str) -> str:
    """`sentence` with `marker` before its full stop."""
    closing = _CLOSING.search(sentence)
    at = closing.start() if closing else len(sentence)
    return f"{sentence[:at]} {marker}{sentence[at:]}"


def parse(lines: Sequence[str]) -> list[Line]:
    parsed = []
    joined = list(_unwrapped(lines))
    for number, (line, is_code) in enumerate(joined):
        following = joined[number + 1][0] if number + 1 < len(joined) else None
        if is_code:
            parsed.append(Line(line))
            continue
        text, markers = take_markers(line)
        if markers and markers[0][0] == 0:
            text = text.lstrip()
        is_title = following is not None and (
            _HEADING.match(text)
            or (_BOLD_LINE.fullmatch(text) and not markers and not re.search(r"\d", text))
            or (_RULE.fullmatch(following) and ("|" in following or "." not in text))
        )
        cited = [number for _, numbers in markers for number in numbers]
        parsed.append(Line(text, [] if is_title else _claims(text, markers), cited))
    return parsed


def _unwrapped(lines: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each line and whether it is code, with a sentence that was wrapped put back together."""
    fence = held = None
    for line in lines:
        mark = _FENCE.match(line)
        if held is not None:
            if not mark and _wraps(held, line):
                held = f"{held.rstrip()} {line.lstrip()}"
                continue
            yield held, False
            held = None
        if fence or mark:
            yield line, True
            if mark and line.count(mark[1]) == 1:
                fence = None if fence == mark[1] else fence or mark[1]
        else:
            held = line
    if held is not None:
        yield held, False


def _wraps(line: str, following: str) -> bool:
    unfinished = re.search(r"[\w,]\s*$", line) and not _HEADING.match(line) and "|" not in line
    return bool(unfinished) and following.lstrip()[:1].islower()


def _claims(text: str, markers: list[tuple[int, list[int]]]) -> list[Sentence]:
    sentences = [Sentence(text[start:end], (start, end)) for start, end in _spans(text)]
    for offset, numbers in markers:
        begun = [sentence for sentence in sentences if sentence.span[0] < offset] or sentences[:1]
        if begun:
            begun[-1].cited += numbers
    return [sentence for sentence in sentences if _is_claim(sentence)]


def _spans(text: str) -> list[Span]:
    if row := re.fullmatch(r"\s*\|[\s|]*(.*[^\s|])[\s|]*", text):
        return [row.span(1)]
    prefix = _HEADING.match(text) or _PREFIX.match(text)
    offset = prefix.end() if prefix else 0
    # Code is blanked, so that a full stop inside it ends no sentence.
    body = CODE.sub(lambda code: "X" * len(code[0]), text[offset:])
    spans: list[Span] = []
    for start, end in sentence_spans(body):
        if len(spans) == 1 and _YES_OR_NO.fullmatch(body[spans[0][0] : spans[0][1]]):
            start = spans.pop()[0]
        spans.append((start, end))
    return [(offset + start, offset + end) for start, end in spans]


def _is_claim(sentence: Sentence) -> bool:
    text = sentence.text.rstrip("*_ ")
    if not re.search(r"[^\W_]", text) or text.endswith(("?", "？")) or _COURTESY.match(text):
        return False
    if text.endswith((":", "：")):
        return bool(re.search(r"\d", text))
    return not _ADMISSION.search(text) or bool(_GOES_ON.search(text))
