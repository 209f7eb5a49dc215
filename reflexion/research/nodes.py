"""What each step of the research loop does."""

import functools
import json
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.types import Overwrite, interrupt

from reflexion import aio
from reflexion.checking import Checker, open_checker
from reflexion.driver import Budget, account, describe
from reflexion.errors import InvalidReply, LimitReached, RunError, SetupError
from reflexion.events import emit
from reflexion.limits import Meter
from reflexion.research import conversation, queries, roles
from reflexion.research.record import build_run
from reflexion.research.results import Result, check_revision
from reflexion.research.searching import Searches
from reflexion.research.state import Json, Researcher, State
from reflexion.research.stopping import STEPS_A_ROUND, stop_reason
from reflexion.run import Round, Run, Usage, new_id, now
from reflexion.schemas import AnswerQuestion

Step = Callable[[State, Meter], Awaitable[Json]]


class Nodes:
    """`blank` and `budget` belong to one run that the driver is in charge of.

    Without them the graph is embedded: it serves many runs, and must end each one itself.
    """

    def __init__(
        self, researcher: Researcher, blank: Run | None = None, budget: Budget | None = None
    ) -> None:
        self.researcher = researcher
        self.searches = Searches(researcher, self._budget_for)
        self._blank = blank
        self._budget = budget

    async def respond(self, state: State, meter: Meter) -> Json:
        emit("step", round=0, name="draft")
        draft = await roles.draft(self.researcher, state, meter)
        state = _with_reply(state, draft, shown=[])
        _announce("draft", state)
        return self._next_round(state, queries.first_round(self.researcher, state))

    async def execute_tools(self, state: State, meter: Meter) -> Json:
        update = self.searches.join(state, meter)
        joined: Any = {**state, **update}
        if not update["pending"] and state["steps_left"] > STEPS_A_ROUND + 2:
            update["pending"] = queries.leads(self.researcher, joined)
        if update["pending"]:
            return update
        results = {search["query"]: search["passages"] for search in _this_round(joined)}
        call = state["trace"][-1]["tool_calls"][0]
        message = {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(results)}
        return {**update, "trace": [*state["trace"], message]}

    async def revisor(self, state: State, meter: Meter) -> Json:
        emit("step", round=len(state["rounds"]), name="revise")
        try:
            revision, shown, evidence_chars = await roles.revise(self.researcher, state, meter)
        except InvalidReply as error:
            if not state["results"]:
                raise
            meter.warn(f"{error} The best earlier answer stands.")
            return {"stop_reason": "no_progress"}
        state = _with_reply(state, revision, shown)
        _announce("revision", state)
        return {
            "trace": state["trace"],
            "rounds": state["rounds"],
            "evidence_chars": evidence_chars,
        }

    async def check(self, state: State, meter: Meter) -> Json:
        number = len(state["rounds"]) - 1
        emit("step", round=number, name="check")
        state, result = await self._checked(state, self.researcher.checker, meter)
        emit(
            "check",
            round=number,
            status=result.status,
            supported=len(result.supported),
            claims=len(result.claims),
            failed=[{"text": claim.text, "reason": claim.reason} for claim in result.failed],
            unanswered=result.unanswered,
        )
        return self._next_round(state, queries.next_round(self.researcher, state, result))

    def review(self, state: State) -> Json:
        if state["stop_reason"] not in (None, "done", "no_progress"):
            return {}
        run, last = self.record(state), state["rounds"][-1]
        if len(run.rounds) > self.researcher.max_iterations:
            return {}
        proposed = [task["query"] for task in state["pending"] if "page" not in task]
        question = {"round": len(run.rounds) - 1, "answer": run.answer, "queries": proposed}
        reply = interrupt({**question, **last["reflection"]})
        reply = reply if isinstance(reply, dict) else {}
        if reply.get("accept"):
            # A draft is unchecked, so accepting it means stopping after the first revision.
            return {"stop_reason": "accepted"} if state["results"] else {"accepted": True}
        update: Json = {"review_note": str(reply.get("critique") or "").strip()}
        if reply.get("queries") is not None:
            update["pending"] = queries.as_tasks(reply["queries"], state)
        if update["review_note"] or update.get("pending"):
            update["stop_reason"] = None
        return update

    def finish(self, state: State, config: RunnableConfig) -> Json:
        run = self.record(state)
        added: Any = conversation.reply_messages(state["messages"], run)
        # A subgraph hands back whole values, and a parent that appends would get its own twice.
        if "|" in config["configurable"].get("checkpoint_ns", ""):
            added = Overwrite(added)
        return {"messages": added, "research": run.model_dump(mode="json")}

    def record(self, state: Any) -> Run:
        if self._blank:
            return build_run(self._blank, state)
        blank = Run(
            id=state["id"],
            question=state["question"],
            model=self.researcher.model.name,
            checker=self.researcher.checker.name,
            started_at=state["started_at"],
            seconds=round(_timestamp(now()) - _timestamp(state["started_at"]), 3),
        )
        return build_run(blank, state)

    async def salvage(self, state: Any) -> Any:
        """Check offline a first revision that was paid for, but that the checker did not reach."""
        if state.get("results") or len(state.get("rounds", [])) < 2:
            return state
        state, _ = await self._checked(state, open_checker("lexical", None), Meter())
        warning = "The run ended before its checker finished, so the lexical checker stood in."
        return {**state, "warnings": [*state["warnings"], warning], "checker": "lexical"}

    def wrap(self, step: Step) -> Runnable[Any, Any]:
        """Make a step a node: metered, and, when embedded, ending in a Run whatever happens."""

        @functools.wraps(step)
        async def metered(state: Any) -> Json:
            fresh = self._fresh(state) if step == self.respond else {}
            state = {**state, **fresh}
            if state["stop_reason"]:
                return {}
            budget = self._budget_for(state)
            try:
                with budget.step(state) as meter:
                    update = await step(state, meter)
                    return {**fresh, **update, **account(state, meter)}
            except Exception as error:
                if self._budget:
                    raise
                state = await self.salvage(state)
                state = {**state, "usage": (Usage(**state["usage"]) + budget.lost).model_dump()}
                if isinstance(error, LimitReached):
                    kept = {key: state[key] for key in ("rounds", "results", "usage", "warnings")}
                    return {**fresh, **kept, "pending": [], "stop_reason": error.reason}
                ending = {"stop_reason": "error", "error": describe(error)}
                raise RunError(
                    describe(error), self.record(state).model_copy(update=ending)
                ) from error

        return aio.node(metered)

    def _fresh(self, state: State) -> Json:
        """The state of a new question, which a thread's earlier one must not leak into."""
        question, earlier = conversation.read_question(state.get("messages", []))
        if not question:
            raise SetupError("There is no question. End `messages` with a message from the user.")
        for warning in self.researcher.sources.warnings:
            emit("warning", message=warning)
        return {
            **{key: [] for key in ("trace", "rounds", "results", "searches", "pending")},
            "id": new_id(),
            "started_at": now(),
            "question": question,
            "conversation": earlier,
            "passages": [passage.model_dump() for passage in self.researcher.earlier_passages],
            "found": None,
            "evidence_chars": roles.evidence_budget(self.researcher.model),
            "review_note": "",
            "accepted": False,
            "stop_reason": None,
            "usage": Usage().model_dump(),
            "warnings": list(self.researcher.sources.warnings),
        }

    def _budget_for(self, state: Any) -> Budget:
        started = _timestamp(state["started_at"])
        return self._budget or Budget(self.researcher.limits, clock_start=started)

    async def _checked(self, state: State, checker: Checker, meter: Meter) -> tuple[Any, Result]:
        *earlier, last = state["rounds"]
        result = await check_revision(self.researcher, state, checker, meter)
        rounds = [*earlier, {**last, "status": result.status}]
        return {
            **state,
            "rounds": rounds,
            "results": [*state["results"], result.model_dump()],
        }, result

    def _next_round(self, state: State, tasks: list[Json]) -> Json:
        return {
            "trace": state["trace"],
            "rounds": state["rounds"],
            "results": state["results"],
            "pending": tasks,
            "stop_reason": stop_reason(self.researcher, state, tasks),
        }


def _with_reply(state: State, reply: AnswerQuestion, shown: list[str]) -> Any:
    call = {
        "id": f"call_{len(state['rounds'])}",
        "name": type(reply).__name__,
        "args": reply.model_dump(),
    }
    record = Round(
        answer=reply.answer,
        short_answer=reply.short_answer or None,
        reflection=reply.reflection,
        queries=reply.search_queries,
        searched=[search["query"] for search in _this_round(state) if "page" not in search],
        passages=shown,
    )
    return {
        **state,
        "trace": [*state["trace"], {"role": "assistant", "content": "", "tool_calls": [call]}],
        "rounds": [*state["rounds"], record.model_dump()],
    }


def _this_round(state: State) -> list[Json]:
    return [search for search in state["searches"] if search["round"] == len(state["rounds"])]


def _announce(event: str, state: State) -> None:
    last = state["rounds"][-1]
    emit(event, round=len(state["rounds"]) - 1, **last["reflection"], queries=last["queries"])


def _timestamp(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
