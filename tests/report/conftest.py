import pytest


@pytest.fixture(autouse=True)
def pipe(monkeypatch):
    """Whatever runs the tests, output is a pipe unless a test asks for a terminal."""
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def terminal(pipe, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
