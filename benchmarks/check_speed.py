"""The time that `lexical` takes for a 250-word answer and 60 passages, against importing LangGraph.

    python benchmarks/check_speed.py [CORPUS.jsonl]

Each timing is the first in a fresh process, so no cache is warm. It is processor time, which other
work on the machine disturbs less. Without a corpus of {title, text} lines, passages are made up.
"""

import asyncio
import random
import re
import statistics
import subprocess
import sys
import time

TARGET = 1 / 20
REPEATS = 5
PASSAGES, WORDS = 60, 250


def made_up(dice: random.Random) -> dict[str, str]:
    def word() -> str:
        return "".join(dice.choice("bdklmnprstv") + dice.choice("aeiou") for _ in range(3))

    title = f"{word()} {word()}".title()
    sentences = (
        f"{title} was {word()}ed in {dice.randint(1800, 2020)} by {word().title()}, and has "
        f"{dice.randint(3, 900)} {word()}s in the {word()} {word()} of {word().title()}."
        for _ in range(5)
    )
    return {"title": title, "text": " ".join(sentences)}


def time_check(corpus: str | None) -> float:
    from reflexion.checking import check_answer, open_checker
    from reflexion.files import read_rows
    from reflexion.limits import Meter
    from reflexion.run import Passage

    dice = random.Random(0)
    rows = [row.values for row in read_rows(corpus)] if corpus else []
    rows = rows[:PASSAGES] or [made_up(dice) for _ in range(PASSAGES)]
    passages = [Passage(title=row["title"], source=row["title"], text=row["text"]) for row in rows]
    # No sentence is a copy, which would be quick, and every fourth has its numbers changed.
    sentences: list[str] = []
    while len(" ".join(sentences).split()) < WORDS:
        number = dice.randrange(len(passages))
        sentence = re.split(r"(?<=[a-z]{3})\. ", passages[number].text)[0].rstrip(".")
        if len(sentences) % 4 == 3:
            sentence = re.sub(r"\d+", lambda digits: str(int(digits[0]) + 1), sentence)
        sentences.append(f"{sentence}, on record [{number + 1}].")
    work = check_answer(
        " ".join(sentences),
        question="What is known of these?",
        passages=passages,
        checker=open_checker("lexical"),
        meter=Meter(),
    )
    start = time.process_time()
    asyncio.run(work)
    return time.process_time() - start


def seconds(*arguments: str) -> float:
    return float(subprocess.check_output([sys.executable, *arguments], text=True))


def main() -> None:
    if sys.argv[1:2] == ["--once"]:
        print(time_check(sys.argv[2] if sys.argv[2:] else None))
        return
    importing = (
        "from time import process_time as t; a = t(); import langgraph.graph; print(t() - a)"
    )
    timings = [
        (seconds(__file__, "--once", *sys.argv[1:]), seconds("-c", importing))
        for _ in range(REPEATS)
    ]
    check, baseline = (statistics.median(column) for column in zip(*timings, strict=True))
    print(f"check {check * 1000:.0f} ms, import {baseline * 1000:.0f} ms")
    print(f"ratio {check / baseline:.3f}, target under {TARGET:.3f}")
    sys.exit(check / baseline >= TARGET)


if __name__ == "__main__":
    main()
