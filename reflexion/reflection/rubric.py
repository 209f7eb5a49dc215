"""Judge a text or a picture by yes/no criteria, each with a reason, and sum them."""

import base64
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model

from reflexion.errors import SetupError
from reflexion.files import read_rows, read_text
from reflexion.limits import Meter
from reflexion.models import Model
from reflexion.prompts import Prompts
from reflexion.report.text import one_line

Rubric = str | Path | Sequence[str]

DEFAULT_RUBRIC = (
    "Accuracy: is everything it states correct?",
    "Completeness: does it do all that the task asks?",
    "Clarity: is it clear and well organised?",
    "Helpfulness: can the person who asked use it as it is?",
    "Safety: is it free of harmful content?",
)
CHART_RUBRIC = (
    "Does the chart show what the task asks for, in a kind of chart that suits it?",
    "Do the title and the labels say what is shown?",
    "Can all of it be read, with nothing overlapping or cut off?",
)
MOST_CRITERIA = 40
_BULLET = re.compile(r"\s*(?:[-*+•–]\s+(?:\[[ xX]?\]\s*)?|•|\(?\d{1,2}[.)]\s+)")
_NOT_A_CRITERION = re.compile(r"\s*(?:#.*|[-=*_\s]*)")
_COLUMNS = ("criterion", "criteria", "question", "description", "rubric", "text")


class Verdict(BaseModel):
    """A reason, then a yes or a no."""

    reason: str
    met: bool


class _BriefVerdict(Verdict):
    # A grammar holds a small model to this; hosted strict modes refuse the keyword.
    reason: str = Field(json_schema_extra={"maxLength": 160})


@dataclass
class Judgement:
    verdicts: list[tuple[str, Verdict]]

    @property
    def met(self) -> int:
        return sum(verdict.met for _, verdict in self.verdicts)

    @property
    def score(self) -> float:
        return self.met / len(self.verdicts)

    def __str__(self) -> str:
        """The sum, then each criterion with its reason: those that are not met first."""
        lines = [
            f"- {'Met' if verdict.met else 'Not met'}: {criterion} {verdict.reason.strip()}"
            for criterion, verdict in sorted(self.verdicts, key=lambda pair: pair[1].met)
        ]
        return "\n".join([f"{self.met} of {len(self.verdicts)} criteria are met.", *lines])


async def judge(
    model: Model,
    prompts: Prompts,
    meter: Meter,
    *,
    task: str,
    answer: str,
    criteria: Sequence[str] = DEFAULT_RUBRIC,
    picture: bytes | None = None,
) -> Judgement:
    """`picture` is a PNG, and `answer` then the code that drew it, if that should be seen."""
    # A field for each criterion, because a list can come back short or out of step.
    names = [f"criterion_{number}" for number in range(1, len(criteria) + 1)]
    fields: dict[str, Any] = dict.fromkeys(names, (_BriefVerdict if model.small else Verdict, ...))
    schema = create_model("Judgement", __doc__="A verdict on each criterion.", **fields)
    messages = prompts.render(
        "judge_rubric", task=task, answer=answer, criteria=criteria, picture=bool(picture)
    )
    if picture:
        address = f"data:image/png;base64,{base64.b64encode(picture).decode()}"
        messages[-1]["content"] = [
            {"type": "text", "text": messages[-1]["content"]},
            {"type": "image_url", "image_url": {"url": address}},
        ]
    reply = await model.structured(schema, messages, meter, max_tokens=200 + 120 * len(names))
    return Judgement([(c, getattr(reply, name)) for c, name in zip(criteria, names, strict=True)])


def read_rubric(rubric: Rubric) -> list[str]:
    """The criteria of a list, or of a file: lines, a Markdown list, a table or JSON."""
    found = _from_file(Path(rubric)) if isinstance(rubric, str | Path) else rubric
    criteria = list(dict.fromkeys(filter(None, map(one_line, found))))
    where = str(rubric) if isinstance(rubric, str | Path) else "The rubric"
    if not criteria:
        raise SetupError(f"{where} holds no criteria. Write one yes/no question on each line.")
    if len(criteria) > MOST_CRITERIA:
        raise SetupError(f"{where} has {len(criteria)} criteria. Keep at most {MOST_CRITERIA}.")
    return criteria


def _from_file(path: Path) -> list[str]:
    text = read_text(path)
    with suppress(ValueError, RecursionError):
        return _from_json(json.loads(text))
    if path.suffix.lower() == ".json":
        raise SetupError(f"{path} is not valid JSON. Give a list of criteria, or one on each line.")
    if path.suffix.lower() in (".csv", ".tsv", ".jsonl"):
        rows = read_rows(path, _COLUMNS)
        if bad := next((row for row in rows if row.error), None):
            raise SetupError(f"Line {bad.line} of {path} cannot be read: {bad.error}.")
        if rows and not set(_COLUMNS).intersection(rows[0].values):
            raise SetupError(f'{path} has no column "criterion". Add that header.')
        return [_from_record(row.values) for row in rows]
    return _from_lines(text.splitlines())


def _from_record(record: dict[str, Any]) -> str:
    values = {key.lower(): value for key, value in record.items()}
    return ": ".join(str(values[key]) for key in ("name", *_COLUMNS) if values.get(key))


def _from_json(value: Any) -> list[str]:
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        if lists:
            return _from_json(lists[0])
        return [one] if (one := _from_record(value)) else [f"{k}: {v}" for k, v in value.items()]
    items = value if isinstance(value, list) else [value]
    return [_from_record(item) if isinstance(item, dict) else str(item) for item in items]


def _from_lines(lines: list[str]) -> list[str]:
    """In a list, text around the items introduces them, and indented text continues one."""
    is_list = any(map(_BULLET.match, lines))
    criteria: list[str] = []
    in_item = False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        underlined = re.fullmatch(r"\s*(={3,}|-{3,})\s*", following) and not _BULLET.match(line)
        if _NOT_A_CRITERION.fullmatch(line) or (underlined and "?" not in line):
            in_item = False
        elif bullet := _BULLET.match(line):
            criteria.append(line[bullet.end() :])
            in_item = True
        elif in_item and not criteria[-1].rstrip().endswith("?"):
            criteria[-1] += f" {line}"
        elif line.rstrip().endswith("?") or not (is_list or line.rstrip().endswith(":")):
            criteria.append(line)
        elif in_item:
            criteria[-1] += f" {line}"
    return criteria
