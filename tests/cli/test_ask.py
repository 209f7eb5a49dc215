import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reflexion.settings import load_settings
from tests.services import DESIGNER, DRAFT, FALSE, QUESTION, TRUE, openai_error, reply


def command(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, **environment},
        capture_output=True,
        check=False,
    )


def test_the_answer_goes_to_output_and_progress_to_errors(services, cli):
    status, out, err = cli("ask", QUESTION, "--output", "report.html")
    assert status == 0
    assert "1931 [1]" in out
    assert "https://a.example/orlen" in out
    assert all(shown in err for shown in ("the date", "Orlen Bridge opening", "tokens", "$"))
    assert "1900" not in out + err
    assert "1931" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", [["-"], []])
def test_the_question_can_come_on_standard_input(services, cli, arguments):
    outcome = cli("ask", *arguments, "--json", stdin=f"{QUESTION}\r\n".encode("utf-16"))
    assert outcome.json["question"] == QUESTION


def test_flags_beat_the_environment_which_beats_dotenv(services, cli, monkeypatch):
    lines = [f"{name}={value}" for name, value in services.environment.items()]
    Path(".env").write_text(
        "\r\n".join([*lines, "REFLEXION_MODEL=from-file"]), encoding="utf-8-sig"
    )
    for name in services.environment:
        monkeypatch.delenv(name)
    assert cli("ask", QUESTION, "--json").json["model"] == "from-file"
    monkeypatch.setenv("REFLEXION_MODEL", "from-environment")
    assert cli("ask", QUESTION, "--json").json["model"] == "from-environment"
    assert cli("ask", QUESTION, "--json", "--model", "from-flag").json["model"] == "from-flag"


def test_langchains_name_for_the_server_and_an_empty_dotenv_work(services, monkeypatch):
    Path(".env").touch()
    monkeypatch.setenv("OPENAI_API_BASE", os.environ["OPENAI_BASE_URL"])
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert load_settings().openai_base_url == f"{services.url}/v1"


def test_without_a_search_key_the_keyless_tier_is_announced(services, cli, monkeypatch):
    monkeypatch.delenv("TAVILY_API_KEY")
    assert cli("ask", QUESTION).err.count("keyless") == 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["ask", "  "], "question is empty"),
        (["ask", "why " * 6000], "20,000"),
        (["ask", QUESTION, "--docs", "nowhere"], "nowhere"),
        (["ask", QUESTION, "--checker", "oracle"], "lexical"),
        (["ask", QUESTION, "--max-iterations", "0"], "--max-iterations"),
        (["ask", QUESTION, "--max-cost", "-1"], "--max-cost"),
        (["ask", QUESTION, "--price", "cheap"], "--price"),
        (["ask", QUESTION, "--output", "report.xyz"], ".html"),
        (["ask", QUESTION, "--follow-up", "abc"], "reflexion runs"),
        (["ask", QUESTION, "--model", "anthropic:some-model"], "langchain-anthropic"),
        (["show", "abc"], "reflexion runs"),
        (["show", "missing.json"], "missing.json"),
        (["resume", "abc"], "reflexion runs"),
        (["delete", ""], "reflexion runs"),
    ],
)
def test_wrong_usage_gets_one_line_and_spends_nothing(services, cli, arguments, named):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n"), services.requests) == (2, "", 1, [])
    assert named in err


@pytest.mark.parametrize(
    ("model", "named"),
    [("gpt-6-lunna", "gpt-6-luna"), ("gpt-6-luna", "OPENAI_API_KEY"), ("local", '".[local]"')],
)
def test_a_model_that_cannot_be_used_is_explained(services, cli, monkeypatch, model, named):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    Path("notes.txt").write_text(TRUE, encoding="utf-8")
    status, _, err = cli("ask", QUESTION, "--model", model, "--docs", "notes.txt")
    assert (status, err.count("\n")) == (2, 1)
    assert named in err


