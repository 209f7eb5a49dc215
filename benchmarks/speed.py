"""Time `reflexion ask` against the textbook agent, on the same loopback servers.

    python -m benchmarks.speed PATH/tutorial.py

The baseline is a script that takes the question as its argument, and reads OPENAI_BASE_URL and
TAVILY_BASE_URL.
"""

import argparse
import itertools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time

from tests.loopback import Reply
from tests.services import Services, prompt_of, reply

WAIT = 0.5
UNAVOIDABLE = 9 * WAIT
QUESTION = "What did the surveys of the river bridges find?"
THINGS = ["deck", "cable", "tower", "pier", "bearing", "railing", "anchor", "joint", "girder"]
FINDS = ["rust", "cracks", "wear", "fatigue", "movement", "damp", "loose bolts"]
_SENTENCE = re.compile(r"The survey of bridge \d+ found [^.]*\.")


def sentence(chance: random.Random) -> str:
    return (
        f"The survey of bridge {chance.randrange(10_000)} found {chance.choice(FINDS)} on the "
        f"{chance.choice(THINGS)} after {chance.randrange(2, 90)} years of river traffic."
    )


class SlowServices(Services):
    """Each reply takes WAIT seconds. A revision copies 250 words of the evidence it is shown."""

    def __init__(self) -> None:
        super().__init__()
        self.times: list[float] = []
        self._count = itertools.count()
        self.model, self.search = self._write, self._find
        route = self.respond

        def slowly(request):
            started = time.perf_counter()
            body = route(request)
            self.times += [started, started + WAIT]
            return Reply(body, delay=max(started + WAIT - time.perf_counter(), 0))

        self.respond = slowly

    def _write(self, body: dict) -> dict:
        chance = random.Random(0)
        known = list(dict.fromkeys(_SENTENCE.findall(prompt_of(body))))
        sentences = known[:16] or [sentence(chance) for _ in range(16)]
        queries = [f"river bridge survey {next(self._count)}" for _ in range(3)]
        return reply(" ".join(sentences), queries, references=["1"])

    def _find(self, query: str) -> list[dict]:
        chance = random.Random(query)
        pages = [chance.randrange(10**6) for _ in range(5)]
        return [
            {
                "title": f"Survey {page}",
                "url": f"https://surveys.example/{page}",
                "content": " ".join(sentence(chance) for _ in range(12)),
            }
            for page in pages
        ]


def measure(command: list[str]) -> dict[str, float]:
    with SlowServices() as services, tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, **services.environment, "REFLEXION_HOME": home}
        started = time.perf_counter()
        subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
        calls = [request for request in services.requests if request.path.startswith("/v1")]
        return {
            "whole": time.perf_counter() - started,
            "span": max(services.times) - min(services.times),
            "bytes": sum(len(request.body) for request in calls),
            "calls": len(calls),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("baseline", type=os.path.abspath)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    ask = [sys.executable, "-m", "reflexion", "ask", QUESTION]
    commands = [[*ask, "--no-early-stop"], [sys.executable, arguments.baseline, QUESTION]]
    pairs = [[measure(command) for command in commands] for _ in range(arguments.repeats)]
    ours, theirs = (
        {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        for runs in zip(*pairs, strict=True)
    )
    rows = [
        ("whole command, seconds", ours["whole"], theirs["whole"]),
        ("prompt bytes sent", ours["bytes"], theirs["bytes"]),
        ("first request to last, against the waiting", ours["span"], UNAVOIDABLE),
        ("model calls for an easy question", measure(ask)["calls"], theirs["calls"]),
    ]
    for label, mine, other in rows:
        print(f"{label:<44}{mine:>10.6g} against {other:<10.6g}{mine / other:.2f} times")


if __name__ == "__main__":
    main()
