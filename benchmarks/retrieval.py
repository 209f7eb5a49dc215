"""How often one search for a question puts all of its gold paragraphs in the top five.

python benchmarks/retrieval.py CORPUS.jsonl QUESTIONS.jsonl [--reranker MODEL]

The corpus has {title, text} lines, and the questions {question, supporting_titles}.
"""

import argparse
import math
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from reflexion.aio import run_sync
from reflexion.files import read_rows
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search import open_sources
from reflexion.settings import Settings

TOP = 5
CANDIDATES = 20

Search = Callable[[str], list[Passage]]


def plain_bm25(corpus: Path) -> Search:
    """The textbook baseline: lower-cased words of title and text, k1 = 1.2, b = 0.75."""
    rows = [row.values for row in read_rows(corpus)]
    passages = [Passage(title=row["title"], text=row["text"]) for row in rows]
    counts = [Counter(re.findall(r"\w+", f"{p.title} {p.text}".lower())) for p in passages]
    holders = Counter(word for count in counts for word in count)
    mean_length = sum(count.total() for count in counts) / len(counts)

    def score(count: Counter[str], words: list[str]) -> float:
        damping = 1.2 * (0.25 + 0.75 * count.total() / mean_length)
        return sum(
            math.log(1 + (len(counts) - holders[word] + 0.5) / (holders[word] + 0.5))
            * count[word]
            / (count[word] + damping)
            for word in words
            if word in count
        )

    def search(question: str) -> list[Passage]:
        words = re.findall(r"\w+", question.lower())
        order = sorted(range(len(counts)), key=lambda index: -score(counts[index], words))
        return [passages[index] for index in order[:TOP]]

    return search


def indexed(corpus: Path, home: str, results: int) -> Search:
    sources = open_sources(docs=corpus, settings=Settings(reflexion_home=home), results=results)
    return lambda question: run_sync(sources.search(question, Meter()))[:results]


def reranked(candidates: Search, name: str) -> Search:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name).eval()

    @torch.inference_mode()
    def score(question: str, passage: Passage) -> float:
        text = f"{passage.title}. {passage.text}"
        pair = tokenizer(question, text, truncation=True, max_length=256, return_tensors="pt")
        return float(model(**pair).logits[0, 0])

    return lambda question: sorted(candidates(question), key=lambda p: -score(question, p))[:TOP]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--reranker", help=f"a cross-encoder to reorder the top {CANDIDATES}")
    arguments = parser.parse_args()
    questions = [row.values for row in read_rows(arguments.questions)]
    with tempfile.TemporaryDirectory() as home:
        searches = {
            "reflexion": indexed(arguments.corpus, home, TOP),
            "plain BM25": plain_bm25(arguments.corpus),
        }
        if arguments.reranker:
            candidates = indexed(arguments.corpus, home, CANDIDATES)
            searches["reranked"] = reranked(candidates, arguments.reranker)
        found: dict[str, set[int]] = {}
        for name, search in searches.items():
            start = time.perf_counter()
            found[name] = {
                number
                for number, case in enumerate(questions)
                if set(case["supporting_titles"]) <= {p.title for p in search(case["question"])}
            }
            each = (time.perf_counter() - start) / len(questions)
            gained, lost = found[name] - found["reflexion"], found["reflexion"] - found[name]
            print(
                f"{name:<11} {len(found[name])} of {len(questions)}, {each * 1000:.1f} ms a search"
                + (f", {len(gained)} better and {len(lost)} worse" if name != "reflexion" else "")
            )


if __name__ == "__main__":
    main()
