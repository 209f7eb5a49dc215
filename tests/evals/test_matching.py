import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.evals.matching import contains, exact_match, f1, is_ordered, same_rows


@pytest.mark.parametrize(
    ("answer", "right", "matches", "overlap"),
    [
        ("The Beatles.", "beatles", True, 1),
        ("1,000", "1000", True, 1),
        ("O’Neil", "O'Neil", True, 1),
        ("Bath", "Bath, Maine", False, 2 / 3),
        ("no idea", "no", False, 0),
        ("the", "A", False, 0),
        ("", "?", False, 0),
    ],
)
def test_exact_match_and_f1(answer, right, matches, overlap):
    assert exact_match(answer, right) is matches
    assert f1(answer, right) == pytest.approx(overlap)


@given(st.text(), st.text().filter(str.strip))
def test_f1_is_symmetric_bounded_and_full_for_a_match(one, other):
    assert 0 <= f1(one, other) == f1(other, one) <= 1
    assert f1(other, other) == 1


@pytest.mark.parametrize(
    ("sentence", "right", "found"),
    [
        ("It is Keel's bridge.", "Keel", True),
        ("He came from Bath, Maine.", "bath maine", True),
        ("It cost 1,200 marks.", "1200", True),
        ("It is in Bathurst.", "Bath", False),
        ("It is 3.5 km long.", "5", False),
        ("It has no towers.", "no", False),
    ],
)
def test_containment_keeps_to_whole_words(sentence, right, found):
    assert contains([sentence], "yes", right) is found


@pytest.mark.parametrize(
    ("sql", "ordered"),
    [
        ("select a from t order\nby count(a)", True),
        ("SELECT * FROM (SELECT max(a) FROM t ORDER BY a)", False),
        ("SELECT 'order by' FROM t -- order by", False),
    ],
)
def test_only_an_outer_order_by_makes_order_matter(sql, ordered):
    assert is_ordered(sql) is ordered


def test_rows_differ_by_pairing_repeats_width_and_asked_order():
    right = [(1, "a"), (2, "b")]

    assert not same_rows([(1, "b"), (2, "a")], right, ordered=False)
    assert not same_rows([*right, (1, "a")], right, ordered=False)
    assert not same_rows([(1, "a", 0), (2, "b", 0)], right, ordered=False)
    assert not same_rows(right[::-1], right, ordered=True)
    assert same_rows([(0.1 + 0.2, 2.0)], [(0.3, 2)], ordered=True)


cells = st.sampled_from([None, 0, 1, 1.5, "a", b"a"])


@given(st.lists(st.tuples(cells, cells, cells), max_size=6), st.permutations(range(3)))
def test_rows_are_the_same_in_any_order_of_rows_and_columns(rows, order):
    moved = [tuple(row[index] for index in order) for row in reversed(rows)]
    assert same_rows(moved, rows, ordered=False)
