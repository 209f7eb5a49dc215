from pathlib import Path

import pytest

from reflexion.api.refine import refine
from reflexion.testing import ScriptedModel
from tests.reflection.helpers import python, verdicts, write

pytest.importorskip("pandas")
plt = pytest.importorskip("matplotlib.pyplot")

from reflexion.reflection.harness import figures  # noqa: E402

SALES = "Sales report\n\nmonth;north;south\nJan;1,5;2\nFeb;2,5;1\nMar;3;4\n"
BARE = "assert df.north.sum() == 7\nplt.plot(df.month, df.north)\nplt.plot(df.month, df.south)"
FULL = "pd.read_csv('sales.csv').plot(x='month', title='Sales', ylabel='Units')\nplt.close()"


class Seeing(ScriptedModel):
    def _generate(self, messages, *arguments, **keywords):
        assert messages[-1].content[1]["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
        return super()._generate(messages, *arguments, **keywords)


def test_matplotlib_shows_the_faults_and_a_vision_model_passes_the_fix(sandbox):
    model = ScriptedModel([python(BARE), python(FULL)])
    critic = Seeing([verdicts(True, True, True)])
    result = refine("Plot sales", data=write("sales.csv", SALES), model=model, critic_model=critic)
    assert "'north' (number): 1.5, 2.5, 3" in model.prompts[0]
    for fault in ("no title", "x axis has no label", "y axis has no label", "no legend"):
        assert fault in model.prompts[1]
    assert result.passed and len(critic.prompts) == 1
    first, second = (Path(attempt.picture).read_bytes() for attempt in result.rounds)
    assert first.startswith(b"\x89PNG") and first != second
    assert result.picture == result.rounds[1].picture


def test_without_a_vision_model_it_says_so(sandbox):
    result = refine("Plot", data=write("sales.csv", SALES), model=ScriptedModel([python(FULL)]))
    assert result.passed and "No model has seen the chart" in result.warnings[0]


LABELS = "; plt.title('t'); plt.xlabel('x'); plt.ylabel('y')"


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("pass", "Nothing is drawn"),
        ("plt.plot([], [])" + LABELS, "Nothing is drawn"),
        ("plt.bar([1], [float('nan')])" + LABELS, "Nothing is drawn"),
        ("plt.plot([1, 2]); plt.plot([2, 1])" + LABELS, "no legend"),
        ("plt.scatter([1], [2]); plt.scatter([2], [1])" + LABELS, "no legend"),
        ("plt.plot([1, 2]); plt.figure(); plt.plot([1, 2])" + LABELS, "several figures"),
        ("plt.plot([1, 2, 3]); plt.axhline(2, color='red')" + LABELS, None),
        ("plt.boxplot([[1, 2, 3], [2, 3, 9]])" + LABELS, None),
        ("plt.pie([1, 2], labels=['a', 'b']); plt.title('t')", None),
        ("plt.imshow([[1, 2]]); plt.colorbar()" + LABELS, None),
    ],
)
def test_the_checks_on_a_figure(code, fault, monkeypatch):
    monkeypatch.setattr(figures, "_png", lambda figures: None)
    plt.switch_backend("Agg")
    plt.close("all")
    exec(code, {"plt": plt})
    failures = figures.inspect()["failures"]
    assert [fault in failure for failure in failures] == ([True] if fault else [])
