from hypothesis import given
from hypothesis import strategies as st

from reflexion.report.timeline import timeline, without_markers, word_diff
from tests.report.samples import HISTORY, INQUIRY, TOLLS, bridge_run

words = st.lists(st.sampled_from(["a", "the", "bridge", "2.4", ".", "\n", "橋"])).map(" ".join)


def test_a_source_is_new_only_once():
    assert [step.new_sources for step in timeline(bridge_run())] == [
        [],
        [HISTORY, TOLLS],
        [INQUIRY],
    ]


def test_the_draft_is_no_change():
    run = bridge_run()
    assert timeline(run)[0].changes == [("same", run.rounds[0].answer)]


def test_the_models_markers_go_but_code_stays():
    text = "A [7]. B [7, 8][9]. C [1-3]. Use `a[1]`.\n```\nb[2]\n```"
    assert without_markers(text) == "A. B. C. Use `a[1]`.\n```\nb[2]\n```"


def test_a_number_changes_as_a_whole():
    assert word_diff("It was 2.4 m deep.", "It was 2.5 m deep.") == [
        ("same", "It was"),
        ("del", " 2.4"),
        ("ins", " 2.5"),
        ("same", " m deep."),
    ]


def test_text_without_spaces_changes_by_character():
    assert word_diff("橋は落ちた", "橋が落ちた")[1:3] == [("del", "は"), ("ins", "が")]


def test_a_rewrite_is_shown_as_two_whole_texts():
    before, after = "Nobody knows why the deck fell down", "Wind twisted the girders apart"
    assert word_diff(before, after) == [("del", before), ("ins", after)]


@given(words, words)
def test_a_diff_holds_both_texts(before, after):
    changes = word_diff(before, after)
    for text, left_out in ((before, "ins"), (after, "del")):
        rebuilt = "".join(part for kind, part in changes if kind != left_out)
        assert "".join(rebuilt.split()) == "".join(text.split())
