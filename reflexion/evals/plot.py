"""An evaluation as a picture: each arm's score, and the score after each round."""

import io
from typing import TYPE_CHECKING

from reflexion.evals.result import METRICS, Estimate, Evaluation
from reflexion.report.wording import count

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BASELINE, _TESTED = "#8a8f98", "#1f6fb2"
_MOST_ROUND_LABELS = 9


def as_png(result: Evaluation) -> bytes:
    """It holds no text from users or models. Without pyplot, a notebook's own figures are safe."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8.5, 3.8), layout="constrained")
    by_arm, by_round = figure.subplots(1, 2, sharey=True)
    _draw_arms(by_arm, result)
    _draw_rounds(by_round, result)
    label = METRICS[result.metric]
    by_arm.set_ylabel(f"{label.capitalize()}, with 95% interval")
    by_arm.set_ylim(-0.03, 1.03)
    for axes in (by_arm, by_round):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6e6e6")
    figure.suptitle(result.conclusion, fontsize=11, fontweight="bold")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def _draw_arms(axes: "Axes", result: Evaluation) -> None:
    scores = {
        name: arm.scores[result.metric]
        for name, arm in result.arms.items()
        if result.metric in arm.scores
    }
    for place, (name, score) in enumerate(scores.items()):
        spread = [[score.mean - score.low], [score.high - score.mean]]
        axes.errorbar(place, score.mean, spread, fmt="o", capsize=5, color=_colour(name, result))
        axes.annotate(
            f"{score.mean:.2f}",
            (place, score.mean),
            (9, 0),
            textcoords="offset points",
            va="center",
        )
    axes.set_xticks(range(len(scores)), list(scores))
    axes.set_xlim(-0.5, len(scores) - 0.5)
    axes.set_title(f"By arm ({count(score.cases, 'case')})", fontsize=10)


def _draw_rounds(axes: "Axes", result: Evaluation) -> None:
    rounds = max(len(arm.by_round) for arm in result.arms.values())
    for name, arm in result.arms.items():
        colour = _colour(name, result)
        known: dict[int, Estimate] = {n: score for n, score in enumerate(arm.by_round) if score}
        if known:
            places, scores = list(known), list(known.values())
            axes.plot(places, [score.mean for score in scores], "o-", color=colour, label=name)
            lows, highs = [score.low for score in scores], [score.high for score in scores]
            axes.fill_between(places, lows, highs, color=colour, alpha=0.15, linewidth=0)
        elif name == result.comparisons[0].baseline:
            axes.axhline(arm.scores[result.metric].mean, color=colour, linestyle="--", label=name)
    ticks = range(0, rounds, 1 + rounds // _MOST_ROUND_LABELS)
    axes.set_xticks(ticks, [str(number or "draft") for number in ticks])
    axes.set_xlim(-0.3, rounds - 0.7)
    axes.set_title("After each round", fontsize=10)
    axes.legend(frameon=False, fontsize=9)


def _colour(arm: str, result: Evaluation) -> str:
    return _TESTED if arm == result.comparisons[0].arm else _BASELINE
