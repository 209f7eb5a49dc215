import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.research.coverage import open_parts
from reflexion.research.evidence import _trim, inert
from reflexion.research.question import LONGEST_QUERY, as_query, asks_yes_or_no, parts
from reflexion.run import Citation, Claim, Passage


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("Who founded Acme and when did it go public?", 2),
        ("What does Acme sell? Where is it based?", 2),
        ("What are Acme's revenue and founding year?", 2),
        ("How tall is the tower, who built it, and when did it open?", 3),
        ("Are Vesna and The Kiln both magazines?", 1),
        ("What is the difference between cats and dogs?", 1),
        ("Who is the actor who was born in Oslo and who played the king?", 1),
        ("Acme moved in 2004. Where is it now?", 1),
    ],
)
def test_parts(question, count):
    assert len(parts(question)) == count


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Is it open?", True),
        ("Is A or B older?", False),
        ("Can you list them?", False),
        ("Who is it?", False),
    ],
)
def test_yes_or_no(question, expected):
    assert asks_yes_or_no(question) is expected


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Why did the Orlen Bridge fail?", ["The Orlen Bridge collapsed because of wind."]),
        ("When was Acme founded?", ["Acme was established in 1987."]),
        ("How many people live in Oslo?", ["Oslo has a population of 717,710."]),
        ("What is the population of Oslo?", ["Oslo has 717,710 inhabitants."]),
        ("What are the side effects of aspirin?", ["Aspirin can upset the stomach."]),
        ("What are the benefits and risks of statins?", ["Statins lower LDL.", "Some ache."]),
        ("Give me a short overview of Acme.", ["Acme builds boats."]),
        ("Who is Marta Keel? Answer in one sentence.", ["Marta Keel was an engineer."]),
        ("What is a kiln and how does it work?", ["A kiln is an oven.", "It fires clay."]),
        ("When did it open? Can you cite your sources?", ["The bridge opened in 1931."]),
        ("Who is the CFO of Acme?", ["Ida Berg is the chief financial officer."]),
        ("Who is the chief financial officer of Acme?", ["Ida Berg is the CFO of Acme."]),
        ("Who is the author of Vesna?", ["Vesna was written by Ida Berg."]),
        ("Who runs Acme?", ["Ida Berg leads Acme."]),
        ("Tell me about Acme.", ["Acme builds boats."]),
        ("How tall is the tower?", ["The tower rises 42 metres."]),
        (
            "What was Acme's revenue and when was it founded?",
            ["Revenue was $4m.", "It began in 1987."],
        ),
        ("Who founded Acme and when?", ["Marta Keel founded Acme in 1987."]),
        (
            "What was Acme's revenue and when was it founded?",
            ["Set up in 1987, Acme had a revenue of $4m."],
        ),
    ],
)
def test_an_answer_in_other_words_leaves_nothing_open(question, answer):
    assert left_open(question, answer) == []


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What was Acme's revenue in 2025?", "Acme's revenue in 2019 was $4 million."),
        ("Who is the CFO of Acme?", "Ida Berg is the CEO of Acme."),
        ("Who is the chief financial officer of Acme?", "Ida Berg is its chief executive officer."),
        ("Who founded Acme?", "Acme has 19 laboratories."),
        ("When was Acme founded?", "Acme builds boats."),
        ("What colour is the Orlen Bridge?", "The Orlen Bridge opened in 1931."),
    ],
)
def test_a_true_sentence_beside_the_point_leaves_the_question_open(question, answer):
    assert left_open(question, [answer]) == [question]


def left_open(question, answer):
    passage = Passage(text=" ".join(answer))
    claims = [
        Claim(
            text=text,
            verdict="supported",
            citations=[Citation(reference=1, passage=passage.id, quote=text)],
        )
        for text in answer
    ]
    return open_parts(question, claims, [passage])


PROSE = st.lists(
    st.one_of(
        st.text(max_size=12),
        st.sampled_from(["Who is Acme? ", "and when ", "\n[3] ", "word " * 60]),
    )
).map("".join)


@given(PROSE)
def test_any_text_has_parts_and_a_query_within_the_limit(text):
    assert all(part in text for part in parts(text))
    assert len(as_query(text)) <= LONGEST_QUERY


@given(PROSE, st.integers(200, 900))
def test_an_excerpt_fits_and_opens_no_passage(text, limit):
    excerpt = _trim(text, {"acm": 1.0}, limit)
    assert len(excerpt) <= limit
    assert not any(line.startswith("[3]") for line in inert(text).splitlines())
