from hypothesis import given
from hypothesis import strategies as st

from reflexion.report.markers import is_prose, place_claims
from reflexion.report.syntax import inline_tokens, parse
from reflexion.run import Claim
from tests.report.samples import FLUTTER, INQUIRY, supported


def cited(text):
    return supported(text, (1, INQUIRY, FLUTTER))


def failed(text):
    return Claim(text=text, verdict="unsupported")


def placed(answer, *claims):
    """The stretch of the answer that each claim was given, by the claim's index."""
    tokens = parse(answer)
    prose = "".join(token.content for token in inline_tokens(tokens) if is_prose(token))
    return {p.claim: prose[p.start : p.end].strip() for p in place_claims(tokens, list(claims))}


def test_a_claim_starts_at_its_own_first_word():
    answer = "No source says. It **fell** down [1]. It rose [unverified]."
    found = placed(answer, cited("It **fell** down."), failed("It rose."))
    assert found == {0: "It fell down", 1: "It rose"}


def test_code_holds_no_markers():
    answer = "```\nb[1]\n```\n\nUse `a[1]` here [1]."
    assert placed(answer, cited("Use `a[1]` here.")) == {0: "Use a[1] here"}


def test_claims_left_out_of_a_strict_answer_shift_nothing():
    claims = failed("It rose."), cited("It fell."), failed("It sank."), cited("It broke.")
    assert placed("It fell [1]. It broke [1].", *claims) == {1: "It fell", 3: "It broke"}


def test_a_stray_number_takes_no_claim():
    answer = "Take row[1] of the table [1]. It fell [1]."
    found = placed(answer, cited("Take row[1] of the table."), cited("It fell."))
    assert found == {0: "of the table", 1: "It fell"}


def test_a_marker_gets_no_claim_that_cites_something_else():
    assert placed("It fell [2].", cited("It fell.")) == {}


@given(st.lists(st.tuples(st.lists(st.sampled_from(["a", "b", "α"]), min_size=1), st.booleans())))
def test_every_claim_finds_its_sentence_however_alike_they_are(sentences):
    texts = [" ".join(words) for words, _ in sentences]
    passes = [passed for _, passed in sentences]
    pairs = list(zip(texts, passes, strict=True))
    answer = " ".join(f"{text} {'[1]' if ok else '[unverified]'}." for text, ok in pairs)
    claims = [(cited if ok else failed)(f"{text}.") for text, ok in pairs]
    assert list(placed(answer, *claims).items()) == list(enumerate(texts))
