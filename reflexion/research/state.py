"""What the research graph is given, and what it keeps. Apart from `messages`, all of it is JSON."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from langchain_core.messages import AnyMessage
from langgraph.graph import add_messages
from langgraph.managed import RemainingSteps

# Before Python 3.12, Pydantic builds the schemas that Studio needs only from this TypedDict.
from typing_extensions import TypedDict

from reflexion.checking import Checker
from reflexion.limits import Limits
from reflexion.models import Model
from reflexion.prompts import Prompts
from reflexion.run import Passage
from reflexion.search import Sources

Json = dict[str, Any]


@dataclass(frozen=True)
class Researcher:
    """The services and choices of a run."""

    model: Model
    sources: Sources
    checker: Checker
    prompts: Prompts
    responder_persona: str
    revisor_persona: str
    words: int
    max_iterations: int
    early_stop: bool
    strict: bool
    review: bool
    limits: Limits
    # Evidence carried over from the run that this one follows up.
    earlier_passages: list[Passage] = field(default_factory=list)
    # The evaluator's one-search arm: search the question and nothing else.
    question_only: bool = False


def _gather(found: Json, update: Json | None) -> Json:
    return {} if update is None else found | update


class Input(TypedDict):
    messages: Annotated[list[AnyMessage], add_messages]


class Output(Input):
    research: Json


class State(Output, total=False):
    id: str
    started_at: str
    question: str
    conversation: str
    # The tool calls and tool messages of this question. It is a record, and never a prompt.
    trace: list[Json]
    rounds: list[Json]
    # A `Result` for each revision that has been checked.
    results: list[Json]
    passages: list[Json]
    # Each finished task, with its round and the ids of the passages that it found.
    searches: list[Json]
    # The next tasks: {"query"}, or {"query", "page"} to read the whole page behind a passage.
    # A name from the evidence is marked "lead", and a small model's own query "guess".
    pending: list[Json]
    # What this step's tasks brought back. They run side by side, so it alone needs a reducer.
    found: Annotated[Json, _gather]
    evidence_chars: int
    review_note: str
    accepted: bool
    stop_reason: str | None
    usage: Json
    warnings: list[str]
    steps_left: RemainingSteps


def iterations(state: State) -> int:
    return sum(message["role"] == "tool" for message in state["trace"])


def passages_of(state: State) -> list[Passage]:
    return [Passage.model_construct(**passage) for passage in state.get("passages", [])]
