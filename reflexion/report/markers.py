"""Which claim each marker in an answer belongs to.

A reference can back several sentences with different quotes, so a number alone does not say which
quote to show. The words before the marker do.
"""

import re
from dataclasses import dataclass

from markdown_it.token import Token

from reflexion.report.syntax import UNVERIFIED, inline_tokens
from reflexion.run import Claim


@dataclass(frozen=True)
class Placement:
    """Where a claim stands. `start` and `end` count the characters of the answer's prose."""

    claim: int
    marker: Token
    start: int
    end: int


@dataclass(eq=False)
class _Site:
    marker: Token
    end: int
    # The letters since the last marker, nearest first, and the offset of each.
    letters: str
    offsets: list[int]


def is_prose(token: Token) -> bool:
    return token.type in ("text", "code_inline")


def labels(marker: Token) -> list[str]:
    """The single markers of a group: "[1][2]" holds "[1]" and "[2]"."""
    return re.findall(r"\[\w+\]", marker.content)


def place_claims(tokens: list[Token], claims: list[Claim]) -> list[Placement]:
    """Pair claims with markers. A claim that was left out of the text gets none."""
    free = _sites(tokens)
    waiting = dict(enumerate(claims))
    placements = []
    # Sure pairs go first, so that a stray "[1]" cannot take a marker's claim from it.
    for exact_only in (True, False):
        for index, claim in list(waiting.items()):
            letters = "".join(filter(str.isalnum, claim.text))[::-1]
            wanted = _labels_of(claim)
            sites = [site for site in free if wanted and wanted <= set(labels(site.marker))]
            if exact_only:
                sites = [site for site in sites if site.letters.startswith(letters)][:1]
            if not sites:
                continue
            shared = {site: _shared_length(site.letters, letters) for site in sites}
            site = max(sites, key=shared.__getitem__)
            start = site.offsets[shared[site] - 1] if shared[site] else site.end
            placements.append(Placement(index, site.marker, start, site.end))
            free.remove(site)
            del waiting[index]
    return sorted(placements, key=lambda placement: placement.end)


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _labels_of(claim: Claim) -> set[str]:
    if claim.verdict != "supported":
        return {UNVERIFIED}
    return {f"[{citation.reference}]" for citation in claim.citations}


def _sites(tokens: list[Token]) -> list[_Site]:
    sites, offset = [], 0
    letters: dict[int, str] = {}
    for token in inline_tokens(tokens):
        if token.type == "markers":
            sites.append(_Site(token, offset, "".join(letters.values())[::-1], [*letters][::-1]))
            letters = {}
        elif is_prose(token):
            letters |= {at: char for at, char in enumerate(token.content, offset) if char.isalnum()}
            offset += len(token.content)
    return sites
