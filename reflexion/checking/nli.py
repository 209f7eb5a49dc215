"""The lexical checker joined with a local entailment model, which sees through paraphrase."""

import functools
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from reflexion.aio import in_thread
from reflexion.checking.base import Finding, Statement
from reflexion.checking.lexical import examine
from reflexion.checking.text import strip_footnotes
from reflexion.errors import ServiceError
from reflexion.limits import Meter
from reflexion.run import Passage

MODEL = "cross-encoder/nli-deberta-v3-small"
MODULES = ("torch", "transformers")
# The model decides only where it is this sure. Elsewhere the lexical verdict stands.
SURE = 0.8

# The chances that a premise entails a hypothesis, and that it contradicts it.
Entailment = Callable[[str, str], tuple[float, float]]

_one_at_a_time = threading.Lock()


class NliChecker:
    name = "nli"

    def __init__(self, entailment: Entailment | None = None) -> None:
        self._entailment = entailment or entail

    async def check(
        self, statements: Sequence[Statement], passages: Sequence[Passage], meter: Meter
    ) -> list[Finding]:
        findings = [examine(statement, passages) for statement in statements]
        for at, finding in enumerate(findings):
            if not needs_model(finding):
                continue
            try:
                async with meter.until_deadline():
                    chances = await in_thread(self._entailment, premise(finding), finding.read_as)
            except ServiceError as error:
                meter.warn(f"{error} The lexical checker stood in.")
                break
            findings[at] = decide(finding, *chances)
        return findings


def needs_model(finding: Finding) -> bool:
    """The model is no judge of numbers, names, other languages, or a sentence that was copied."""
    is_settled = finding.verbatim or finding.mismatch or finding.overrules
    return bool(finding.quotes and finding.read_as) and not is_settled


def premise(finding: Finding) -> str:
    titles = dict.fromkeys(quote.passage.title for quote in finding.quotes if quote.passage.title)
    parts = [*(f"{title}:" for title in titles), *(quote.text for quote in finding.quotes)]
    return " ".join(strip_footnotes(" ".join(parts)).split())


def decide(finding: Finding, entails: float, contradicts: float) -> Finding:
    if entails >= SURE:
        return replace(finding, verdict="supported", reason="")
    if contradicts >= SURE and finding.verdict == "supported" and finding.score < 1:
        return replace(finding, verdict="unsupported", reason="the passage says something else")
    return finding


def entail(premise: str, hypothesis: str, *, download: bool = True) -> tuple[float, float]:
    with _one_at_a_time:
        return _chances(premise, hypothesis, download)


@functools.lru_cache(maxsize=4096)
def _chances(premise: str, hypothesis: str, download: bool) -> tuple[float, float]:
    import torch

    tokenizer, model = _load(download)
    pair = (text.encode(errors="replace").decode() for text in (premise, hypothesis))
    inputs = tokenizer(*pair, truncation=True, max_length=512, return_tensors="pt")
    with torch.inference_mode():
        chances = model(**inputs).logits[0].softmax(-1).tolist()
    labels = model.config.label2id
    return chances[labels["entailment"]], chances[labels["contradiction"]]


@functools.cache
def _load(download: bool) -> tuple[Any, Any]:
    import transformers

    hub: Any = transformers
    hub.logging.set_verbosity_error()
    hub.logging.disable_progress_bar()
    # The copy on disk comes first, so that only the first run contacts the hub.
    for on_disk in (True, False) if download else (True,):
        try:
            return (
                hub.AutoTokenizer.from_pretrained(MODEL, local_files_only=on_disk),
                hub.AutoModelForSequenceClassification.from_pretrained(
                    MODEL, local_files_only=on_disk
                ).eval(),
            )
        except (OSError, ValueError):
            continue
    raise ServiceError(f"The model {MODEL} is not on this machine, and was not downloaded.")
