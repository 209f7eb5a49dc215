"""Run the query read-only, and reflect on its error or its rows."""

import difflib
import re
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from reflexion.aio import in_thread
from reflexion.models import Model
from reflexion.refinement import Critique
from reflexion.reflection.critics.base import Critic, Submission, nothing_to_check
from reflexion.reflection.database import Database, Rows, as_name, quoted
from reflexion.reflection.extract import extract_sql

_ROWS_REVIEWED = 15
_LONGEST_CELL_REVIEWED = 100
_LONGEST_CELL = 2000
_SECONDS_A_LOOK_UP = 0.25
_MOST_LOOK_UPS = 24


class RowsReview(BaseModel):
    """Whether the rows answer the question."""

    reason: str = Field(description="One or two sentences. If there is a fault, what to change.")
    correct: bool


@dataclass
class SqlCritic(Critic):
    database: Database
    model: Model | None = None
    name = "sql"
    uses_model = True

    def context(self, *, small: bool) -> str:
        return self.database.schema(types=not small)

    def subject(self, draft: str) -> str:
        return " ".join((extract_sql(draft) or draft).split()).rstrip("; ")

    async def review(self, submission: Submission) -> Critique:
        query = extract_sql(submission.draft)
        if query is None:
            return nothing_to_check(submission.draft, "sql")
        found = await in_thread(self.database.query, query)
        if found.error:
            advice = _advice(found.error, self.database)
            return Critique(passed=False, feedback=f"The query failed: {found.error}{advice}")
        empty = all(cell is None for row in found.rows for cell in row)
        remarks = await in_thread(_near_values, query, found, self.database) if empty else []
        model = self.model or submission.model()
        if model.small:
            # A small model's opinion of rows is no better than the query that it wrote.
            passed = not empty
            reason = "It found nothing. Check its values and joins." if empty else ""
        else:
            shown = "\n".join([_table(found, _ROWS_REVIEWED, _LONGEST_CELL_REVIEWED), *remarks])
            messages = submission.prompts.render(
                "reflector",
                task=submission.task,
                context=self.context(small=False),
                draft=query,
                result=shown,
            )
            verdict = await model.structured(RowsReview, messages, submission.meter, max_tokens=500)
            passed, reason = verdict.correct, verdict.reason
        lines = [f"The query returned {_count(found)}. {reason}".strip(), *remarks]
        if not passed and not empty:
            lines.append(_table(found, 5, _LONGEST_CELL_REVIEWED))
        return Critique(
            passed=passed,
            score=0.25 if empty else 0.5,
            feedback="\n".join(lines),
            result=_table(found, len(found.rows), _LONGEST_CELL),
        )


def _count(found: Rows) -> str:
    number = len(found.rows)
    return f"{'more than ' if found.truncated else ''}{number:,} row{'' if number == 1 else 's'}"


def _table(found: Rows, most_rows: int, longest_cell: int) -> str:
    if not found.rows:
        return "The query returned no rows."
    rows = [found.columns, ["---"] * len(found.columns), *found.rows[:most_rows]]
    table = "\n".join(f"| {' | '.join(_cell(c, longest_cell) for c in row)} |" for row in rows)
    if found.truncated or len(found.rows) > most_rows:
        table += f"\n\nThe first {len(rows) - 2:,} of {_count(found)}."
    return table


def _cell(value: Any, longest: int) -> str:
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    text = "NULL" if value is None else " ".join(str(value).replace("\0", "").split())
    text = text if len(text) <= longest else text[:longest] + "..."
    return re.sub(r"[|*`]|\\(?!\w)", r"\\\g<0>", text)


def _advice(error: str, database: Database) -> str:
    """Where the name that SQLite did not know, or one like it, is to be found."""
    unknown = re.match(r"(no such table|no such column|ambiguous column name): (.+)", error)
    if not unknown:
        return ""
    name = unknown[2].rsplit(".", 1)[-1].casefold()
    places: dict[str, list[str]] = {}
    for table, columns in database.tables.items():
        if unknown[1] == "no such table":
            places[table.casefold()] = [as_name(table)]
        else:
            for column in columns:
                spelt = f"{as_name(table)}.{as_name(column)}"
                places.setdefault(column.casefold(), []).append(spelt)
    if name in places:
        return f"\nIt exists as {', '.join(places[name][:8])}. Name its table, and join that table."
    near = [known for known in places if name in known or (len(known) > 3 and known in name)]
    near = list(dict.fromkeys([*difflib.get_close_matches(name, places), *near]))
    listed = [place for known in near for place in places[known]][:8]
    return f"\nThe nearest names are {', '.join(listed)}." if listed else ""


def _near_values(query: str, found: Rows, database: Database) -> list[str]:
    """How the columns that the query read spell its strings: the usual cause of no rows."""
    strings = [text.replace("''", "'") for text in re.findall(r"'((?:[^']|'')*)'", query)]
    look_ups = [
        (text, table, column)
        for text in dict.fromkeys(strings)
        for table, column in dict.fromkeys(found.read)
        if len(text.strip("% ")) > 1
    ]
    remarks = []
    for text, table, column in look_ups[:_MOST_LOOK_UPS]:
        like = database.query(
            f"SELECT {quoted(column)} FROM {quoted(table)} WHERE typeof({quoted(column)}) = 'text' "
            f"AND {quoted(column)} LIKE ?1 ORDER BY length({quoted(column)}) LIMIT 1",
            [f"%{text.strip('% ')}%"],
            _SECONDS_A_LOOK_UP,
        )
        if like.rows:
            value = like.rows[0][0][:_LONGEST_CELL_REVIEWED].replace("'", "''")
            remarks.append(f"{as_name(table)}.{as_name(column)} holds '{value}'.")
    return remarks[:5]
