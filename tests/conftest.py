import os

import pytest
import stamina
from hypothesis import settings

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
