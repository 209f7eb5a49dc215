"""The package as users get it, away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.services import QUESTION

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_answers_beside_a_users_own_prompts_and_schemas(services, tmp_path, source):
    def python(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(
            command, env={**os.environ, **environment}, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        python("-m", "pip", "wheel", "--no-deps", ROOT)
        [package] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    python("-m", "pip", "install", "--no-deps", "--target", site, package)

    for name in ("prompts.py", "schemas.py"):
        Path(name).write_text(
            "raise SystemExit('the module of the user was imported')", encoding="utf-8"
        )
    where = python(
        "-c", "from reflexion.prompts import BUILT_IN; print(BUILT_IN)", PYTHONPATH=str(site)
    )
    assert Path(where.strip()).is_relative_to(site)
    printed = python(
        "-m",
        "reflexion",
        "ask",
        QUESTION,
        "--json",
        "--output",
        "report.html",
        PYTHONPATH=str(site),
    )
    assert json.loads(printed)["status"] == "supported"
    assert (site / "reflexion" / "py.typed").exists()
