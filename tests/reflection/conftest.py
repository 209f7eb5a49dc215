import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reflexion.errors import SetupError
from reflexion.reflection.sandbox import Sandbox


@pytest.fixture
def sandbox():
    try:
        return Sandbox()
    except SetupError as error:
        pytest.skip(str(error))


@pytest.fixture
def shop():
    with closing(sqlite3.connect("shop #1?.db")) as connection:
        connection.executescript("""
            CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
            CREATE TABLE "order" (customer_id REFERENCES customer, "unit price" REAL);
            INSERT INTO customer VALUES (1, 'Ada', 'England'), (2, 'Emmy | N', 'Germany');
            INSERT INTO "order" VALUES (1, 2.5), (1, 4), (2, 10);
        """)
    return Path("shop #1?.db")
