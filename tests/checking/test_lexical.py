"""The lexical checker's verdicts. `verdicts.txt` holds the cases of a single passage."""

from pathlib import Path

import pytest

from tests.checking.helpers import check, claim

BLOCKS = Path(__file__).with_name("verdicts.txt").read_text(encoding="utf-8").split("\n\n")
CASES = [block.splitlines() for block in BLOCKS if not block.startswith("#")]


@pytest.mark.parametrize(
    ("passage", "sentence", "supported"),
    [
        pytest.param(passage, line[2:], line[0] == "+", id=line)
        for passage, *lines in CASES
        for line in lines
    ],
)
def test_verdict(passage, sentence, supported):
    found = claim(sentence, passage)
    assert found.verdict == ("supported" if supported else "unsupported"), found.reason
    assert bool(found.citations) == supported
    assert bool(found.reason) != supported


@pytest.mark.parametrize("passage", [passage for passage, *_ in CASES])
def test_a_repeated_sentence_is_supported(passage):
    assert check(passage, passage).status == "supported"


@pytest.mark.parametrize(
    ("passage", "sentence", "reason"),
    [
        ("Sales rose by 12%.", "Sales rose by 42%.", "the passage says 12%, not 42%"),
        ("It is 42 metres tall.", "It is 42 feet tall.", "the passage says 42 metres, not 42 feet"),
        (
            "It has 19 laboratories. It is 29 years old.",
            "It has 29 laboratories.",
            "the passage says 19 laboratories, not 29 laboratories",
        ),
        (
            "Acme is led by Ann Lee.",
            "Acme is led by Bo Chan.",
            "the passage does not mention Bo Chan",
        ),
    ],
)
def test_the_reason_names_the_difference(passage, sentence, reason):
    assert claim(sentence, passage).reason == reason


def test_a_title_is_evidence_for_a_name_but_is_not_quoted():
    found = claim("Ann Lee was born in 1950.", ("Ann Lee", "She was born in 1950."))
    assert [citation.quote for citation in found.citations] == ["She was born in 1950."]


TABLE = "| Name | Height (m) | Staff |\n|---|---|---|\n| Acme | 42 | 120 |\n| Bolt | 55 | 300 |"


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("Bolt has 300 staff.", "supported"),
        ("Acme is 42 metres tall.", "supported"),
        ("Acme is 42 feet tall.", "unsupported"),
        ("Acme has 300 staff.", "unsupported"),
        ("Acme has 42 staff.", "unsupported"),
    ],
)
def test_a_table_row_is_read_with_its_header(sentence, verdict):
    assert claim(sentence, TABLE).verdict == verdict


FILM = ("Red Dawn", "Red Dawn is a 1984 film directed by John Milius.")
DIRECTOR = ("John Milius", "John Frederick Milius (born April 11, 1944) is an American writer.")
OTHER = ("Ed Wood", "Edward Davis Wood (born October 10, 1924) is an American filmmaker.")


@pytest.mark.parametrize(
    ("sentence", "sources"),
    [
        ("The director of Red Dawn was born in 1944.", 2),
        ("Red Dawn was directed by John Milius, who was born on 11 April 1944.", 2),
        ("John Milius and Ed Wood are both American.", 2),
        ("Ed Wood is older than John Milius.", 2),
        ("Ed Wood was born before John Milius.", 2),
        ("John Milius is older than Ed Wood.", 0),
        ("The director of Red Dawn was born in 1924.", 0),
        ("John Milius was born in 1924.", 0),
        ("John Milius was born in 1984.", 0),
        ("Red Dawn was directed by Ed Wood.", 0),
        ("Ed Wood directed Red Dawn.", 0),
    ],
)
def test_two_passages_without_markers(sentence, sources):
    assert len(check(sentence, OTHER, FILM, DIRECTOR).references) == sources


def test_a_number_is_not_borrowed_from_a_passage_about_something_else():
    found = claim(
        "The bridge is 42 m long [1].", "The bridge is 24 m long.", "The tunnel is 42 m long."
    )
    assert found.reason == "the passage says 24 m, not 42 m"


