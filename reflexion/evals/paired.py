"""Intervals, and the paired test of two arms on the same cases."""

from collections.abc import Sequence
from statistics import fmean, stdev

from reflexion.evals.result import Comparison, Estimate

ALPHA = 0.05
_RESAMPLES = 9999
# Scores this close differ only by rounding.
_TIE = 1e-9


def estimate(scores: Sequence[float]) -> Estimate:
    """Wilson's interval for scores of 0 or 1, and Student's for graded ones."""
    from scipy import stats

    cases, mean = len(scores), fmean(scores)
    if set(scores) <= {0, 1}:
        low, high = stats.binomtest(round(sum(scores)), cases).proportion_ci(method="wilson")
    elif len(set(scores)) > 1:
        low, high = stats.t.interval(1 - ALPHA, cases - 1, mean, stdev(scores) / cases**0.5)
    else:
        # No spread is not certainty: up to this share of all cases could score anything.
        unseen = 1 - (ALPHA / 2) ** (1 / cases)
        low, high = mean * (1 - unseen), mean + (1 - mean) * unseen
    return Estimate(
        mean=mean, low=min(max(low, 0), mean), high=max(min(high, 1), mean), cases=cases
    )


def p_value(differences: Sequence[float]) -> float:
    """The two-sided sign-flip test of the mean. For scores of 0 or 1 it is McNemar's exact test."""
    from scipy import stats

    changes = [change for change in differences if abs(change) > _TIE]
    if not changes:
        return 1.0
    if len({abs(change) for change in changes}) == 1:
        return float(stats.binomtest(sum(change > 0 for change in changes), len(changes)).pvalue)
    test = stats.permutation_test(
        (changes,),
        lambda sample, axis: sample.mean(axis),
        permutation_type="samples",
        n_resamples=_RESAMPLES,
        batch=500,
        rng=0,
    )
    return float(test.pvalue)


def compare(arm: str, baseline: str, changes: Sequence[tuple[str, float]]) -> Comparison:
    """`changes` holds each case's id, and its score in `arm` less that in `baseline`."""
    differences = [change for _, change in changes]
    broken = [case for case, change in changes if change < -_TIE]
    result = Comparison(
        arm=arm,
        baseline=baseline,
        difference=fmean(differences),
        better=sum(change > _TIE for change in differences),
        worse=len(broken),
        p_value=p_value(differences),
        verdict="unclear",
        broken=broken,
    )
    if not result.better and not result.worse:
        result.verdict = "same"
    elif result.p_value < ALPHA:
        result.verdict = "better" if result.difference > 0 else "worse"
    return result


def sentence(comparison: Comparison) -> str:
    endings = {
        "better": f"{comparison.arm} is better",
        "worse": f"{comparison.arm} is worse",
        "same": "no case scored differently",
        "unclear": "too few cases to tell",
    }
    p = comparison.p_value
    return (
        f"{comparison.arm.capitalize()} against {comparison.baseline}: "
        f"{comparison.better} better, {comparison.worse} worse, "
        f"{'p < 0.001' if p < 0.001 else f'p = {p:.2g}' if p < 0.995 else 'p = 1'}: "
        f"{endings[comparison.verdict]}."
    )
