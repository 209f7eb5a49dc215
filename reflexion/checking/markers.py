"""Takes the model's own citations out of an answer: markers, addresses and reference lists."""

import re
from collections.abc import Sequence

from reflexion.checking.text import is_subscript
from reflexion.run import Passage

UNVERIFIED = "[unverified]"
CODE = re.compile(r"(`+)[^`\n]+\1|\$[^$\s][^$\n]*[\\_^][^$\n]*\$")

_NUMBERS = r"\d{1,4}(?:\s*(?:[,;–—-]|and)\s*\d{1,4})*"
_LABEL = r"(?:sources?|passages?|refs?\.?|references?|doc(?:ument)?s?):?\s*"
_ONE = (
    rf"\[\[{_NUMBERS}\]\]|\\?\[\^?(?:{_LABEL})?{_NUMBERS}(?:, pp?\. ?\d+)?\\?\](?:\([^\s()]*\))?"
    rf"|【{_NUMBERS}[^】\n]{{0,30}}】|\({_LABEL}\[?{_NUMBERS}\]?\)"
    r"|\[(?:unverified|citation needed|n)\]"
)
_RUN = rf"(?:{_ONE})(?:[ ,;–-]{{0,2}}(?:{_ONE}))*"
_MARKERS = re.compile(rf"(?<![ \t])[ \t]*(?:\({_RUN}\)|{_RUN})", re.IGNORECASE)
_LEAD_IN = re.compile(
    rf"\b(?:according to|as (?:stated|shown|noted) in) (?:{_LABEL})?(?P<marks>{_RUN})"
    r",? ?(?P<next>[^\s.]*)",
    re.IGNORECASE,
)
_TARGET = r"(?:[^\s()<>\[\]`\"|]|\([^\s()]*\))+"
_LINK = re.compile(rf"(!?)\[([^\[\]\n]*)\]\(<?({_TARGET})>?(?: \"[^\"\n]*\")?\)")
_ADDRESS = re.compile(
    rf"(?:(?:https?|ftp)://|\bwww\.|\bdoi:\s?|\b10\.\d{{4,9}}/|\barxiv:\s?(?=\d)){_TARGET}"
    rf"|(?<![\w@./-])(?:[a-z0-9-]+\.)+(?:com|org|net|gov|edu|io|example)/{_TARGET}",
    re.IGNORECASE,
)
_GONE = "\0"
_POINTER = r"(?:\b(?:see(?: also)?|sources?|available at|at|from|via|doi|url):? ?)?"
_LEFTOVER = re.compile(
    rf" ?[(\[]{_POINTER}<?{_GONE}>?(?:[,; ]+{_GONE})*[)\]]|,? ?{_POINTER}<?{_GONE}>?", re.IGNORECASE
)
_LIST_NAMES = (
    "references?|sources?(?: used| cited)?|citations?|bibliography|works cited|footnotes"
    "|quellen?|literatur|références|fuentes|referencias|fonti|参考文献|来源"
)
_LIST_HEADING = re.compile(rf"[\s#*_]*(?:{_LIST_NAMES})[\s*_]*(?:[:：][\s*_]*(.*))?", re.IGNORECASE)
_TRAILING_LIST = re.compile(rf"(?<=[.\]]) +(?:{_LIST_NAMES}): *[-\[\dh].*", re.IGNORECASE)
_ENTRY = re.compile(r"\s*(?:[-*+•]\s|\d+[.)]\s|\[\^?\d+\]|https?://)")
_BARE_ENTRY = re.compile(r"\s*(?:[-*+]\s+)?\[\^?\d+\](?::.*|.*://\S*\s*|\s.*[^.!?。\s]\s*)")


