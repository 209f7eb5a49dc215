import errno
import json
import os
from pathlib import Path

import pytest

from reflexion.errors import ReflexionError, SetupError
from reflexion.report.export import check_output, write_report
from reflexion.run import Run
from tests.report.samples import HOSTILE, bridge_run, hostile_run


@pytest.mark.parametrize(
    ("name", "start"), [("r.md", "# α"), ("r.JSON", "{"), ("r.Html", "<!doctype html>")]
)
def test_the_extension_names_the_format(tmp_path, name, start):
    write_report(bridge_run(question="α?"), name)
    text = Path(name).read_text(encoding="utf-8")
    assert text.startswith(start)
    assert "α?" in text
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_json_reads_back_unchanged():
    write_report(bridge_run(), "r.json")
    assert Run.model_validate_json(Path("r.json").read_bytes()) == bridge_run()
    write_report(hostile_run(), "r.json")
    assert json.loads(Path("r.json").read_bytes())["question"] == HOSTILE


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("r.pdf", ".md, .json or .html"),
        ("r", ".md, .json or .html"),
        ("missing/r.md", "no folder"),
        ("folder.md", "not a file"),
    ],
)
def test_a_bad_path_is_a_setup_error(name, problem):
    Path("folder.md").mkdir()
    with pytest.raises(SetupError, match=problem):
        check_output(name)


def refuse(code):
    def fail(*args, **kwargs):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_folder_that_cannot_be_written_is_a_setup_error(monkeypatch):
    # File modes do not stop root, so the refusal is staged.
    monkeypatch.setattr(Path, "touch", refuse(errno.EACCES))
    with pytest.raises(SetupError, match="Permission denied"):
        check_output("r.md")


def test_checking_leaves_nothing_behind(tmp_path):
    check_output("r.md")
    assert list(tmp_path.iterdir()) == []


def test_a_failed_write_keeps_the_earlier_file(tmp_path, monkeypatch):
    Path("r.md").write_bytes(b"earlier")
    monkeypatch.setattr(Path, "replace", refuse(errno.ENOSPC))
    with pytest.raises(ReflexionError, match="No space"):
        write_report(bridge_run(), "r.md")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")
def test_a_link_stays_a_link_and_a_private_file_private():
    Path("real.md").touch(mode=0o600)
    Path("link.md").symlink_to("real.md")
    write_report(bridge_run(), "link.md")
    assert Path("real.md").read_bytes().startswith(b"# Why")
    assert Path("real.md").stat().st_mode & 0o777 == 0o600
