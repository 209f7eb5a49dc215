from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reflexion.evals.paired import compare, estimate, p_value, sentence


def table(better, worse, same=10):
    return [(str(n), change) for n, change in enumerate([1] * better + [-1] * worse + [0] * same)]


@pytest.mark.parametrize(
    ("better", "worse", "known"),
    [(5, 1, 0.21875), (7, 3, 0.34375), (6, 0, 0.03125), (2, 10, 0.038574), (4, 4, 1.0)],
)
def test_the_paired_test_agrees_with_scipy_on_known_tables(better, worse, known):
    ours = compare("new", "old", table(better, worse)).p_value
    new, old = [1] * better + [0] * worse, [0] * better + [1] * worse
    by_permutation = stats.permutation_test(
        (new, old), lambda a, b, axis: (a - b).mean(axis), permutation_type="samples"
    )

    assert ours == pytest.approx(known, abs=1e-6)
    assert ours == pytest.approx(stats.binomtest(better, better + worse).pvalue)
    assert ours == pytest.approx(by_permutation.pvalue)


def test_graded_scores_are_tested_by_their_size_too():
    # Of the 32 ways to sign these, 2 sum to at least 1.9, and 2 to at most -1.9.
    assert p_value([0.5, 0.4, 0.6, 0.5, -0.1, 0]) == pytest.approx(4 / 32)
    many = [0.05 * n - 0.4 for n in range(30)]
    assert p_value(many) == p_value(many) < 0.01


@pytest.mark.parametrize(
    ("better", "worse", "said"),
    [
        (5, 1, "5 better, 1 worse, p = 0.22: too few cases to tell."),
        (2, 10, "2 better, 10 worse, p = 0.039: new is worse."),
        (20, 0, "20 better, 0 worse, p < 0.001: new is better."),
        (0, 0, "0 better, 0 worse, p = 1: no case scored differently."),
    ],
)
def test_the_sentence_says_what_the_test_found(better, worse, said):
    assert sentence(compare("new", "old", table(better, worse))) == f"New against old: {said}"


def test_intervals_match_their_textbook_values():
    wilson, student = estimate([1] * 30 + [0] * 70), estimate([0.4, 0.5, 0.6])

    assert (wilson.low, wilson.high) == pytest.approx((0.2189, 0.3958), abs=1e-4)
    assert (student.low, student.high) == pytest.approx((0.2516, 0.7484), abs=1e-4)


@given(st.lists(st.sampled_from([0, 0.25, 1 / 3, 1]), min_size=1, max_size=30))
def test_an_interval_holds_its_mean_and_is_never_a_point(scores):
    found = estimate(scores)
    assert 0 <= found.low <= fmean(scores) <= found.high <= 1
    assert found.low < found.high
