"""How often the offline checkers are right.

    python benchmarks/claims.py CLAIMS.jsonl [--checker lexical --checker nli] [--corpus FILE]

CLAIMS has lines of {source, claim, evidence, supported}. With a corpus of {title, text} lines,
the checker is also tried on its sentences after one edit by rule, which fixes the label.
"""

import argparse
import asyncio
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from reflexion.checking import Checker, nli, open_checker, overlap
from reflexion.checking.base import Statement
from reflexion.checking.lexical import examine
from reflexion.checking.pairs import Pair, score
from reflexion.checking.text import names, sentence_spans, terms
from reflexion.files import read_rows
from reflexion.limits import Meter
from reflexion.run import Passage

FOLDS = 5
SEED = 20230320
# The one threshold of each checker that was chosen by looking at labels.
FITTED = {
    "lexical": (overlap, "ENOUGH", (0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)),
    "nli": (nli, "SURE", (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)),
}


def accepts(pairs: list[Pair], checker: Checker) -> list[bool]:
    async def all_verdicts() -> list[bool]:
        meter = Meter()
        results = [await score(pair, checker, meter) for pair in pairs]
        if meter.warnings:
            raise SystemExit(meter.warnings[0])
        return [result["verdict"] == "supported" for result in results]

    return asyncio.run(all_verdicts())


def error_rates(outcomes: list[tuple[bool, bool]]) -> tuple[float, float]:
    """The shares of false claims accepted and of true claims rejected."""
    false = [accepted for label, accepted in outcomes if not label]
    true = [not accepted for label, accepted in outcomes if label]
    return sum(false) / max(len(false), 1), sum(true) / max(len(true), 1)


def balanced_accuracy(outcomes: list[tuple[bool, bool]]) -> float:
    return 1 - sum(error_rates(outcomes)) / 2


def cross_validated(labels: list[bool], by_threshold: list[list[bool]]) -> float:
    """Each fold is scored with the threshold that did best on the other folds."""
    order = random.Random(SEED).sample(range(len(labels)), len(labels))
    held_out = []
    for fold in range(FOLDS):
        test = set(order[fold::FOLDS])
        train = [at for at in order if at not in test]
        scores = [balanced_accuracy([(labels[at], v[at]) for at in train]) for v in by_threshold]
        best = by_threshold[scores.index(max(scores))]
        held_out += [(labels[at], best[at]) for at in test]
    return balanced_accuracy(held_out)


def report_claims(path: Path, checkers: list[Checker]) -> None:
    by_source = defaultdict(list)
    for row in read_rows(path):
        by_source[row.values.get("source", "all")].append(row.values)
    print(
        "| Checker | Data | Balanced accuracy | Cross-validated | False accepts | False rejects |"
    )
    print("|---|---|---|---|---|---|")
    for checker in checkers:
        module, constant, grid = FITTED[checker.name]
        for source, rows in by_source.items():
            pairs = [Pair(row["claim"], (row["evidence"],)) for row in rows]
            labels = [bool(row["supported"]) for row in rows]
            outcomes = list(zip(labels, accepts(pairs, checker), strict=True))
            by_threshold = []
            for threshold in grid:
                with mock.patch.object(module, constant, threshold):
                    by_threshold.append(accepts(pairs, checker))
            accepted, rejected = error_rates(outcomes)
            print(
                f"| `{checker.name}` | {source} ({len(rows)}) | {balanced_accuracy(outcomes):.3f} "
                f"| {cross_validated(labels, by_threshold):.3f} "
                f"| {accepted:.0%} | {rejected:.0%} |",
                flush=True,
            )


def edits(
    sentence: str, title: str, text: str, dice: random.Random
) -> Iterator[tuple[str, bool, str]]:
    """The kind of edit, whether the sentence stays true, and the edited sentence."""
    if "(" in sentence:
        yield "brackets dropped", True, re.sub(r" ?\([^()]*\)", "", sentence)
    if ", wh" in sentence:
        yield "relative clause dropped", True, sentence.partition(", wh")[0] + "."
    if pronoun := re.match(r"(?:He|She|It) ", sentence):
        yield "pronoun made a name", True, f"{title.partition(' (')[0]} {sentence[pronoun.end() :]}"
    year = re.compile(r"\b(?:1\d|20)\d\d\b")
    if (own := year.search(sentence)) and (others := sorted({*year.findall(text)} - {own[0]})):
        yield (
            "another year of the paragraph",
            False,
            sentence.replace(own[0], dice.choice(others), 1),
        )
    if full_names := [name for name in names(sentence) if " " in name]:
        name = dice.choice(full_names)
        strangers = [n for n in names(text) if " " in n and not terms(n) & terms(sentence)]
        if strangers:
            swapped = sentence.replace(name, dice.choice(strangers), 1)
            yield "another name of the paragraph", False, swapped
    if verb := re.search(r" (?:is|was|are|were) (?!not)", sentence):
        yield '"not" put in', False, f"{sentence[: verb.end()]}not {sentence[verb.end() :]}"


def report_edits(path: Path) -> None:
    corpus = [
        Passage(title=row.values["title"], source=str(row.line), text=row.values["text"])
        for row in read_rows(path)
    ]
    dice = random.Random(SEED)
    wrong: defaultdict[tuple[bool, str], list[bool]] = defaultdict(list)
    for at, passage in enumerate(corpus):
        start, end = dice.choice(sentence_spans(passage.text))
        for kind, true, edited in edits(passage.text[start:end], passage.title, passage.text, dice):
            finding = examine(Statement(edited), corpus[max(at - 2, 0) : at + 3])
            wrong[true, kind].append((finding.verdict == "supported") != true)
    print("\n| Edit | Right verdict | Wrong |\n|---|---|---|")
    for (true, kind), errors in sorted(wrong.items()):
        print(f"| {kind} | {'' if true else 'un'}supported | {sum(errors)} of {len(errors)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claims", type=Path)
    parser.add_argument("--checker", action="append", choices=list(FITTED))
    parser.add_argument("--corpus", type=Path)
    arguments = parser.parse_args()
    report_claims(arguments.claims, [open_checker(n) for n in arguments.checker or ["lexical"]])
    if arguments.corpus:
        report_edits(arguments.corpus)


if __name__ == "__main__":
    main()
