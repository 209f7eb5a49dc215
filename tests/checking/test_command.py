"""`reflexion check`."""

import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from reflexion.cli.check import check
from reflexion.errors import SetupError
from tests.checking.helpers import run_of

app = typer.Typer()
app.command()(check)

ANSWER = "Acme was established in 1987. Bolt runs 19 laboratories. Crane makes rockets."
PAGES = ("Acme was founded in 1987. It makes tools.", "Bolt runs 19 laboratories.")


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def audited(edit=lambda run: None, *flags, name="lexical"):
    run = run_of(ANSWER, *PAGES, name=name).model_dump(mode="json")
    edit(run)
    Path("run.json").write_text(json.dumps(run), encoding="utf-8")
    return invoke("run.json", *flags)


def in_answer(old, new):
    return lambda run: run.update(answer=run["answer"].replace(old, new))


def in_claim(old, new):
    return lambda run: run["claims"][0].update(text=run["claims"][0]["text"].replace(old, new))


def in_both(old, new):
    return lambda run: (in_answer(old, new)(run), in_claim(old, new)(run))


def quote(text):
    return lambda run: run["claims"][0]["citations"][0].update(quote=text)


def test_an_untouched_run_passes():
    result = audited()
    assert (result.exit_code, result.stdout[:25]) == (0, "Passed: 2 cited sentences")


@pytest.mark.parametrize("name", ["lexical", "judge"])
@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (quote("Acme was founded in 1990."), "quote is not in the passage"),
        (quote(""), "quote is not in the passage"),
        (in_answer("1987", "1990"), "no such check"),
        (in_claim("1987", "1990"), "no such check"),
        (in_both("1987", "1990"), "says 1987, not 1990"),
        (in_both("was", "was not"), "opposite"),
        (in_answer("[2]", "[9]"), "[9] points to no reference"),
        (in_answer("[2]", "[1]"), "no such check"),
        (in_answer("[unverified]", "[1]"), "no such check"),
        (in_answer(" [unverified]", ""), "does not mark it"),
        (lambda run: run["passages"].pop(), "is not in the run"),
        (lambda run: run["references"].pop(), "points to no reference"),
        (lambda run: run["references"][0].update(source="https://b.example"), "is not the source"),
        (lambda run: run["claims"][2].update(verdict="supported"), "has 0 citations"),
        (lambda run: run.update(short_answer="1990"), "short answer"),
    ],
)
def test_tampering_is_caught(edit, reason, name):
    result = audited(edit, name=name)
    assert result.exit_code == 1
    assert reason in result.stdout


@pytest.mark.parametrize("edit", [quote("It makes tools."), in_both("Acme", "Dyne")])
def test_the_runs_own_checker_is_run_again(edit):
    assert audited(edit).exit_code == 1


def test_a_judge_run_says_what_was_not_tested():
    result = audited(in_both("was established", "saw the light"), name="judge")
    assert result.exit_code == 0
    assert "numbers, units and negation" in result.stdout


def test_an_nli_run_without_the_extra_says_so(monkeypatch):
    monkeypatch.setattr("reflexion.checking.nli.MODULES", ("not_there",))
    result = audited(name="nli")
    assert result.exit_code == 0
    assert "nli model is not on this machine" in result.stdout


def test_problems_are_printed_without_escapes_or_as_json():
    edit = in_answer("1987", "\x1b]0;title\x071990")
    assert "\x1b" not in audited(edit).stdout
    assert json.loads(audited(edit, "--json").stdout)["passed"] is False


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "pairs.jsonl",
            '{"claim": "It rose 12%.", "evidence": "It rose 12 percent."}\n\n'
            '{"claim": "It rose 12%. It is red.", "evidence": ["It rose 12%.", "It is blue."]}\n'
            '{"claim": "It rose.", "evidence": null}',
        ),
        (
            "pairs.csv",
            "Claim;Evidence\nIt rose 12%.;It rose 12 percent.\nIt fell.;It rose.\nIt is.;",
        ),
    ],
)
def test_pairs_get_a_line_each(name, content):
    Path(name).write_text(content, encoding="utf-8")
    result = invoke("--pairs", name, "--checker", "lexical", "--json")
    verdicts = [json.loads(line)["verdict"] for line in result.stdout.splitlines()]
    assert (result.exit_code, verdicts) == (0, ["supported", "unsupported", "unsupported"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no pairs"),
        ('{"claim": "a", "evidence": "b"}\n{"claim": ', "line 2"),
        ('{"claim": "a"}', 'has no "evidence"'),
        ('{"claim": 3, "evidence": "b"}', "is not text"),
    ],
)
def test_a_bad_pairs_file_names_the_fault(content, message):
    Path("pairs.jsonl").write_text(content, encoding="utf-8")
    with pytest.raises(SetupError, match=message):
        invoke("--pairs", "pairs.jsonl")


@pytest.mark.parametrize("arguments", [(), ("a", "--pairs", "b"), ("a", "--checker", "nli")])
def test_wrong_usage(arguments):
    with pytest.raises(SetupError):
        invoke(*arguments)
