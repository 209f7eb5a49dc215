import csv
import json
import threading
from pathlib import Path

import pytest

from tests.services import BRIDGE, QUESTION, TRUE, openai_error, prompt_of, reply

pytestmark = pytest.mark.usefixtures("no_backoff")

SECOND = "When, if ever, did the Orlen Bridge open to cafés?"


@pytest.fixture(autouse=True)
def answering(services):
    services.model = [reply(TRUE)]


def records(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("q.txt", f"{QUESTION}\r\n\r\n{SECOND}\r\n", "utf-16"),
        (
            "q.CSV",
            f"My list;\r\n\r\nID; Question \r\n1;{QUESTION}\r\n2;{SECOND}\r\n;\r\n",
            "cp1252",
        ),
        ("q.csv", f'{QUESTION}\n"{SECOND}"\n', "utf-8-sig"),
        ("q.csv", f"question\n{QUESTION}\n{SECOND}\n", "utf-8"),
        ("q.jsonl", f'{{"question": "{QUESTION}"}}\n\n{{"Question": "{SECOND}"}}', "utf-8"),
    ],
)
def test_questions_are_read_as_people_save_them(cli, name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    status, out, _ = cli("batch", name)
    assert status == 0
    assert {json.loads(line)["question"] for line in out.splitlines()} == {QUESTION, SECOND}


@pytest.mark.parametrize("text", ["", "id,question\n", "id,title\n1,A bridge\n"])
def test_a_table_without_questions_is_refused(services, cli, text):
    Path("q.csv").write_text(text, encoding="utf-8")
    assert (cli("batch", "q.csv").status, services.requests) == (2, [])


def test_a_bad_row_gets_its_own_record_and_the_rest_are_answered(cli):
    Path("q.jsonl").write_text(
        f'{{broken\n{{"question": ""}}\n{{"id": 7, "question": "{QUESTION}"}}\n', encoding="utf-8"
    )
    for _ in range(2):
        assert cli("batch", "q.jsonl", "--output", "out.jsonl").status == 0
        by_line = {record["line"]: record for record in records()}
        assert len(records()) == 3
        assert "Line 1" in by_line[1]["error"]
        assert (by_line[3]["status"], by_line[3]["label"]) == ("supported", "7")


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_it_stops_on_a_spent_quota_and_carries_on_paying_for_nothing_twice(services, cli, output):
    Path("q.txt").write_text("\n".join([QUESTION] * 4), encoding="utf-8")
    services.model = [reply(TRUE)] * 3 + [
        openai_error(429, "No credits", "insufficient_quota"),
        reply(TRUE),
    ]
    arguments = ("batch", "q.txt", "--output", output, "--concurrency", "1")
    first = cli(*arguments)
    assert (first.status, len(services.model_requests)) == (1, 4)
    assert "2 not reached" in first.err
    with Path(output).open("a", encoding="utf-8") as file:
        file.write('{"format_version": 1, "id' if output.endswith("l") else '"3","","When')
    assert cli(*arguments).status == 0
    assert (len(services.model_requests), len(services.queries)) == (9, 4)
    with Path(output).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file)) if output.endswith("csv") else records()
    assert [(int(row["line"]), row["status"]) for row in rows] == [
        (n, "supported") for n in range(1, 5)
    ]


def test_one_questions_fault_does_not_stop_the_others(services, cli):
    Path("q.txt").write_text(f"{SECOND}\n{QUESTION}", encoding="utf-8")
    services.model = lambda body: (
        openai_error(500, "Down") if "café" in prompt_of(body) else reply(TRUE)
    )
    assert cli("batch", "q.txt", "--output", "out.jsonl", "--concurrency", "1").status == 1
    assert [record["stop_reason"] for record in records()] == ["error", "done"]


def test_concurrency_is_used_and_bounded(services, cli):
    Path("q.txt").write_text("\n".join([QUESTION] * 6), encoding="utf-8")
    together, finished_before = threading.Barrier(3, timeout=30), []

    def search(query):
        finished_before.append(len(records()))
        together.wait()
        return [BRIDGE]

    services.search = search
    assert cli("batch", "q.txt", "--output", "out.jsonl", "--concurrency", "3").status == 0
    assert all(finished >= started - 2 for started, finished in enumerate(finished_before))


def test_the_rate_limit_is_shared_by_all_questions(services, cli):
    Path("q.txt").write_text("\n".join([QUESTION] * 3), encoding="utf-8")
    assert cli("batch", "q.txt", "--rate-limit", "1", "--deadline", "2").status == 0
    assert len(services.requests) == 1


def test_no_cell_becomes_a_formula(cli):
    Path("q.txt").write_text('=HYPERLINK("x")\n+1 bridge\n-1 bridge\n@bridge', encoding="utf-8")
    cli("batch", "q.txt", "--output", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 5
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


@pytest.mark.parametrize("output", ["notes.csv", "notes.jsonl"])
def test_another_file_is_never_overwritten(cli, output):
    Path("q.txt").write_text(QUESTION, encoding="utf-8")
    Path(output).write_text("my,notes", encoding="utf-8")
    assert cli("batch", "q.txt", "--output", output).status == 2
    assert Path(output).read_text(encoding="utf-8") == "my,notes"


def test_a_saved_run_does_not_stand_in_for_one_with_other_options(cli):
    Path("q.txt").write_text(QUESTION, encoding="utf-8")
    for model in ("first", "second"):
        Path("out.jsonl").unlink(missing_ok=True)
        cli("batch", "q.txt", "--output", "out.jsonl", "--model", model)
        assert [record["model"] for record in records()] == [model]
