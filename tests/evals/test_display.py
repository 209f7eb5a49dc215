from pathlib import Path

from reflexion.evals import Evaluation, evaluate
from reflexion.testing import ScriptedModel
from tests.evals.helpers import CASES, research

AWKWARD = "[bold]$\\frac{$ <script>alert(1)</script> \x1b[31m\udc80 " + "long " * 40


def test_the_table_fits_80_columns_and_is_saved_with_its_plot_and_json():
    result = evaluate(CASES[:2], output="out", **research())
    lines = str(result).splitlines()

    assert max(map(len, lines)) <= 80
    row = next(line for line in lines if line.startswith("exact match"))
    assert row.split()[2:] == ["0.00", "(0.00-0.66)", "0.00", "(0.00-0.66)", "1.00", "(0.34-1.00)"]
    assert Path("out/result.txt").read_text(encoding="utf-8").splitlines() == lines
    assert Path("out/plot.png").read_bytes().startswith(b"\x89PNG")
    assert Evaluation.model_validate_json(Path("out/result.json").read_bytes()) == result


def test_text_from_users_and_models_stays_text():
    result = evaluate(
        [{"id": "<b>", "task": AWKWARD, "answer": "right"}],
        critic=lambda draft: "No." if draft == "right" else None,
        model=ScriptedModel(["right", AWKWARD], model_name="$\\frac{$<i>"),
        output="out",
    )
    text, page = str(result), result._repr_html_()

    assert text.count("[bold]$\\frac{$ <script>") == 2
    assert "\x1b" not in text
    assert max(map(len, text.splitlines())) <= 80
    assert not any(tag in page for tag in ("<script", "<b>", "<i>"))
    assert '<img src="data:image/png;base64,' in page
