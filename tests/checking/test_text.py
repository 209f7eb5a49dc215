import pytest

from reflexion.checking.text import language_differs, names, sentence_spans, strip_footnotes, terms


@pytest.mark.parametrize(
    "sentences",
    [
        [
            "Dr. Lee took 3.5 mg. in the U.S. that day.",
            "J. K. Rowling left in May.",
            "Acme did not.",
        ],
        ["Am 3. Mai 1871 kam er.", "Es war gut."],
        ["北京是首都。", "它很大。"],
        ["It was 😀 good.", "A lone \ud800 surrogate is no fault."],
        ["A sentence that was\nwrapped stays whole.", "So does this."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_headings_items_and_rows_stand_alone():
    text = "# Title\nIntro\n- one\n- two\n| a. B | c |\r\n| d | e |"
    assert [text[a:b] for a, b in sentence_spans(text)] == text.splitlines()


def test_terms_are_folded_stems():
    assert terms("The Cafés were opening 1,200 doors") == terms("a cafe opened 1200 door")
    assert terms("北京大学") == {"北京", "京大", "大学"}


def test_names_come_as_written():
    text = "The University of Texas hired Dr. J. K. Lee. Researchers at IBM met O'Brien's son."
    assert names(text) == ["University of Texas", "Dr. J. K. Lee", "IBM", "O'Brien"]


def test_footnotes_go_and_code_stays():
    text = "Ducks swim.[3][citation needed] They dive [4, 5]. Use a[1] or `row[2]`."
    assert strip_footnotes(text) == "Ducks swim. They dive. Use a[1] or `row[2]`."


@pytest.mark.parametrize(
    ("other", "differs"),
    [
        ("Wann wurde die Brücke eröffnet?", True),
        ("Мост открыт.", True),
        ("Most został otwarty późno.", True),
        ("Los Angeles hosts van Gogh.", False),
        ("Witte (Сергей Юльевич Витте) was a statesman of the empire.", False),
        ("1987.", False),
    ],
)
def test_languages(other, differs):
    assert language_differs("The bridge was opened in 1940.", other) is differs
