import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reflexion.api.refine import refine
from reflexion.errors import SetupError
from reflexion.reflection.database import Database
from reflexion.testing import ScriptedModel
from tests.reflection.helpers import small, sql, write

RIGHT = {"reason": "The rows answer it.", "correct": True}
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


def test_sqlite_finds_a_wrong_column_and_the_fix_passes_with_its_rows(shop):
    fixed = sql("SELECT name FROM customer WHERE country = 'Germany'")
    model = ScriptedModel([sql("SELECT full_name FROM customer"), fixed, RIGHT])
    result = refine("Who lives in Germany?", critic="sql", database=shop, model=model)
    assert '"order"(customer_id, "unit price" REAL)' in model.prompts[0]
    assert '"order".customer_id = customer.id' in model.prompts[0]
    assert "no such column: full_name\nThe nearest names are customer.name" in model.prompts[1]
    assert result.passed
    assert result.answer == f"{fixed}\n\n| name |\n| --- |\n| Emmy \\| N |"


def test_the_critic_model_reflects_on_the_rows(shop):
    model = ScriptedModel(
        [sql('SELECT count(*) FROM "order"'), sql("SELECT count(*) FROM customer")]
    )
    critic = ScriptedModel([{"reason": "It counts orders.", "correct": False}, RIGHT])
    result = refine("How many customers?", database=shop, model=model, critic_model=critic)
    assert "| 3 |" in critic.prompts[0]
    assert "It counts orders." in model.prompts[1]
    assert result.passed and result.answer.endswith("| 2 |")


def test_an_empty_result_shows_how_the_value_is_spelt(shop):
    queries = [
        sql(f"SELECT id FROM customer WHERE country = '{c}'") for c in ("england", "England")
    ]
    chat = ScriptedModel(queries)
    result = refine("Who is English?", database=shop, model=small(chat))
    assert "customer.country holds 'England'." in chat.prompts[1]
    assert result.passed and result.usage.model_calls == 2


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM customer",
        "WITH gone AS (SELECT 1) DELETE FROM customer RETURNING id",
        "SELECT 1; DROP TABLE customer",
        "ATTACH DATABASE 'other.db' AS other",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = WAL",
        "VACUUM INTO 'other.db'",
        "CREATE TEMP TABLE t AS SELECT 1",
        "UPDATE sqlite_master SET name = 'x'",
    ],
)
def test_the_database_is_unchanged(shop, statement):
    before = shop.read_bytes()
    result = refine("Tidy up", database=shop, model=ScriptedModel([sql(statement)]))
    assert not result.passed
    assert "only one SELECT" in result.rounds[0].critiques[0].feedback
    assert shop.read_bytes() == before
    assert list(Path().iterdir()) == [shop]


def test_time_and_rows_are_limited(shop):
    database = Database(shop, seconds=0.05, max_rows=3)
    assert "was stopped" in database.query(ENDLESS.format("count(*)")).error
    found = database.query(ENDLESS.format("i"), seconds=60)
    assert (found.rows, found.truncated) == ([(1,), (2,), (3,)], True)


def test_virtual_tables_can_be_read(shop):
    with closing(sqlite3.connect(shop)) as connection:
        connection.executescript(
            "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox')"
        )
    database = Database(shop)
    assert database.query("SELECT value FROM json_each('[4]')").rows == [(4,)]
    assert database.query("SELECT body FROM notes WHERE notes MATCH 'fox'").rows == [("red fox",)]


@pytest.mark.parametrize(
    ("text", "said"), [(None, "does not exist"), ("", "no tables"), ("a,b\n1,2\n", "as SQLite")]
)
def test_what_is_not_a_database_is_refused(text, said):
    if text is not None:
        write("x.db", text)
    with pytest.raises(SetupError, match=said):
        Database("x.db")
    assert Path("x.db").exists() == (text is not None)
