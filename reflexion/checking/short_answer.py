"""Whether the checked sentences bear out the short answer."""

from collections.abc import Sequence

from reflexion.checking import evidence
from reflexion.checking.base import Statement
from reflexion.checking.fragments import yes_or_no
from reflexion.checking.lexical import examine
from reflexion.checking.quantities import bears_out
from reflexion.checking.reading import Item, read, same_name
from reflexion.checking.text import fold, terms
from reflexion.run import Claim, Passage


def backs(
    short_answer: str, question: str, claims: Sequence[Claim], passages: Sequence[Passage]
) -> bool:
    """Whether a supported claim gives this short answer, or bears on a yes or no question."""
    supported = [claim for claim in claims if claim.verdict == "supported"]
    ids = {citation.passage for claim in supported for citation in claim.citations}
    cited = [passage for passage in passages if passage.id in ids]
    agrees, rest = yes_or_no(short_answer.strip())
    if agrees is not None:
        return _backs_yes_or_no(agrees, question, supported, cited)
    wanted = read(rest).items
    if not wanted:
        whole = f" {fold(rest).strip(' .')} "
        return bool(whole.strip()) and any(whole in f" {fold(c.text)[:-1]} " for c in supported)
    given = [item for claim in supported for item in read(claim.text).items]
    known = frozenset[str]().union(terms(question), *map(evidence.vocabulary, cited))
    return all(any(_gives(item, other, known) for other in given) for item in wanted)


def _gives(item: Item, other: Item, known: frozenset[str]) -> bool:
    if other.negated and not item.negated and other.kind != "word":
        return False
    if item.quantity and other.quantity:
        bare = item.quantity.kind == "count" and item.quantity.value == other.quantity.value
        return bare or bears_out(item.quantity, other.quantity)
    if item.kind == "name" and other.stems:
        # A fuller name than the claim's is fine, if the sources have the rest of it.
        is_fuller = len(item.stems) > len(other.stems)
        return same_name(item, other) and (not is_fuller or known.issuperset(item.stems))
    return item.echoes(other)


def _backs_yes_or_no(
    agrees: bool, question: str, supported: Sequence[Claim], cited: Sequence[Passage]
) -> bool:
    said = {yes_or_no(claim.text)[0] for claim in supported} - {None}
    if said and agrees not in said:
        return False
    opposite = examine(Statement("No." if agrees else "Yes.", question), cited)
    if opposite.verdict == "supported" and (agrees or opposite.score == 1):
        return False
    return bool(said) or any(terms(claim.text) & terms(question) for claim in supported)
