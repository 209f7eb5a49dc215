"""Replies, tasks, rubrics and tables, as models and people write them."""

from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.errors import SetupError
from reflexion.reflection.dataset import read_dataset
from reflexion.reflection.examples import find_examples
from reflexion.reflection.extract import extract_code, extract_sql, parse_python
from reflexion.reflection.harness.sessions import run_examples
from reflexion.reflection.rubric import read_rubric
from tests.reflection.helpers import python, sql, write

PIECES = ["```", "```python", "```sql", "\n", "  ", ">>> ", "... ", '"""', "SELECT ", ";", "f(1)"]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=4)).map("".join)
VALUES = st.recursive(st.integers() | st.booleans() | st.text("ab '\"\n"), st.lists, max_leaves=4)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("```bash\npip install x\n```\n```py\nx = 1\n```\nGives:\n```\n1\n```", "x = 1"),
        ("```python\nx = 1\n```\n```python\n>>> x\n1\n```\n```python\nf(x)\n```", "x = 1\n\nf(x)"),
        ("1. Write:\n   ```python\n   if a:\n       b()\n   ```", "if a:\n    b()"),
        ("Sure: ```python\nx = 1```", "x = 1"),
        ("```python\ndef cut_off(", "def cut_off("),
        ("def f():\n    return 1", "def f():\n    return 1"),
        ("Sorry", None),
        ("Which file do you mean?", None),
    ],
)
def test_code_is_found(reply, code):
    assert extract_code(reply) == code


@pytest.mark.parametrize(
    ("reply", "query"),
    [
        ("```sql\nSELECT 1\n```\nBetter:\n```SQL\nSELECT 2\n```", "SELECT 2"),
        ("```sql SELECT 1```", "SELECT 1"),
        ("The query is: SELECT ';' FROM t; It lists them.", "SELECT ';' FROM t;"),
        ("Use `select a from t` for that.", "select a from t"),
        (
            "WITH a AS (\nSELECT 1)\nSELECT * FROM a\n\nDone.",
            "WITH a AS (\nSELECT 1)\nSELECT * FROM a",
        ),
        ("Select which table you mean.", None),
    ],
)
def test_a_query_is_found(reply, query):
    assert extract_sql(reply) == query


@given(VALUES)
def test_fenced_code_and_queries_come_back_whole(value):
    assert extract_code(python(f"x = {value!r}")) == f"x = {value!r}"
    assert extract_sql(sql(f"SELECT {value!r}")) == f"SELECT {value!r}"


@given(NOISE)
def test_any_text_gives_something_usable_or_nothing(text):
    assert extract_code(text) != "" and extract_sql(text) != ""
    assert all(parse_python(example.source) for example in find_examples(text))


def failures(task):
    return [one for one in run_examples(find_examples(task), ModuleType("empty")) if one]


@given(VALUES)
def test_an_example_passes_on_its_value_and_fails_on_another(value):
    assert failures(f'"""\n    >>> [{value!r}]\n    [{value!r}]\n    """') == []
    assert len(failures(f">>> [{value!r}]\n[]")) == 1


@pytest.mark.parametrize(
    ("task", "passes"),
    [
        (">>> 0.1 + 0.2\n0.3", True),
        (">>> 1 + 1\n2\nMake it fast.", True),
        (">>> x = 2\n>>> for i in range(x):\n...     print(i)\n0\n1", True),
        (">>> print(0)\n0\n1", False),
        (">>> 1 / 0\nTraceback (most recent call last):\nZeroDivisionError: x", True),
        (">>> 1 / 0\n0", False),
        (">>> 1 + 1 == 3", False),
        (">>> '2'\n2", False),
    ],
)
def test_examples_as_people_write_them(task, passes):
    assert find_examples(task) and (not failures(task)) == passes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", "Is it café-ready?\r\n\r\nIs it short, too?\r\n"),
        ("r.md", "# Rubric\nJudge by these.\n\n- [ ] Is it\n  café-ready?\n2) Is it short, too?"),
        ("r.csv", 'No;Criterion\n1;Is it café-ready?\n2;"Is it short, too?"'),
        ("r.json", '{"criteria": ["Is it café-ready?", {"question": "Is it short, too?"}]}'),
    ],
)
def test_rubrics(name, text):
    assert read_rubric(write(name, text, "utf-8-sig")) == ["Is it café-ready?", "Is it short, too?"]


@pytest.mark.parametrize(
    "text",
    [
        "Shop,Sales\nA,1200.5\nB,\nC,-3",
        'Report\n\nShop,Sales\nA,"$1,200.5"\nB,N/A\nC,(3)\nTotal,"1,197.5"\n',
        "```csv\nShop,Sales\n,EUR\nA,１２００．５\nB,\nC,3-\n```",
        "Shop;Sales\nA;1.200,5\nB;-\nC;-3",
        "Shop\tSales\nA\t1 200,5 €\nB\t\nC\t−3",
    ],
)
def test_tables_reach_pandas_as_plain_csv(text):
    table = read_dataset(write("t.csv", text, "utf-16")).for_sandbox()
    assert (table["csv"], table["text"]) == ("Shop,Sales\nA,1200.5\nB,\nC,-3\n", ["Shop"])


def test_dates_are_read_only_where_their_order_is_plain():
    data = read_dataset(write("t.csv", "a,b\n15/01/2024,01/02/2024\n01/02/2024,01/03/2024"))
    assert data.columns["a"].cells == ["2024-01-15", "2024-02-01"]
    assert data.columns["b"].kind == "text" and "day or the month" in data.warnings[0]


def test_codes_stay_text_and_a_doubtful_number_is_named():
    data = read_dataset(write("t.csv", 'zip,day,n\n01234,2024-01-31,"1,200"\n99501,2024-02-01,7'))
    assert [column.kind for column in data.columns.values()] == ["text", "date", "number"]
    assert '"1,200" in the column "n" is read as 1200' in data.warnings[0]


@pytest.mark.parametrize(
    ("read", "text", "said"),
    [
        (read_rubric, "# Only a title\n", "no criteria"),
        (read_dataset, "a,b\n", "no rows"),
        (read_dataset, "a,b\n1,2\n3,4\n5,6,7\n", "Line 4"),
        (read_dataset, "PK\x03\x04", "not a text file"),
    ],
)
def test_unusable_files_are_refused(read, text, said):
    with pytest.raises(SetupError, match=said):
        read(write("file.txt", text))
