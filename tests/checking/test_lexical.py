"""Each line of a table is a passage, then the claims that it supports (+) or does not (-)."""

import pytest

from tests.checking.helpers import check, claim

NUMBERS = """
Sales rose by 12% last year. | + Sales rose by 12 percent last year. | - Sales rose by 42% last year. | - Sales rose by 1.2% last year. | - Sales rose by 12 percentage points last year. | + Last year, sales increased 12 per cent.
The tower is 42 metres tall. | - The tower is 42 feet tall. | + The tower is 42 m tall. | + The tower has a height of forty-two meters. | + The tower is 42 metres (138 ft) tall. | - The tower is 42 km tall. | - The tower is 420 metres tall. | - The tower is 42 metres wide.
The institute runs 19 laboratories. It has been open for 29 years. | - The institute runs 29 laboratories. | + The institute runs nineteen laboratories. | - The institute has been open for 19 years. | - The institute runs one laboratory. | - The institute runs 19 hospitals. | + The institute has 19 labs.
IBM has 19 laboratories in a dozen countries and 29 factories. | - IBM has 29 laboratories. | + IBM has laboratories in 12 countries. | - IBM has 12 laboratories in 19 countries. | + IBM has 29 factories.
The hall seats 1,200 people. | + The hall seats 1200 people. | - The hall seats 12,000 people. | + The hall seats more than 1,000 people. | - The hall seats more than 2,000 people. | + The hall seats twelve hundred people. | - The hall seats fewer than 1,000 people.
The box holds 12 eggs. | + The box holds a dozen eggs. | - The box holds two dozen eggs. | - The box holds half a dozen eggs.
The line opened on May 3, 1871. | + The line opened on 3 May 1871. | + The line opened in May 1871. | + The line opened in 1871. | + The line opened on 1871-05-03. | - The line opened on 3 March 1871. | - The line opened on 5 May 1871. | - The line opened on 3 May 1817. | + The line opened in the 1870s. | + The line opened on the 3rd of May, 1871.
Acme was founded in 1950 and closed in 1987. | - Acme was founded in 1987. | + Acme closed in 1987. | + Founded in 1950, Acme shut in 1987. | - Acme was founded in 1987 and closed in 1950.
Revenue was $4.2 million in 2023 and $5.1 million in 2024. | + Revenue was 4.2 million dollars in 2023. | + In 2024, revenue was $5.1 million. | - Revenue was $4.2 billion in 2023. | - Revenue was €4.2 million in 2023. | - Revenue was $4.2 million in 2024. | - Revenue was $5.1 million in 2023. | + Revenue was $4,200,000 in 2023. | + Revenue was $4.2M in 2023.
The rate rose from 12% to 15%. | + The rate rose to 15%. | - The rate rose to 12%. | - The rate rose from 15% to 12%.
The city has 1,187,432 inhabitants. | + The city has about 1.2 million inhabitants. | - The city has about 2 million inhabitants. | + The city has a population of 1,187,432.
More than 40 ships sank in the storm. | - Fewer than 40 ships sank in the storm. | + Over 40 ships sank in the storm.
The usual dose is 3.5 mg daily. | - The usual dose is 3.5 g daily. | - The usual dose is 35 mg daily. | + The usual dose is 3.5 milligrams a day. | - The usual dose is 3.5 mg weekly.
The sample froze at -5 °C. | - The sample froze at 5 °C. | - The sample froze at -5 °F. | + The sample froze at −5 degrees Celsius.
Adults grow to 10–12 cm. | + Adults grow to between 10 and 12 centimetres. | - Adults grow to 10–12 inches.
Marie Curie (7 November 1867 – 4 July 1934) was a physicist. | + Marie Curie was born in 1867. | - Marie Curie was born in 1934. | + Marie Curie died on July 4, 1934.
The shop opens at 9 am. | + The shop opens at 9:00. | - The shop opens at 9 pm.
It was her third novel. | + It was her 3rd novel. | - It was her fourth novel. | - It was her first novel.
The fix shipped in version 3.11.2. | + The fix shipped in version 3.11.2. | - The fix shipped in version 3.11.4.
The trial enrolled 240 patients. The drug is sold in 30 countries. | - The trial enrolled 30 patients. | - The drug is sold in 240 countries.
The museum has many paintings. Its director is 54. | - The museum has 54 paintings.
"""
NEGATION = """
The museum is open. | - The museum is not open. | - The museum isn't open. | - The museum is closed. | - The museum is no longer open.
The museum is not open on Mondays. | - The museum is open on Mondays. | + The museum isn’t open on Mondays. | + The museum is closed on Mondays. | + On Mondays, the museum is not open.
The museum is open on Mondays but not on Tuesdays. | + The museum is open on Mondays. | - The museum is open on Tuesdays. | - The museum is not open on Mondays. | + The museum is not open on Tuesdays.
The pool is open in summer. The pool is not open in winter. | + The pool is open in summer. | - The pool is open in winter. | - The pool is not open in summer.
The drug did not significantly reduce mortality. | - The drug reduced mortality. | + The drug failed to reduce mortality.
The study found no evidence that coffee causes cancer. | - Coffee causes cancer. | + There is no evidence that coffee causes cancer.
The bar does not contain nuts. | - The bar has nuts. | + The bar contains no nuts.
The bridge, which is not used by trains, opened in 1932. | + The bridge opened in 1932. | - The bridge is used by trains.
The vaccine is not only safe but also cheap. | + The vaccine is safe and cheap. | - The vaccine is unsafe.
The bridge failed in 1940 because of wind. | + The bridge collapsed in 1940 due to wind.
Sales rose and costs fell in the spring. | - Sales fell in the spring. | + Costs declined in the spring. | - Costs rose in the spring.
The treaty was signed before the war. | - The treaty was signed after the war.
Ann Lee never won the prize. | - Ann Lee won the prize.
The plant does not use coal, oil or gas. | - The plant uses gas. | + The plant does not use gas.
The paint is non-toxic and dries quickly. | - The paint is toxic. | + The paint is not toxic. | + The paint dries quickly.
Das Museum ist am Montag nicht geöffnet. | - Das Museum ist am Montag geöffnet.
"""
NAMES = """
Acme sold the division to Bolt. | - Bolt sold the division to Acme. | - Bolt sold it to Acme. | + The division was sold to Bolt by Acme. | - The division was sold to Acme by Bolt. | - Acme sold the division to Crane.
In 2005, IBM sold its personal computer division to Lenovo. | - In 2005, Lenovo sold its personal computer division to IBM. | + IBM sold its personal computer division to Lenovo in 2005.
Bolt was acquired by Acme in 2010. | + Acme acquired Bolt in 2010. | - Bolt acquired Acme in 2010. | + Acme bought Bolt in 2010.
The film was directed by Ann Lee and written by Bo Chan. | - The film was directed by Bo Chan. | + Ann Lee directed the film. | - Bo Chan directed the film. | + The movie was written by Bo Chan. | - The film was directed by Ann Chan. | - The film was directed by Mary Lee. | + Lee directed the film.
The film stars Ann Lee, Bo Chan and Cy Dunn. | + The film stars Cy Dunn. | + Bo Chan stars in the film.
Paris is the capital of France. Berlin is the capital of Germany. | - Berlin is the capital of France. | + The capital of Germany is Berlin. | - The capital of Germany is Paris.
Ann Lee married Bo Chan in 1990. | + Bo Chan married Ann Lee in 1990.
Ann Lee was born in Lyon, France, and died in Rome. | + Ann Lee was born in France. | - Ann Lee was born in Rome. | + Ann Lee died in Rome.
Acme is a maker of tools. Bolt was founded in 1987. | - Acme was founded in 1987.
Acme is a maker of tools. It was founded in 1987. | + Acme was founded in 1987. | + Acme, a maker of tools, was established in 1987.
The World Health Organization is based in Geneva. | + The WHO is based in Geneva. | - The WTO is based in Geneva. | - The World Trade Organization is based in Geneva.
Ann Lee is an American painter. | - Ann Lee is a British painter. | + Ann Lee is a painter from the United States. | - Ann Lee is an American singer.
Vitamin C prevents scurvy. | - Vitamin D prevents scurvy. | - Vitamin C causes scurvy.
Researchers found that the coating resists rust. | + Scientists found that the coating resists rust. | + Notably, the coating resists rust.
Brazil beat Italy in the final. | - Italy beat Brazil in the final.
"""
WORDS = """
The Zephyr is a quiet machine. | - The Zephyr indexes 20 million documents. | - The Zephyr is a quiet machine that indexes documents. | + The Zephyr machine is quiet.
Marie Curie won the Nobel Prize in chemistry in 1911. | - Marie Curie won the Nobel Prize in biology in 1911. | + In 1911 Marie Curie received the Nobel Prize for chemistry.
Acme was founded in 1987 in Ohio by Ann Lee. | - Acme was founded in 1987 in Ohio by Ann Lee and makes rockets. | + Ann Lee started Acme in Ohio in 1987.
The Tacoma Narrows Bridge collapsed in 1940 when wind caused aeroelastic flutter. | + Wind-induced aeroelastic flutter brought down the Tacoma Narrows Bridge in 1940. | - The Tacoma Narrows Bridge collapsed in 1940 because of an earthquake.
Ducks eat grasses, aquatic plants, fish and insects. | + Ducks feed on aquatic plants, insects and fish. | - Ducks migrate across oceans.
北京是中国的首都，有2189万人口。 | + 北京是中国的首都。 | - 北京有3189万人口。 | - 北京不是中国的首都。
"""


def rows(table):
    for line in table.strip().splitlines():
        passage, *cases = line.split(" | ")
        for case in cases:
            yield pytest.param(passage, case[2:], case[0] == "+", id=case)


@pytest.mark.parametrize(
    ("passage", "sentence", "supported"),
    [*rows(NUMBERS), *rows(NEGATION), *rows(NAMES), *rows(WORDS)],
)
def test_verdict(passage, sentence, supported):
    found = claim(sentence, passage)
    assert found.verdict == ("supported" if supported else "unsupported"), found.reason
    assert bool(found.citations) == supported
    assert bool(found.reason) != supported


@pytest.mark.parametrize(
    "passage", [line.split(" | ")[0] for line in (NUMBERS + NEGATION + NAMES).splitlines() if line]
)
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
