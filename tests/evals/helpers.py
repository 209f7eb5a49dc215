"""A made-up world of bridges, and a scripted model that can be wrong about them on cue."""

import re
import sqlite3
from contextlib import closing

from reflexion.testing import ScriptedModel, StaticSearch

NAMES = ["Arlo", "Bexa", "Cavo", "Dorn", "Elvi", "Fask", "Gumo", "Hirt"]
YEARS = {name: year for year, name in enumerate(NAMES, 1931)}
CASES = [
    {"id": name, "question": f"In what year did the {name} Bridge open?", "answer": year}
    for name, year in YEARS.items()
]


def fact(name):
    return f"The {name} Bridge opened in the year {YEARS[name]}."


def bridge_in(text):
    return re.search(r"did the (\w+) Bridge", text)[1]


def archive():
    """Only the model's own query finds a year, so one search for the question cannot."""

    def find(query):
        name = next((name for name in YEARS if name in query), None)
        if name and "archive" in query:
            return [{"title": f"{name} Bridge", "text": fact(name)}]
        return [{"title": "Ferries", "text": "Ferries cross the river twice a day."}]

    return StaticSearch(find)


def read_or_guess(prompt):
    name = bridge_in(prompt)
    if fact(name) in prompt:
        return {"answer": fact(name), "short_answer": str(YEARS[name])}
    return {
        "answer": f"The {name} Bridge opened in the year 1900.",
        "short_answer": "1900",
        "search_queries": [f"{name} Bridge archive"],
    }


def research(reply=read_or_guess, **options):
    return {"model": ScriptedModel([reply]), "search": archive(), "checker": "lexical", **options}


def shop(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE items (name TEXT, price REAL);"
            "INSERT INTO items VALUES ('pen', 1.5), ('ink', 4), ('pad', 2.5);"
        )
    return path


def fenced(code, language="python"):
    return f"```{language}\n{code}\n```"
