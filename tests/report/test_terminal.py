import io
import re
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings

from reflexion.report.terminal import print_markdown, print_run, usage_line
from reflexion.report.text import plain
from reflexion.run import Record, Usage
from tests.report.samples import FLUTTER, bridge_run, empty_run, hostile_run, markdown_soup


def test_a_pipe_gets_whole_plain_lines(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    run = bridge_run()
    print_run(run)
    out, err = capsys.readouterr()
    assert out.startswith(run.answer + "\n")
    for part in (FLUTTER, run.references[1].source, "No passage gives the number 14.", "Who paid"):
        assert part in out
    assert "\x1b" not in out
    assert " \n" not in out
    assert err == ""


@pytest.mark.parametrize(("columns", "widest"), [(40, 40), (200, 100)])
def test_a_terminal_gets_wrapped_lines(capsys, monkeypatch, terminal, columns, widest):
    monkeypatch.setenv("COLUMNS", str(columns))
    run = bridge_run()
    print_run(run)
    out = plain(capsys.readouterr().out)
    assert "by torsional flutter in" in " ".join(out.split())
    assert FLUTTER in " ".join(out.split())
    address = run.references[1].source
    assert address in out
    assert max(len(line) for line in out.splitlines() if address not in line) <= widest
    assert " \n" not in out


def test_no_color(capsys, monkeypatch, terminal):
    colour = re.compile(r"\x1b\[(\d+;)*3\dm")
    print_run(bridge_run())
    assert colour.search(capsys.readouterr().out)
    monkeypatch.setenv("NO_COLOR", "1")
    print_run(bridge_run())
    assert not colour.search(capsys.readouterr().out)


def test_hostile_text_is_printed_as_text(capsys, terminal):
    print_run(hostile_run())
    out = capsys.readouterr().out
    assert not {"\x07", "\u202e", "\ud800"} & set(out)
    assert "\x1b]" not in out
    for part in ("<script>", "[bold", ":smile:", "(javascript:"):
        assert part in out


@given(markdown_soup)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_markdown_yields_no_escapes_but_styles(capsys, terminal, text):
    print_markdown(text)
    out = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert out == plain(out)


def test_code_passes_through_a_pipe_unchanged(capsys):
    code = "```make\nall:\n\techo a[1]\n```"
    print_markdown(code)
    assert capsys.readouterr().out == code + "\n"


@pytest.mark.parametrize("is_terminal", ["0", "1"])
def test_a_cp1252_console_survives_greek(monkeypatch, is_terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", is_terminal)
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", stream)
    print_run(bridge_run(answer="- Café α [1]."))
    assert "Café \\u03b1" in stream.buffer.getvalue().decode("cp1252")


def test_an_empty_answer_says_why(capsys):
    print_run(empty_run(stop_reason="deadline"))
    assert capsys.readouterr().out == (
        "Incomplete. No answer has been written from the sources. "
        "The run stopped at its deadline.\n"
    )


def test_usage_line():
    assert usage_line(bridge_run()) == (
        "4,210 tokens in, 655 out | 3 model calls | 3 searches | $0.0031 | 12.3 s"
    )
    record = Record(id="a", usage=Usage(model_calls=1, cost_usd=None), seconds=119.7)
    assert usage_line(record) == "0 tokens in, 0 out | 1 model call | cost unknown | 2 min 0 s"
    assert "under $0.0001" in usage_line(Record(id="a", usage=Usage(cost_usd=0.00002)))


def test_the_terminal_does_not_pay_for_html():
    code = (
        "import sys, reflexion.report.progress, reflexion.report.export;"
        "print({'jinja2', 'markdown_it', 'langchain_core'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
