import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.errors import SetupError
from reflexion.evals.cases import read_cases


def read(content, name="cases.csv", encoding="utf-8", **options):
    Path(name).write_bytes(content.encode(encoding))
    return read_cases(name, **options)


@pytest.mark.parametrize(
    ("content", "name", "encoding"),
    [
        ("Question,Answer\r\nWho wrote Médée?,Molière\r\n,\r\n", "a.csv", "utf-8-sig"),
        ("My cases\n\nPrompt;Expected Answer\nWho wrote Médée?;Molière\n", "a.csv", "cp1252"),
        ("task\tground-truth\nWho wrote Médée?\tMolière\n", "a.txt", "utf-16"),
        ('{"query": "Who wrote Médée?", "answers": {"text": ["Molière"]}}', "a.jsonl", "utf-8"),
        ('[{"Input": "Who wrote Médée?", "target": "Molière"}]', "a.json", "utf-8"),
    ],
)
def test_files_are_read_as_people_save_them(content, name, encoding):
    [case] = read(content, name, encoding)
    assert (case.id, case.task, case.answers) == ("1", "Who wrote Médée?", ["Molière"])


@pytest.mark.parametrize(
    ("value", "answers"),
    [(0, ["0"]), (1940.0, ["1940"]), (False, ["no"]), (float("nan"), []), (["a", 2], ["a", "2"])],
)
def test_answers_need_not_be_strings(value, answers):
    assert read_cases([{"question": "Q?", "answer": value}])[0].answers == answers


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no cases"),
        ("question,answer\n", "holds no cases"),
        ("frage,antwort\nWer?,Ich\n", 'no "question" column.*frage, antwort'),
        ("question,answer\nWho?,Me\n,You\n", "Line 3 .* it has no question"),
        ("question,answer\nWho, then?,Me\n", "Line 2 .* put quotes around"),
        ("question,test\nDo it,assert (\n", "not valid Python"),
        ("question,test\nDo it,x = 1\n", "no assert"),
        ("question,test\nDo it,def check(f): assert f()\n", "entry_point"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(content, message):
    with pytest.raises(SetupError, match=message):
        read(content)


@pytest.mark.parametrize("cases", [{"question": "Q?"}, ["Q?"], 7])
def test_what_is_not_a_list_of_dicts_is_refused(cases):
    with pytest.raises(SetupError, match="dict"):
        read_cases(cases)


def test_a_repeated_question_is_a_case_of_its_own():
    first, second = read("question\nWho?\nWho?\nWhy?\n", limit=2)
    assert first.key != second.key


cell = st.text("ab é,;\t\"'\n?", min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_csv_and_json_write_is_read_back(tmp_path_factory, pairs, delimiter):
    folder = tmp_path_factory.mktemp("cases")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("question", "answer"), *pairs])
    lines = [json.dumps({"question": question, "answer": answer}) for question, answer in pairs]
    (folder / "a.jsonl").write_text("\n".join(lines), encoding="utf-8")

    for name in ("a.csv", "a.jsonl"):
        assert [(case.task, *case.answers) for case in read_cases(folder / name)] == pairs