def take_markers(text: str) -> tuple[str, list[tuple[int, list[int]]]]:
    """`text` without markers, and the offset in that text and the numbers of each one."""
    text = _LEAD_IN.sub(_without_lead_in, text)
    code = [match.span() for match in CODE.finditer(text)]
    kept, at = "", 0
    found = []
    for match in _MARKERS.finditer(text):
        in_code = any(start <= match.end() - 1 < end for start, end in code)
        if in_code or is_subscript(text, match.start()) or _is_interval(text, match):
            continue
        kept += text[at : match.start()]
        at = match.end()
        found.append((len(kept), _numbers(match[0])))
    return kept + text[at:], found


def _without_lead_in(match: re.Match[str]) -> str:
    word = match["next"]
    if match[0][0].isupper():
        return f"{word[:1].upper()}{word[1:]} {match['marks']}"
    return f"{match['marks']} {word}".rstrip()


def _is_interval(text: str, match: re.Match[str]) -> bool:
    lead = text[max(match.start() - 10, 0) : match.start()]
    return "," in match[0] and bool(re.search(r"(?:\b(?:interval|range|list|array)|=)$", lead))


def _numbers(marks: str) -> list[int]:
    marks = re.sub(r"(?<=\])\([^\s()]*\)|, pp?\. ?\d+|†[^】]*", "", marks)
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?:\]?\s*[–—-]\s*\[?(\d+))?", marks):
        numbers += range(int(first), min(int(last or first), int(first) + 20) + 1)
    return numbers


def without_invented_addresses(line: str, passages: Sequence[Passage]) -> str:
    """`line` without the links, addresses and DOIs that no passage has."""

    def link(match: re.Match[str]) -> str:
        image, label, target = match.groups()
        if not image and _was_retrieved(target, passages):
            return match[0]
        return _GONE if image else f"[{label}]" if label.isdigit() else label

    def address(match: re.Match[str]) -> str:
        target = match[0].rstrip(".,;:!?*_'")
        in_code = any(start <= match.start() < end for start, end in code)
        is_example = in_code and re.search(r"//(?:localhost|127\.0\.0\.1)\b", target)
        if is_example or _was_retrieved(target, passages):
            return match[0]
        return _GONE + match[0][len(target) :]

    line = _LINK.sub(link, line.replace(_GONE, ""))
    code = [match.span() for match in CODE.finditer(line)]
    return _LEFTOVER.sub("", _ADDRESS.sub(address, line))


def without_addresses(text: str) -> str:
    """Only the words of `text`: a link leaves its label."""
    return _LEFTOVER.sub("", _ADDRESS.sub(_GONE, _LINK.sub(r"\2", text)))


def _was_retrieved(address: str, passages: Sequence[Passage]) -> bool:
    lead = r"^(?:\w+://)?(?:www\.)?(?:(?:dx\.)?doi\.org/|doi:\s?|arxiv:\s?)?"
    core = re.sub(lead, "", address.lower()).partition("#")[0].rstrip("/")
    whole = re.compile(rf"(?:(?<![\w.-])|(?<=www\.)){re.escape(core)}/?(?![\w/-]|\.\w)")
    return bool(core) and any(whole.search(f"{p.source} {p.text}".lower()) for p in passages)


def without_reference_list(lines: Sequence[str]) -> list[str]:
    """`lines` without a list of references that the model wrote itself."""
    kept: list[str] = []
    listing = in_code = False
    for number, line in enumerate(lines):
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        follows_text = any(earlier.strip() for earlier in kept)
        if in_code:
            kept.append(line)
        elif follows_text and _LIST_HEADING.fullmatch(line):
            listing = True
        elif listing and (not line.strip() or _belongs_to_list(lines[number - 1], line)):
            continue
        elif not (follows_text and _BARE_ENTRY.fullmatch(line)):
            kept += [""] * listing + [_TRAILING_LIST.sub("", line)]
            listing = False
    while kept and re.fullmatch(r"[\s*_-]*", kept[-1]):
        kept.pop()
    return kept


def _belongs_to_list(previous: str, line: str) -> bool:
    is_citation = _ENTRY.match(line) or _ADDRESS.search(line) or re.search(r"\(\d{4}\)", line)
    return bool(is_citation or (previous.strip() and not line.startswith("#")))
