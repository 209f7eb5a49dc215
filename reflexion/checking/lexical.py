"""The checker that needs no model."""

from collections.abc import Sequence

from reflexion.checking.base import Finding, Quote, Statement
from reflexion.checking.text import sentence_spans, terms
from reflexion.limits import Meter
from reflexion.run import Passage

ENOUGH = 0.7


class LexicalChecker:
    name = "lexical"

    async def check(
        self, statements: Sequence[Statement], passages: Sequence[Passage], meter: Meter
    ) -> list[Finding]:
        return [examine(statement, passages) for statement in statements]


def examine(statement: Statement, passages: Sequence[Passage]) -> Finding:
    wanted = terms(statement.text)
    quotes = [Quote(p, *span) for p in passages for span in sentence_spans(p.text)]
    if not quotes or not wanted:
        return Finding("unsupported", "no passage says this")
    best = max(quotes, key=lambda quote: len(wanted & terms(quote.text)))
    missing = wanted - terms(best.text) - terms(best.passage.title)
    if numbers := sorted(term for term in missing if term[0].isdigit()):
        return Finding("unsupported", f"the passage does not give {numbers[0]}")
    if 1 - len(missing) / len(wanted) < ENOUGH:
        return Finding("unsupported", "no passage says this")
    return Finding("supported", quotes=(best,))