def test_both_needs_each_passage_to_say_it():
    french = ("Remi Lange", "Remi Lange (born 1969) is a French filmmaker.")
    assert (
        claim("Ed Wood and Remi Lange are both filmmakers.", OTHER, french).verdict == "supported"
    )
    assert (
        claim("Ed Wood and Remi Lange are both American.", OTHER, french).verdict == "unsupported"
    )
    question = "Are Ed Wood and Remi Lange both American?"
    assert claim("Yes.", OTHER, french, question=question).verdict == "unsupported"


def test_a_comparison_without_figures_is_left_unchecked():
    sentence = "Ed Wood is a taller American filmmaker than John Milius."
    assert claim(sentence, OTHER, DIRECTOR).verdict == "unchecked"


def test_a_pronoun_does_not_borrow_from_a_stranger():
    checked = check("John Milius is an American writer. He was born in 1924.", OTHER, DIRECTOR)
    assert [found.verdict for found in checked.claims] == ["supported", "unsupported"]


MEMO = "Acme was founded in 1987 by Ann Lee. Its revenue was $4.2 million. It has 19 laboratories."


@pytest.mark.parametrize(
    ("question", "fragment", "verdict"),
    [
        ("When was Acme founded?", "1987.", "supported"),
        ("In what year was Acme established?", "The answer is 1987.", "supported"),
        ("Who founded Acme?", "Ann Lee", "supported"),
        ("How many laboratories does Acme have?", "19.", "supported"),
        ("What was the revenue of Acme, and who audits it?", "$4.2 million.", "supported"),
        ("When was Bolt founded?", "1987.", "unsupported"),
        ("When did Acme go bankrupt?", "1987.", "unsupported"),
        ("Who is the auditor of Acme?", "Ann Lee.", "unsupported"),
        ("Who is the chief financial officer?", "Ann Lee.", "unsupported"),
        ("In what year was Acme founded?", "Ann Lee.", "unsupported"),
        ("Who founded Acme?", "1987.", "unsupported"),
        ("Who audits Acme?", "**Founded:** 1987", "supported"),
        ("Who founded Acme?", "John Smith.", "unsupported"),
        ("How many employees does Acme have?", "19.", "unsupported"),
        ("Was Acme founded in 1987?", "Yes.", "supported"),
        ("Was Acme founded in 1987?", "No.", "unsupported"),
        ("Was Acme founded in 1990?", "Yes.", "unsupported"),
        ("Was Acme founded in 1990?", "No.", "supported"),
        ("Was Acme founded in 1990?", "No. It was founded in 1987.", "supported"),
        ("Is Acme profitable?", "Yes.", "unsupported"),
    ],
)
def test_a_fragment_is_checked_with_its_question(question, fragment, verdict):
    found = claim(fragment, MEMO, question=question)
    assert found.verdict == verdict, found.reason


def test_echoing_the_question_does_not_carry_an_invented_answer():
    passage = "The main hall of the old city museum has a large roof."
    question = "What covers the large roof of the main hall of the old city museum?"
    sentence = "Moss covers the large roof of the main hall of the old city museum."
    assert claim(sentence, passage, question=question).verdict == "unsupported"


BRIDGE = "The bridge was opened in 1940 and it is 1,810 metres long."


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [
        ("Die Brücke wurde am 1. Juli 1940 eröffnet und ist 1.810 Meter lang.", "unchecked"),
        ("Le pont a été ouvert en 1940 [1].", "unchecked"),
        ("Мост был открыт в 1940 году.", "unchecked"),
        ("这座桥于1940年开通。", "unchecked"),
        ("Die Brücke wurde im Jahr 1957 eröffnet.", "unsupported"),
    ],
)
def test_another_language_is_not_wrong_for_that_alone(sentence, verdict):
    checked = check(sentence, BRIDGE)
    assert (checked.status, checked.references) == (verdict, [])
