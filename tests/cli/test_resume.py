"""Real processes are killed in the middle of a run, and others carry on."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid

import pytest

import reflexion
from reflexion.api.runs import with_store
from reflexion.testing import ScriptedModel, StaticSearch
from tests.loopback import HANG
from tests.services import QUESTION, TRUE, improving

# An uninterrupted run makes these requests, and the two of each round's searches overlap.
STEPS = ["draft", "Orlen Bridge opening", "first revision", "Orlen Bridge span", "second revision"]


def step_of(request):
    if request.path == "/v1/chat/completions":
        text = request.body.decode()
        return (
            "second revision"
            if "Not supported" in text
            else "first revision"
            if "ReviseAnswer" in text
            else "draft"
        )
    return request.json.get("query") if request.path == "/search" else request.path


def stop_at(services, step, how):
    """Run the command until it is waiting on `step`, then send it a signal."""
    reached, respond = threading.Event(), services.respond

    def hang_at_step(request):
        if step_of(request) != step:
            return respond(request)
        reached.set()
        return HANG

    services.model, services.respond = improving, hang_at_step
    arguments = [sys.executable, "-m", "reflexion", "ask", QUESTION, "--json"]
    process = subprocess.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would hand down its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        assert reached.wait(90)
        [running] = with_store(lambda store: store.summaries())
        with pytest.raises(reflexion.SetupError, match="another process"):
            reflexion.resume(running["id"])
        # Let the other searches of the round be saved.
        time.sleep(1 if "Orlen" in step else 0)
        process.send_signal(how)
        out, err = process.communicate(timeout=60)
    finally:
        process.kill()
    services.respond = respond
    return running["id"], process.returncode, out, err


def assert_resumes(services, cli, run_id, step):
    resumed = cli("resume", run_id, "--json")
    requests = [step_of(request) for request in services.requests]
    assert [one for one in set(requests) if requests.count(one) > 1] == [step]
    whole = cli("ask", QUESTION, "--json").json
    assert (resumed.status, whole["status"]) == (0, "supported")
    for field in ("answer", "claims", "references", "rounds", "passages", "usage", "stop_reason"):
        assert resumed.json[field] == whole[field]


@pytest.mark.parametrize("step", STEPS)
def test_a_run_killed_at_any_step_resumes_to_the_same_answer(services, cli, step):
    run_id, *_ = stop_at(services, step, signal.SIGKILL)
    assert cli("show", run_id, "--json").json["stop_reason"] is None
    assert_resumes(services, cli, run_id, step)


@pytest.mark.parametrize("step", ["Orlen Bridge span", "second revision"])
def test_ctrl_c_prints_the_last_checked_answer(services, cli, step):
    run_id, status, out, err = stop_at(services, step, signal.SIGINT)
    run = json.loads(out)
    assert (status, run["stop_reason"], run["status"]) == (130, "interrupted", "partly_supported")
    assert f"reflexion resume {run_id}" in err
    assert "Traceback" not in err
    assert_resumes(services, cli, run_id, step)


@pytest.fixture
def postgres(monkeypatch):
    if not (url := os.environ.get("TEST_POSTGRES_URL")):
        pytest.skip("there is no PostgreSQL: set TEST_POSTGRES_URL to a server to test on")
    psycopg = pytest.importorskip("psycopg")
    name = f"reflexion_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        monkeypatch.setenv("REFLEXION_DATABASE_URL", f"{url.rsplit('/', 1)[0]}/{name}")
        yield
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_run_on_postgres_is_resumed_from_another_home(
    postgres, services, cli, monkeypatch, tmp_path
):
    run_id, *_ = stop_at(services, "Orlen Bridge span", signal.SIGKILL)
    monkeypatch.setenv("REFLEXION_HOME", str(tmp_path / "another-machine"))
    assert_resumes(services, cli, run_id, "Orlen Bridge span")
    assert cli("delete", run_id).status == 0
    assert len(cli("runs", "--json").json) == 1


def test_the_library_saves_only_when_asked_and_wants_its_objects_again():
    objects = {
        "model": ScriptedModel(["Perhaps.", RuntimeError("lost"), TRUE]),
        "search": StaticSearch([TRUE]),
    }
    with pytest.raises(reflexion.RunError, match="lost") as fault:
        reflexion.ask(QUESTION, checker="lexical", save=True, **objects)
    with pytest.raises(reflexion.SetupError, match="Pass it again"):
        reflexion.resume(fault.value.run.id)
    assert reflexion.resume(fault.value.run.id, **objects).status == "supported"
    reflexion.ask(QUESTION, checker="lexical", **objects)
    assert len(with_store(lambda store: store.summaries())) == 1
