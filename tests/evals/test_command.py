import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from reflexion.cli.eval import evaluate
from tests.evals.helpers import CASES, NAMES, bridge_in, fact, read_or_guess
from tests.loopback import HANG, Loopback
from tests.services import openai_error, prompt_of, tool_calls, tool_name

KEY = "sk-test-0123456789"
ARGUMENTS = ["cases.jsonl", "--docs", "bridges.txt", "--model", "stand-in", "--checker", "lexical"]


def answer(request):
    return tool_calls(read_or_guess(prompt_of(request.json)), name=tool_name(request.json))


@pytest.fixture
def server(monkeypatch):
    Path("cases.jsonl").write_text("\n".join(map(json.dumps, CASES[:2])), encoding="utf-8")
    Path("bridges.txt").write_text("\n\n".join(map(fact, NAMES[:2])), encoding="utf-8")
    monkeypatch.setattr("reflexion.cli.eval.stop_on_sigterm", lambda: None)
    with Loopback(answer) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


def run(*arguments):
    app = typer.Typer()
    app.command()(evaluate)
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_the_table_goes_to_standard_output_and_no_key_is_kept(server):
    done = run(*ARGUMENTS)
    requests = len(server.requests)
    again = run("cases-eval", "--json")

    assert (done.exit_code, again.exit_code) == (0, 0)
    assert done.stdout.startswith("Research, 2 cases, stand-in")
    assert "2 of 2" in done.stderr
    assert json.loads(again.stdout)["arms"]["full loop"]["right"] == 2
    assert len(server.requests) == requests
    assert not any(KEY.encode() in path.read_bytes() for path in Path().glob("cases-eval/**/*.*"))


def test_a_bad_key_stops_at_once_with_status_1(server):
    server.respond = lambda request: openai_error(401, f"Bad key {KEY}")
    done = run(*ARGUMENTS)

    assert (done.exit_code, len(server.requests)) == (1, 1)
    assert "Check OPENAI_API_KEY" in done.stderr
    assert KEY not in done.output


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize(("signal_name", "status"), [("SIGKILL", -9), ("SIGTERM", 130)])
def test_a_killed_evaluation_carries_on_where_it_stopped(server, signal_name, status):
    reached = threading.Event()

    def hang_on_the_second_case(request):
        if bridge_in(prompt_of(request.json)) == "Arlo":
            return answer(request)
        reached.set()
        return HANG

    server.respond = hang_on_the_second_case
    program = "import typer, reflexion.cli.eval as command; typer.run(command.evaluate)"
    command = [sys.executable, "-c", program, *ARGUMENTS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        reached.wait(120)
        process.send_signal(getattr(signal, signal_name))
        printed = process.communicate()[0]
    server.respond = answer
    server.requests.clear()
    done = run(*ARGUMENTS)

    assert process.returncode == status
    assert ("Research, 1 of 2 cases" in printed) == (status == 130)
    assert done.stdout.startswith("Research, 2 cases")
    assert {bridge_in(prompt_of(request.json)) for request in server.requests} == {"Bexa"}
