import io
import json
import os
import signal
import sys
from typing import NamedTuple

import pytest
import stamina
from hypothesis import settings

from tests.services import Services

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

SERVICES = ("OPENAI", "TAVILY", "WIKIPEDIA", "PUBMED", "SEARXNG", "ARXIV")
OWN_PREFIXES = (*SERVICES, "REFLEXION", "LANGSMITH", "LANGCHAIN")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--slow"):
        pytest.skip("downloads a real model or installs the package: run with --slow")


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    """No keys, no `.env`, a throwaway home, and the test's own folder as the working folder."""
    for name in list(os.environ):
        if name.startswith(OWN_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("REFLEXION_HOME", str(tmp_path / "reflexion-home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_backoff():
    """Retries happen as usual, without the waits between them."""
    with stamina.set_testing(True, attempts=100, cap=True):
        yield


@pytest.fixture
def services(monkeypatch):
    """Loopback OpenAI and Tavily, with the settings pointed at them."""
    with Services() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return its status, output and errors."""
    from reflexion.cli import run

    def invoke(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        monkeypatch.setattr(signal, "signal", lambda *arguments: None)
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return Outcome(ending.value.code or 0, printed.out, printed.err)

    return invoke


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)
