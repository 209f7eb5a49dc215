"""What programs and stored runs rely on. Names may be added here, and never removed or changed.

After adding one on purpose, run these tests with UPDATE_CONTRACT=1 to write the generated files.
"""

import inspect
import json
import os
import sqlite3
import typing
from contextlib import closing
from pathlib import Path

import pytest
import typer

import reflexion
import reflexion.testing
from reflexion.cli import app
from reflexion.prompts import BUILT_IN, variables_of
from tests.services import DESIGNER, TRUE, every_criterion_met, reply

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"


def assert_current(path, text):
    if os.environ.get("UPDATE_CONTRACT"):
        path.write_text(text, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == text


def parameters(function):
    for parameter in inspect.signature(function).parameters.values():
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            yield from typing.get_args(parameter.annotation)[0].__annotations__
        elif parameter.name != "self":
            yield str(parameter.replace(annotation=parameter.empty)).split("=<")[0]


def surface():
    for module in (reflexion, reflexion.testing):
        for name in module.__all__:
            value = getattr(module, name)
            label = f"{module.__name__}.{name}"
            if module is reflexion and hasattr(value, "model_fields"):
                yield f"{label}: {', '.join(value.model_fields)}"
            elif isinstance(value, type) and issubclass(value, Exception):
                yield label
            else:
                function = value.__init__ if isinstance(value, type) else value
                yield f"{label}({', '.join(parameters(function))})"
    yield f"reflexion.ReflectionAgent.run({', '.join(parameters(reflexion.ReflectionAgent.run))})"
    for name, command in typer.main.get_command(app).commands.items():
        yield f"reflexion {name} {' '.join(flag for one in command.params for flag in one.opts)}"
    for path in sorted(BUILT_IN.glob("*.md")):
        yield f"prompts/{path.name}: {', '.join(variables_of(path.stem))}"


def test_the_public_surface_is_as_listed():
    assert_current(FIXTURES / "public_surface.txt", "\n".join(surface()) + "\n")


@pytest.mark.parametrize("name", ["AnswerQuestion", "ReviseAnswer", "Run", "Refinement"])
def test_the_json_schemas_are_current(name):
    schema = getattr(reflexion, name).model_json_schema()
    assert_current(ROOT / "schemas" / f"{name}.json", json.dumps(schema, indent=2) + "\n")


def test_a_run_exported_in_format_1_opens_whole(cli):
    path = FIXTURES / "format_1_run.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    shown = cli("show", path, "--json").json
    assert {field: shown[field] for field in stored} == stored
    assert cli("check", path).status == 0


def test_runs_saved_in_format_1_resume(services, cli):
    home = Path(os.environ["REFLEXION_HOME"])
    home.mkdir()
    with closing(sqlite3.connect(home / "runs.sqlite")) as database:
        database.executescript((FIXTURES / "format_1_store.sql").read_text(encoding="utf-8"))
    ids = {run["kind"]: run["id"] for run in cli("runs", "--json").json}

    services.model = [reply(f"{DESIGNER} {TRUE}")]
    run = cli("resume", ids["research"], "--json").json
    assert (run["status"], run["usage"]["model_calls"], services.queries) == ("supported", 3, [])

    services.model = every_criterion_met
    refinement = cli("resume", ids["refine"], "--json").json
    assert (refinement["answer"], refinement["passed"]) == ("Check everything.", True)


def test_a_newer_format_is_refused_with_the_way_on(cli):
    Path("run.json").write_text('{"format_version": 99}', encoding="utf-8")
    status, _, err = cli("show", "run.json")
    assert (status, "Upgrade" in err) == (2, True)
