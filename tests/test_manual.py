"""The manual's snippets, commands and links, and the notebooks."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
import typer
from nbclient import NotebookClient

from reflexion.cli import app
from tests.services import every_criterion_met, prompt_of, reply, shown_passages, tool_name

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def copies_its_evidence(body):
    """A stand-in that keeps any example moving. What it says is of no quality."""
    prompt = prompt_of(body)
    if tool_name(body) in ("AnswerQuestion", "ReviseAnswer"):
        first = re.search(r"(?m)^\[\d+\] .*\n(.*?\.)", prompt)
        return reply(first[1] if shown_passages(body) else "Perhaps.", ["a search"])
    if tool_name(body):
        return every_criterion_met(body)
    return "```python\nimport matplotlib.pyplot as plt\nplt.bar([1], [2])\n```"


@pytest.fixture
def examples(services):
    services.model = copies_its_evidence
    shutil.copytree(ROOT / "examples", "examples")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_snippets_run(examples, page):
    namespace = {"__name__": "snippet"}
    exec(compile("\n".join(blocks(page, "python")), str(page), "exec"), namespace)
    assert any("reflexion" in repr(value) for value in namespace.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_exist_and_those_on_the_examples_run(examples, cli, page):
    commands = typer.main.get_command(app).commands
    script = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?m)(?:^|/bin/|\| )reflexion ([^|\n]*)", script):
        name, *arguments = shlex.split(line, comments=True)
        known = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert {word for word in arguments if word.startswith("--")} <= known
        if "examples/" in line and name != "mcp":
            hosted = [word.replace("local", "any-model") for word in arguments]
            assert cli(name, *hosted).status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)
def test_notebooks_run(examples, path):
    if "code_and_charts" in path.name and not shutil.which("bwrap"):
        pytest.skip("this notebook runs generated code, which needs bubblewrap")
    Path("notebooks").mkdir()
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=180, resources={"metadata": {"path": "notebooks"}}).execute()
    assert notebook.cells[0].cell_type == "markdown"
    assert [cell for cell in notebook.cells if cell.cell_type == "code"][-1].outputs
