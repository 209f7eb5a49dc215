import asyncio
import os
from dataclasses import replace
from pathlib import Path

import pytest

from reflexion.api.refine import refine
from reflexion.errors import SetupError
from reflexion.reflection.sandbox import MEGABYTE
from reflexion.testing import ScriptedModel
from tests.loopback import Loopback
from tests.reflection.helpers import python, write


def run(sandbox, code):
    return asyncio.run(sandbox.run(code))


def test_an_endless_loop_is_stopped(sandbox):
    outcome = run(replace(sandbox, seconds=0.5), "while True: pass")
    assert not outcome.passed and "stopped after 0.5 seconds" in outcome.failures[0]


def test_a_memory_hog_is_stopped(sandbox):
    outcome = run(replace(sandbox, memory_bytes=200 * MEGABYTE), "hog = bytearray(400 * 2**20)")
    assert "limit on memory" in outcome.failures[0]


def test_endless_output_is_stopped(sandbox):
    outcome = run(sandbox, "while True: print('x' * 999)")
    assert "after printing" in outcome.failures[0] and len(outcome.output) == MEGABYTE


def test_only_the_scratch_folder_can_be_written(sandbox, tmp_path):
    outside = tmp_path / "outside.txt"
    code = f"open('in.txt', 'w').write('x'); print(open('in.txt').read())\nopen('{outside}', 'w')"
    outcome = run(sandbox, code)
    assert outcome.output == "x\n" and "line 2" in outcome.failures[0]
    assert list(tmp_path.iterdir()) == []
    assert "Read-only file system" in run(sandbox, "open('/outside.txt', 'w')").failures[0]


def test_a_listener_cannot_be_reached(sandbox):
    with Loopback(lambda request: "hello") as server:
        port = server.url.rsplit(":", 1)[1]
        code = f"import http.client as h; c = h.HTTPConnection('127.0.0.1', {port})\n"
        code += "c.request('GET', '/'); c.getresponse()"
        assert "ConnectionRefusedError" in run(sandbox, code).failures[0]
        assert server.requests == []
        assert run(replace(sandbox, isolated=False), code).passed
        assert len(server.requests) == 1


def test_keys_and_files_are_out_of_sight(sandbox, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-this-test")
    monkeypatch.setenv("HOME", str(tmp_path))
    private = Path(write(".env", "OPENAI_API_KEY=sk-for-this-test")).absolute()
    outcome = run(sandbox, f"import os; print(os.path.exists('{private}'), dict(os.environ))")
    assert outcome.output.startswith("False {")
    assert "sk-for-this-test" not in outcome.output and "'HOME': '/scratch'" in outcome.output


def test_without_bubblewrap_it_refuses_unless_told(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-this-test")
    model = ScriptedModel([python("import os; print(os.environ.get('OPENAI_API_KEY'))")])
    with pytest.raises(SetupError, match=r"bubblewrap, which is missing.*--no-sandbox"):
        refine("Print", critic="run", model=model)
    assert model.prompts == []
    result = refine("Print", critic="run", model=model, no_sandbox=True)
    assert result.rounds[0].critiques[0].feedback.endswith("Output:\nNone")


@pytest.mark.skipif(os.name == "nt", reason="uses a shell script")
def test_a_bubblewrap_that_cannot_work_is_reported(monkeypatch, tmp_path):
    Path(write("bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"No permissions.*user namespaces"):
        refine("Print", critic="run", model=ScriptedModel(["x"]))
