"""How indexing scales from 10,000 to 100,000 passages. Exits 1 if a target is missed.

python benchmarks/indexing.py [--per-file N]

The text is generated from a seed, with word frequencies that follow Zipf's law. Each step runs in
a process of its own, after its imports, so that peak memory is that of the step alone.
"""

import argparse
import json
import multiprocessing
import random
import resource
import string
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

SIZES = (10_000, 100_000)
VOCABULARY = 200_000
WORDS_A_PASSAGE = 100
MOST_GROWTH = 12
MOST_MEMORY_MIB = 1024
LEAST_REOPEN_SPEEDUP = 20


def write_corpus(folder: Path, passages: int, per_file: int) -> None:
    seeded = random.Random(0)
    letters = string.ascii_lowercase
    words = ["".join(seeded.choices(letters, k=seeded.randint(2, 9))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(length: int) -> str:
        return " ".join(seeded.choices(words, cum_weights=weights, k=length))

    folder.mkdir()
    for first in range(0, passages, per_file):
        with (folder / f"{first}.jsonl").open("w", encoding="utf-8") as file:
            for _ in range(min(per_file, passages - first)):
                print(json.dumps({"title": text(3), "text": text(WORDS_A_PASSAGE)}), file=file)


def measure(folder: Path, home: Path) -> tuple[float, float, float, str]:
    """Seconds and CPU seconds to open the folder, peak MiB, and what was loaded."""
    import reflexion.search.documents.library  # noqa: F401
    from reflexion.search import open_sources
    from reflexion.settings import Settings

    settings = Settings(reflexion_home=home)
    events: list[dict] = []
    start, cpu_start = time.perf_counter(), time.process_time()
    open_sources(docs=folder, settings=settings, on_event=events.append)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    unit = 2**20 if sys.platform == "darwin" else 2**10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
    return seconds, cpu, peak, events[-1]["message"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-file", type=int, default=100, help="passages in each file")
    per_file = parser.parse_args().per_file
    times, met = [], True
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as scratch, processes:
        for size in SIZES:
            folder, home = Path(scratch, str(size)), Path(scratch, "home")
            write_corpus(folder, size, per_file)
            first, cpu, peak, loaded = processes.apply(measure, (folder, home))
            again, *_ = processes.apply(measure, (folder, home))
            print(
                f"{loaded} Indexed in {first:.2f} s ({cpu:.2f} s of CPU), peak {peak:.0f} MiB. "
                f"Reopened in {again * 1000:.0f} ms, 1/{first / again:.0f} of the time."
            )
            times.append((first, cpu))
            met &= peak < MOST_MEMORY_MIB and first / again > LEAST_REOPEN_SPEEDUP
    growth, cpu_growth = (large / small for small, large in zip(*times, strict=True))
    print(f"Ten times the passages took {growth:.1f} times as long ({cpu_growth:.1f} by CPU time).")
    return 0 if met and growth <= MOST_GROWTH else 1


if __name__ == "__main__":
    sys.exit(main())
