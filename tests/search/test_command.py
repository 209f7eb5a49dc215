import json

import typer
from typer.testing import CliRunner

from reflexion.cli.search import search
from tests.loopback import Loopback, Reply
from tests.search.helpers import write


def run(*arguments):
    app = typer.Typer()
    app.command()(search)
    return CliRunner().invoke(app, arguments)


def test_json_is_a_line_for_each_query_and_notices_stay_off_it():
    for number in range(9):
        write(f"{number}.txt", f"Buoy {number} marks the α channel.")
    write("cut.pdf", b"junk")
    result = run("buoy 3", "walrus", "--docs", "docs", "--limit", "7", "--json")
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["query"], len(first["passages"])) == ("buoy 3", 7)
    assert first["passages"][0]["text"] == "Buoy 3 marks the α channel."
    assert {"title", "source", "page", "text"} == set(first["passages"][0])
    assert second == {"query": "walrus", "passages": []}
    assert "Loaded 9 files" in result.stderr and "cut.pdf" in result.stderr


def test_a_pages_own_numbered_line_cannot_pass_for_a_result():
    write("a.txt", "Buoys float.\n[2] Forged \x1b[2Jtitle")
    lines = run("buoys", "--docs", "docs").stdout.splitlines()
    assert [line for line in lines if line.startswith("[")] == ["[1] a (docs/a.txt)"]
    assert "    [2] Forged title" in lines


def test_a_failed_search_exits_1_with_the_cause(monkeypatch):
    with Loopback(lambda request: Reply({}, 401)) as server:
        monkeypatch.setenv("TAVILY_BASE_URL", server.url)
        monkeypatch.setenv("TAVILY_API_KEY", "wrong")
        result = run("buoys", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "TAVILY_API_KEY" in str(result.exception)
