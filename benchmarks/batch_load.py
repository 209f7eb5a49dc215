"""Run a large batch against loopback servers that fail a tenth of their requests.

python -m benchmarks.batch_load
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.loopback import DROP
from tests.services import DRAFT, TRUE, Services, openai_error, reply, tool_name

FAULTS = [openai_error(429, "Too fast", "rate_limit_exceeded"), openai_error(500, "Down"), DROP]


def measure(count: int, concurrency: int) -> float:
    """Print what became of `count` questions, and return the peak memory in MiB."""
    chance = random.Random(0)
    with Services() as services, tempfile.TemporaryDirectory() as folder:
        route = services.respond
        services.model = lambda body: DRAFT if tool_name(body) == "AnswerQuestion" else reply(TRUE)
        services.respond = lambda r: chance.choice(FAULTS) if chance.random() < 0.1 else route(r)
        questions, results = Path(folder, "questions.txt"), Path(folder, "results.jsonl")
        lines = [f"When did the Orlen Bridge open? ({number})" for number in range(count)]
        questions.write_text("\n".join(lines), encoding="utf-8")
        command = [sys.executable, "-m", "reflexion", "batch", questions, "--output", results]
        started = time.perf_counter()
        process = subprocess.Popen(
            [*command, "--concurrency", str(concurrency)],
            env={**os.environ, **services.environment, "REFLEXION_HOME": folder},
            stderr=subprocess.DEVNULL,
        )
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)
        records = [json.loads(line) for line in results.read_text(encoding="utf-8").splitlines()]
    written = Counter(record["question"] for record in records)
    print(
        f"{count} questions: {sum(written[line] == 1 for line in lines)} with exactly one record, "
        f"{sum(record['status'] == 'supported' for record in records)} answered, "
        f"{len(services.requests)} requests, {time.perf_counter() - started:.0f} s, {peak:.0f} MiB"
    )
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--questions", type=int, default=1000)
    parser.add_argument("--concurrency", type=int, default=32)
    arguments = parser.parse_args()
    small = measure(arguments.questions // 10, arguments.concurrency)
    large = measure(arguments.questions, arguments.concurrency)
    print(f"peak memory: {large / small:.2f} times that of a tenth as many questions")


if __name__ == "__main__":
    main()
