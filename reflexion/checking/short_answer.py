"""Whether the checked sentences bear out the short answer."""

from collections.abc import Sequence

from reflexion.checking.text import terms
from reflexion.run import Claim, Passage


def backs(
    short_answer: str, question: str, claims: Sequence[Claim], passages: Sequence[Passage]
) -> bool:
    supported = [terms(claim.text) for claim in claims if claim.verdict == "supported"]
    if short_answer.strip(" .").lower() in ("yes", "no"):
        return any(not said or said & terms(question) for said in supported)
    wanted = terms(short_answer)
    return bool(wanted) and any(wanted <= said for said in supported)
