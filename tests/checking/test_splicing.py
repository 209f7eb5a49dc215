"""A claim may rest on two passages, but not borrow from one what it says of something else."""

import pytest

from reflexion.checking.base import Statement
from reflexion.checking.lexical import examine
from reflexion.run import Passage

FERRY = Passage(
    title="The ferry",
    source="a",
    text="Tern has sailed to Holm Island since 2019. It was built by Nordvale Shipyard.",
)
LIGHTHOUSE = Passage(
    title="lighthouse", source="b", text="The lighthouse on Holm Island was first lit in 1871."
)
YARD = Passage(
    title="Nordvale Shipyard",
    source="c",
    text="The yard is small. It was founded in 1952.",
)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("The lighthouse on Holm Island was built by Nordvale Shipyard in 1871.", "unsupported"),
        ("Tern was built by Nordvale Shipyard, which was founded in 1952.", "supported"),
    ],
)
def test_a_pronoun_keeps_to_its_own_subject(claim, verdict):
    assert examine(Statement(claim, ""), [FERRY, LIGHTHOUSE, YARD]).verdict == verdict