def test_a_model_that_the_server_lacks_is_wrong_usage(services, cli):
    services.model = [openai_error(404, "The model does not exist", "model_not_found")]
    status, _, err = cli("ask", QUESTION, "--model", "absent")
    assert status == 2
    assert "--model" in err


def test_a_fault_prints_the_best_answer_the_reason_and_the_way_on(services, cli):
    quota = openai_error(429, "No credits", "insufficient_quota")
    services.model = [DRAFT, reply(f"{DESIGNER} {FALSE}"), quota, reply(f"{DESIGNER} {TRUE}")]
    outcome = cli("ask", QUESTION, "--json")
    run_id = outcome.json["id"]
    assert (outcome.status, outcome.json["status"]) == (1, "partly_supported")
    assert "quota" in outcome.err
    assert f"reflexion resume {run_id}" in outcome.err
    assert cli("show", run_id[:6], "--json").json == outcome.json
    assert cli("resume", run_id, "--json").json["status"] == "supported"
    assert cli("resume", run_id, "--json").json["status"] == "supported"
    assert len(services.model_requests) == 4


def test_a_limit_is_no_failure(services, cli):
    status, _, err = cli("ask", QUESTION, "--max-tokens", "10")
    assert (status, services.requests) == (0, [])
    assert "--max-tokens 10000" in err


def test_runs_are_listed_followed_up_and_deleted_and_hold_no_key(services, cli):
    first = cli("ask", QUESTION, "--json").json["id"]
    services.model, services.search = [reply(DESIGNER)], []
    second = cli("ask", "Who designed it?", "--follow-up", first, "--json").json
    assert second["status"] == "supported"
    assert [run["id"] for run in cli("runs", "--json").json] == [second["id"], first]
    assert QUESTION in cli("runs").out
    stored = b"".join(
        p.read_bytes() for p in Path(os.environ["REFLEXION_HOME"]).rglob("*") if p.is_file()
    )
    assert QUESTION.encode() in stored
    assert b"secret" not in stored
    assert cli("delete", first).status == 0
    assert [run["id"] for run in cli("runs", "--json").json] == [second["id"]]


def test_review_reads_the_users_decisions(services, cli):
    outcome = cli("ask", QUESTION, "--review", "--json", stdin=b"q\nfirst one; second one\n\na\n")
    assert sorted(services.queries) == ["first one", "second one"]
    assert outcome.json["stop_reason"] == "accepted"


def test_help_imports_no_langchain():
    result = command("-X", "importtime", "-m", "reflexion", "ask", "--help")
    assert b"--docs" in result.stdout
    assert b"langchain" not in result.stderr
    assert b"langgraph" not in result.stderr


def test_a_greek_letter_survives_a_cp1252_console(services):
    fact = "The Orlen Bridge opened in 1931 with a damping of α."
    services.search = [{"title": "Ω", "url": "https://a.example/", "content": fact}]
    services.model = [reply(fact, ["α damping"])]
    result = command(
        "-m",
        "reflexion",
        "ask",
        QUESTION,
        "--output",
        "run.json",
        PYTHONIOENCODING="cp1252",
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert result.returncode == 0, result.stderr
    assert "α" in json.loads(Path("run.json").read_text(encoding="utf-8"))["answer"]


def test_a_follow_up_keeps_to_the_earlier_sources_and_to_new_restrictions(services, cli):
    Path("notes.txt").write_text(f"{TRUE} {DESIGNER}", encoding="utf-8")
    private = cli("ask", QUESTION, "--docs", "notes.txt", "--json").json["id"]
    assert cli("ask", "Who designed it?", "--follow-up", private).status == 0
    assert services.queries == []
    public = cli("ask", QUESTION, "--json").json["id"]
    blocked = cli("ask", QUESTION, "--follow-up", public, "--block-domain", "a.example", "--json")
    assert blocked.json["passages"] == []
