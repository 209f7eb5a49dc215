"""The graph behind `refine`: generate, let the critics review, and stop or go round again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

from reflexion.aio import node
from reflexion.driver import Budget, State, account
from reflexion.errors import SetupError
from reflexion.events import emit
from reflexion.limits import Meter
from reflexion.models import Model
from reflexion.prompts import Prompts
from reflexion.refinement import Attempt
from reflexion.reflection.critics.base import (
    Critic,
    Submission,
    clipped,
    feedback_of,
    review_all,
    with_results,
)
from reflexion.run import StopReason
from reflexion.settings import Settings

MAX_ITERATIONS = 4
_REPLY_TOKENS, _SMALL_REPLY_TOKENS = 4000, 400
# A small model whose query runs longer than this is repeating itself.
_SMALL_QUERY_TOKENS = 120
_FEEDBACK_CHARACTERS, _SMALL_FEEDBACK_CHARACTERS = 8000, 700
_EARLIER_CHARACTERS = 400


class LoopState(TypedDict, total=False):
    task: str
    rounds: list[dict[str, Any]]
    stop_reason: str | None
    usage: dict[str, Any]
    warnings: list[str]


def check_rounds(number: Any, name: str) -> int:
    if isinstance(number, bool) or not isinstance(number, int) or number < 0:
        raise SetupError(f"{name} is {number!r}. Give a whole number that is 0 or more.")
    return number


def reply_tokens(model: Model) -> int:
    return _SMALL_REPLY_TOKENS if model.small else _REPLY_TOKENS


def pictures_folder(settings: Settings, run_id: str) -> Path:
    return settings.home.absolute() / "pictures" / run_id


@dataclass
class Loop:
    model: Model
    critics: Sequence[Critic]
    prompts: Prompts
    budget: Budget
    pictures: Path
    max_iterations: int = MAX_ITERATIONS

    def graph(self) -> StateGraph[LoopState]:
        graph = StateGraph(LoopState)
        graph.add_node("generate", node(self.generate))
        graph.add_node("critic", node(self.critic))
        graph.add_edge(START, "generate")
        graph.add_edge("generate", "critic")
        graph.add_conditional_edges("critic", _next_step, ["generate", END])
        return graph

    async def generate(self, state: State) -> dict[str, Any]:
        rounds = _rounds(state)
        emit("step", round=len(rounds), name="generate")
        with self.budget.step(state) as meter:
            draft = await self._write(state["task"], rounds, meter, show_draft=True)
            if self.model.small and self._same_as(draft, rounds):
                # A small model copies a draft that it can see.
                draft = await self._write(state["task"], rounds, meter, show_draft=False)
            emit("attempt", round=len(rounds), text=draft)
            spent = account(state, meter)
            attempt = Attempt(draft=draft, usage=spent["usage"])
            return {"rounds": [*state.get("rounds", []), attempt.model_dump()], **spent}

    async def critic(self, state: State) -> dict[str, Any]:
        *earlier, attempt = _rounds(state)
        with self.budget.step(state) as meter:
            if repeated := self._same_as(attempt.draft, earlier):
                attempt.critiques = repeated.critiques
            else:
                submission = Submission(
                    state["task"],
                    attempt.draft,
                    len(earlier),
                    meter,
                    lambda: self.model,
                    self.prompts,
                    self.pictures,
                )
                attempt.critiques = await review_all(self.critics, submission)
            attempt.passed = all(critique.passed for critique in attempt.critiques)
            attempt.picture = next((c.picture for c in attempt.critiques if c.picture), None)
            return {
                "rounds": [*state["rounds"][:-1], attempt.model_dump()],
                "stop_reason": self._stop_reason(attempt, earlier),
                **account(state, meter),
            }

    def _stop_reason(self, attempt: Attempt, earlier: Sequence[Attempt]) -> StopReason | None:
        if attempt.passed or _asks_user(attempt):
            return "done"
        heard_before = feedback_of(attempt.critiques) in [feedback_of(a.critiques) for a in earlier]
        # Told the same thing twice, a small model goes on rewording the same mistake.
        if self._same_as(attempt.draft, earlier) or (self.model.small and heard_before):
            return "no_progress"
        return "max_iterations" if len(earlier) >= self.max_iterations else None

    async def _write(
        self, task: str, rounds: list[Attempt], meter: Meter, *, show_draft: bool
    ) -> str:
        small = self.model.small
        *earlier, last = [feedback_of(attempt.critiques) for attempt in rounds] or [""]
        earlier = [] if small else [fault for fault in dict.fromkeys(earlier) if fault != last]
        messages = self.prompts.render(
            "generator",
            task=task,
            critics=[critic.name for critic in self.critics],
            context=context_of(self.critics, small=small),
            draft=rounds[-1].draft if rounds and show_draft else "",
            feedback=clipped(last, _SMALL_FEEDBACK_CHARACTERS if small else _FEEDBACK_CHARACTERS),
            earlier_feedback=[clipped(fault, _EARLIER_CHARACTERS) for fault in earlier[-3:]],
            small=small,
        )
        most = reply_tokens(self.model)
        if small and any(critic.name == "sql" for critic in self.critics):
            most = _SMALL_QUERY_TOKENS
        return await self.model.text(messages, meter, max_tokens=most)

    def _same_as(self, draft: str, rounds: Sequence[Attempt]) -> Attempt | None:
        def subjects(text: str) -> list[str]:
            return [critic.subject(text) for critic in self.critics]

        return next((one for one in rounds if subjects(one.draft) == subjects(draft)), None)


def context_of(critics: Sequence[Critic], *, small: bool) -> str:
    return "\n\n".join(filter(None, (critic.context(small=small) for critic in critics)))


def outcome_of(state: State) -> dict[str, Any]:
    """The fields of a Refinement that follow from the state."""
    rounds = _rounds(state)
    fields = {key: state[key] for key in ("stop_reason", "usage", "warnings") if key in state}
    if not rounds:
        return fields
    index = max(range(len(rounds)), key=lambda i: (*_merit(rounds[i]), i))
    best = rounds[index]
    return fields | {
        "rounds": rounds,
        "best_round": index,
        "answer": with_results(best.draft, best.critiques),
        "passed": best.passed,
        "picture": best.picture,
    }


def _merit(attempt: Attempt) -> tuple[bool, bool, float]:
    score = sum(critique.score for critique in attempt.critiques)
    return attempt.passed, _asks_user(attempt), score


def _asks_user(attempt: Attempt) -> bool:
    return any(critique.asks_user for critique in attempt.critiques)


def _rounds(state: State) -> list[Attempt]:
    return [Attempt(**attempt) for attempt in state.get("rounds", [])]


def _next_step(state: State) -> str:
    return END if state.get("stop_reason") else "generate"
