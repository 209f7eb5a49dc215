"""Measure answers with and without reflection on HotpotQA, Spider's Chinook questions or HumanEval.

    python benchmarks/quality.py hotpotqa DATA/hotpotqa --model local --output hotpotqa-eval

The folder holds questions.jsonl and corpus.jsonl, questions.jsonl and chinook.sqlite, or
problems.jsonl. A reply that comes from --cache takes no time, so quote times only from a go that
began with an empty one.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from reply_cache import cache_replies

from reflexion import Run
from reflexion.errors import ReflexionError
from reflexion.evals import Evaluation, evaluate
from reflexion.files import read_rows
from reflexion.report.progress import Progress


def set_up(name: str, data: Path) -> tuple[Path, dict[str, Any]]:
    """The file of cases, and the options that the set is run with."""
    if name == "hotpotqa":
        return data / "questions.jsonl", {"docs": data / "corpus.jsonl", "checker": "lexical"}
    if name == "sql":
        return data / "questions.jsonl", {"critic": "sql", "database": data / "chinook.sqlite"}
    return data / "problems.jsonl", {"critic": "run"}


def print_retrieval(result: Evaluation, questions: Path, output: Path) -> None:
    gold = {row.values["id"]: set(row.values["supporting_titles"]) for row in read_rows(questions)}
    for arm in ("one search", "full loop"):
        found = 0
        for case in result.cases:
            run = Run.model_validate_json((output / case.arms[arm].run).read_bytes())
            found += gold[case.id] <= {passage.title for passage in run.passages}
        print(f"Both gold paragraphs retrieved, {arm}: {found} of {len(result.cases)}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("set", choices=["hotpotqa", "sql", "code"])
    parser.add_argument("data", type=Path, help="the set's folder, or the one that holds all three")
    parser.add_argument("--model")
    parser.add_argument("--limit", type=int, help="take the first N cases")
    parser.add_argument("--max-iterations", type=int)
    parser.add_argument("--output", type=Path, help="where results are kept (default SET-eval)")
    parser.add_argument("--cache", type=Path, help="a folder for the replies of this one model")
    given = parser.parse_args()

    data = given.data / given.set if (given.data / given.set).is_dir() else given.data
    cases, options = set_up(given.set, data)
    output = given.output or Path(f"{given.set}-eval")
    if given.cache:
        cache_replies(given.cache)
    with Progress() as progress:
        result = evaluate(
            cases,
            output=output,
            limit=given.limit,
            on_event=progress,
            model=given.model,
            max_iterations=given.max_iterations,
            **options,
        )
    print(result)
    if given.set == "hotpotqa":
        print()
        print_retrieval(result, cases, output)
    return 1 if result.faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ReflexionError as error:
        sys.exit(f"Error: {error}")
