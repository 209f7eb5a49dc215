import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.errors import SetupError
from reflexion.files import decode, json_rows, parse_table, read_rows, read_text

RECORDS = [{"question": "Who, then?", "answer": "Zoë"}, {"question": "When?", "answer": "1,5"}]


def rows(name, text, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(text.encode())
        return read_rows(Path(folder, name), **options)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_usual_encodings_and_line_endings(encoding, ending):
    text = "Le cœur a ses raisons, déjà très âgées.\nÇa coûte 5 €.\n"
    assert decode(text.replace("\n", ending).encode(encoding)) == text


@pytest.mark.parametrize("text", ["café", "Zoë;Müller", "price £5", "it’s 5 °C", "São Paulo, Niño"])
def test_a_few_western_accents_are_not_taken_for_another_code_page(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zażółć gęślą jaźń, most został otwarty.", "cp1250"),
        ("Le cœur a ses raisons, déjà très âgées.", "mac_roman"),
        ("Die Straße führt über die Brücke.", "cp850"),
    ],
)
def test_other_code_pages(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_an_accent_long_after_the_start_and_one_damaged_byte():
    late = "plain line\n" * 30_000 + "déjà vu à Genève"
    assert decode(late.encode("cp1252")) == late
    assert decode("Γειά σου κόσμε".encode() + b"\xff") == "Γειά σου κόσμε\ufffd"


@given(st.binary())
def test_any_bytes_decode(data):
    assert "\r" not in decode(data)


def test_unreadable_files_name_the_cause():
    Path("book.csv").write_bytes(b"PK\x03\x04")
    Path("big.txt").write_bytes(b"a" * 11)
    causes = {
        "none.txt": "does not exist",
        ".": "folder",
        "book.csv": "not a text",
        "big.txt": "limit",
    }
    for name, cause in causes.items():
        with pytest.raises(SetupError, match=cause):
            read_text(name, limit=10)


@pytest.mark.parametrize("expect", [(), ("question",)])
@pytest.mark.parametrize(
    "text",
    [
        'question,answer\n"Who, then?",Zoë\nWhen?,"1,5"',
        " Question ; ANSWER \r\nWho, then?; Zoë\r\n\r\n;\r\nWhen?;1,5\r\n",
        "```csv\nRound one;\nquestion;answer\nWho,\xa0then?;Zoë\nWhen?;1,5\n```\n",
        "\ufeffsep=|\nquestion|answer\nWho, then?|Zoë\nWhen?|1,5\n",
        "Quiz, first round\t\n\t\nquestion\tanswer\t\t\nWho, then?\tZoë\t\t\nWhen?\t1,5\t\t\n",
        ',question,answer\n0,"Who, then?",Zoë\n,question,answer\n1,When?,"1,5"\n',
    ],
)
def test_tables_as_people_save_them(text, expect):
    assert [row.values for row in rows("a.CSV", text, expect=expect)] == RECORDS


def test_a_row_that_groups_the_columns_is_not_the_header():
    (row,) = rows("a.csv", "Who,,When,\nfirst,last,day,year\nAda,King,3,1843\n")
    assert list(row.values) == ["first", "last", "day", "year"]


def test_commas_in_a_single_column_are_text():
    found = rows("a.csv", 'My list\nQuestion\nWho, then?\n"Why, now?"\n', expect=["question"])
    assert [(row.line, row.values) for row in found] == [
        (3, {"question": "Who, then?"}),
        (4, {"question": "Why, now?"}),
    ]


def test_a_bad_table_row_spoils_only_itself():
    found = rows("a.csv", 'a,b\n"two\nlines",1\n"open,2\n3,4,5\nshort\n6,7\n')
    assert [row.line for row in found if row.error] == [4, 5]
    assert [tuple(row.values.values()) for row in found if not row.error] == [
        ("two\nlines", "1"),
        ("short", ""),
        ("6", "7"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        "// exported\n" + ",\r\n".join(map(json.dumps, RECORDS)).replace("answer", " Answer"),
        json.dumps(RECORDS),
        "# note\n" + json.dumps(RECORDS).replace("}", ", }"),
        f"```json\n{json.dumps(RECORDS, indent=2)}\n```\n",
        json.dumps(RECORDS, indent=2),
        json.dumps({"version": 1, "cases": RECORDS}, indent=2),
    ],
)
def test_json_as_people_save_it(text):
    assert [row.values for row in rows("a.json", text, expect=["question"])] == RECORDS


def test_a_bad_json_line_spoils_only_itself():
    found = rows("a.jsonl", '{"a": 1}\n{"a": "cut\n{"a": 2}\n[1]\n' + "[" * 9999 + '\n{"a": 3}')
    assert [row.line for row in found if row.error] == [2, 4, 5]
    assert [row.values["a"] for row in found if not row.error] == [1, 2, 3]


CELL = st.text('ab é,;"\n\t').map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL), max_size=6), st.sampled_from(",;\t"))
def test_what_a_csv_writer_wrote_is_read_back(table, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("first", "second"), *table])
    found = rows("a.csv", written.getvalue(), expect=["first"])
    assert [(row.values["first"], row.values["second"]) for row in found] == table


@given(st.lists(st.text()), st.sampled_from([1, 3000]), st.booleans())
def test_what_json_wrote_is_read_back(texts, times, escaped):
    records = [{"text": text * times} for text in texts]
    lines = "\n".join(json.dumps(record, ensure_ascii=escaped) for record in records)
    assert [row.values for row in json_rows(lines)] == records


@given(st.text('a1{}[]":,;#\n\t sep='))
def test_any_text_gives_rows_in_order_without_raising(text):
    for lines in ([row.line for row in json_rows(text)], [n for n, _ in parse_table(text).rows]):
        assert lines == sorted(lines)
