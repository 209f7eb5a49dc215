"""Run a round's searches side by side, and join what they found."""

import json
from collections.abc import Callable
from typing import Any

from langchain_core.runnables import Runnable

from reflexion import aio
from reflexion.driver import Budget, describe
from reflexion.errors import LimitReached, ServiceError
from reflexion.events import emit
from reflexion.limits import Meter
from reflexion.research.state import Json, Researcher, State
from reflexion.run import Passage, Usage, new_id


class Searches:
    """A search never raises, because LangGraph would cancel its siblings, which are paid for.

    It leaves a ticket in the state and its error in memory, and `join` decides. A ticket with no
    error behind it comes from before a resume, so that task alone is run again.
    """

    def __init__(self, researcher: Researcher, budget_for: Callable[[Any], Budget]) -> None:
        self._sources = researcher.sources
        self._budget_for = budget_for
        self._errors: dict[str, Exception] = {}

    def as_node(self) -> Runnable[Any, Any]:
        return aio.node(self.search)

    async def search(self, order: Json) -> Json:
        task = order["task"]
        if task == order["tasks"][0]:
            emit("step", round=order["round"], name="search")
        with self._budget_for(order).step(order) as meter:
            try:
                # Each task checks the cost of all, since none can see what the others spend.
                meter.afford(sum(map(self._cost, order["tasks"])))
                async with meter.until_deadline():
                    passages = await self._run(task, order["round"], meter)
                outcome: Json = {"passages": [passage.model_dump() for passage in passages]}
            except Exception as error:
                outcome = {"ticket": new_id()}
                self._errors[outcome["ticket"]] = error
        spent = {"usage": meter.used.model_dump(), "warnings": meter.warnings}
        return {"found": {_key(task): outcome | spent}}

    def join(self, state: State, meter: Meter) -> Json:
        """The state's update. Its `pending` holds the tasks to run again."""
        outcomes = [(task, state["found"][_key(task)]) for task in state["pending"]]
        tickets = [(task, outcome["ticket"]) for task, outcome in outcomes if "ticket" in outcome]
        again = [task for task, ticket in tickets if ticket not in self._errors]
        failed = [(task, self._errors.pop(t)) for task, t in tickets if t in self._errors]
        _raise_if_sunk(failed, state)

        passages = {passage["id"]: passage for passage in state["passages"]}
        searches = list(state["searches"])
        for task, outcome in outcomes:
            meter.add(Usage(**outcome["usage"]))
            for warning in outcome["warnings"]:
                meter.warn(warning)
            if "passages" in outcome:
                for passage in outcome["passages"]:
                    passages.setdefault(passage["id"], passage)
                ids = [passage["id"] for passage in outcome["passages"]]
                page = {"page": task["page"]["source"]} if "page" in task else {}
                searches.append({**task, **page, "round": len(state["rounds"]), "passages": ids})
        for task, error in failed:
            meter.warn(f'The search for "{task["query"]}" failed: {describe(error)}')
        return {
            "passages": list(passages.values()),
            "searches": searches,
            "pending": again,
            "found": None,
        }

    def _cost(self, task: Json) -> float:
        return self._sources.read_cost if "page" in task else self._sources.search_cost

    async def _run(self, task: Json, number: int, meter: Meter) -> list[Passage]:
        if "page" in task:
            passages = await self._sources.read_page(Passage(**task["page"]), task["query"], meter)
            emit("page", round=number, source=task["page"]["source"], passages=len(passages))
        else:
            passages = await self._sources.search(task["query"], meter)
            found = [
                passage.model_dump(include={"title", "source", "page"}) for passage in passages
            ]
            emit("search", round=number, query=task["query"], sources=found)
        return passages


def _key(task: Json) -> str:
    return json.dumps([task["query"], task.get("page", {}).get("source")])


def _raise_if_sunk(failed: list[tuple[Json, Exception]], state: State) -> None:
    for _, error in failed:
        if isinstance(error, LimitReached) or (isinstance(error, ServiceError) and error.fatal):
            raise error
    errors = [error for task, error in failed if "page" not in task]
    worked = any(search["round"] == len(state["rounds"]) for search in state["searches"]) or any(
        outcome.get("passages") for outcome in state["found"].values()
    )
    # With no evidence at all, a failed search must not end up read as "nothing was found".
    all_failed = len(errors) == sum("page" not in task for task in state["pending"])
    if errors and not worked and (all_failed or not state["passages"]):
        raise errors[0]
