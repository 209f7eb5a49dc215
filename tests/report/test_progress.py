from concurrent.futures import ThreadPoolExecutor

import pytest

from reflexion.report.progress import Progress
from tests.report.samples import HOSTILE

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
STEP = {"event": "step", "round": 1, "name": "revise"}
EVENTS = [
    {"event": "notice", "message": "Using the embedded model."},
    {"event": "indexing", "done": 1, "total": 2},
    {"event": "indexing", "done": 2, "total": 2},
    {"event": "step", "round": 0, "name": "draft"},
    {"event": "draft", "round": 0, "missing": "The year.", "superfluous": "", "queries": ["year"]},
    {"event": "search", "round": 1, "query": "year", "sources": [{"title": t} for t in "AABCDE"]},
    {"event": "search", "round": 1, "query": "cost", "sources": []},
    {"event": "page", "round": 1, "source": "https://a.example", "passages": 4},
    {"event": "warning", "message": "A search timed out."},
    {"event": "revision", "round": 1, "missing": "", "superfluous": "Tolls.", "queries": []},
    {
        "event": "check",
        "round": 1,
        "status": "partly_supported",
        "supported": 1,
        "claims": 2,
        "failed": [{"text": "It fell in 1936.", "reason": "no passage gives 1936"}],
        "unanswered": ["Who paid?"],
    },
    {"event": "attempt", "round": 2, "text": "```python\ndef f():\n    return 1\n```"},
    {"event": "critique", "round": 2, "critic": "run", "passed": False, "feedback": "1 != 2"},
]
LOG = """\
Using the embedded model.
Indexed 2 files.
First draft
  missing   The year.
  next      year
Round 1
  searched  year
            A; B; C and 2 more
  searched  cost
            nothing found
  read      https://a.example (4 passages)
Warning: A search timed out.
  needless  Tolls.
  checked   1 of 2 claims supported by a passage
  failed    It fell in 1936.
            no passage gives 1936
  open      Who paid?
Round 2
  wrote     def f(): (2 lines)
  critic    run: failed
            1 != 2
"""


def play(events):
    with Progress() as progress:
        for event in events:
            progress(event)


def test_a_pipe_gets_a_plain_log_on_standard_error(capsys):
    play(EVENTS)
    assert capsys.readouterr() == ("", LOG)


def test_unknown_events_and_missing_fields_are_ignored(capsys):
    play([{}, {"event": "new"}, *({"event": event["event"]} for event in EVENTS)])
    play([dict.fromkeys(event) | {"event": event["event"]} for event in EVENTS[:5]])
    assert capsys.readouterr() == ("", "")


def test_hostile_text_stays_on_its_line(capsys):
    play([{"event": "warning", "message": f"{HOSTILE}\nRound 9"}])
    [line] = capsys.readouterr().err.splitlines()
    assert "[bold red]{{ 7*7 }} :smile:" in line
    assert "\x1b" not in line


def test_threads_do_not_part_a_search_from_its_sources(capsys):
    events = [{"event": "search", "query": n, "sources": [{"title": n}]} for n in "abcdefgh" * 8]
    with Progress() as progress, ThreadPoolExecutor(8) as pool:
        list(pool.map(progress, events))
    ends = [line[-1] for line in capsys.readouterr().err.splitlines()]
    assert len(ends) == 128
    assert ends[::2] == ends[1::2]


def test_the_spinner_leaves_standard_output_alone_and_stops_on_an_interrupt(capsys, terminal):
    with pytest.raises(KeyboardInterrupt), Progress() as progress:
        for event in [*EVENTS, STEP]:
            progress(event)
        print("result")
        raise KeyboardInterrupt
    out, err = capsys.readouterr()
    assert out == "result\n"
    assert "Indexing" in err
    assert "Revising" in err
    assert err.rindex(SHOW_CURSOR) > err.rindex(HIDE_CURSOR)


def test_a_pause_frees_the_terminal_until_the_next_step(capsys, terminal):
    with Progress() as progress:
        progress(STEP)
        with progress.paused():
            assert SHOW_CURSOR in capsys.readouterr().err
            progress(STEP)
            assert capsys.readouterr().err == ""
        progress(STEP)
        assert "Revising" in capsys.readouterr().err
