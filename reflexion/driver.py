"""Take either graph to its end, saving as it goes, and turn whatever happens into a record."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from reflexion.errors import LimitReached, ReflexionError, RunError, ServiceError
from reflexion.events import Listener, emit, ignore
from reflexion.limits import Limits, Meter, Pace, Price
from reflexion.run import Record, Usage
from reflexion.store import Store

R = TypeVar("R", bound=Record)
State = Mapping[str, Any]


@dataclass
class Budget:
    """The limits of one run, and what it spent on steps that failed and so left no state."""

    limits: Limits = field(default_factory=Limits)
    pace: Pace = field(default_factory=Pace)
    clock_start: float = field(default_factory=time.time)
    lost: Usage = field(default_factory=Usage)
    # What a cost cap counts earlier work at, when a resume is the first to state a price.
    price: Price | None = None
    search_cost: float = 0.0

    @contextmanager
    def step(self, state: State) -> Iterator[Meter]:
        """The meter for one node, which ends by returning `account(state, meter)` with its work."""
        spent = Usage(**state.get("usage", {})) + self.lost
        if spent.cost_usd is None and self.price:
            tokens = self.price.of(spent.input_tokens, spent.output_tokens)
            spent.cost_usd = tokens + spent.searches * self.search_cost
        meter = Meter(self.limits, spent, self.clock_start, self.pace)
        try:
            yield meter
        except BaseException:
            self.lost += meter.used
            raise


def account(state: State, meter: Meter) -> dict[str, Any]:
    """The `usage` and `warnings` of `state` after a step. New warnings are also announced."""
    known = state.get("warnings", [])
    new = [warning for warning in meter.warnings if warning not in known]
    for warning in new:
        emit("warning", message=warning)
    usage = Usage(**state.get("usage", {})) + meter.used
    return {"usage": usage.model_dump(), "warnings": [*known, *new]}


def describe(error: BaseException) -> str:
    if isinstance(error, ReflexionError):
        return str(error)
    return f"Unexpected {type(error).__name__}: {' '.join(str(error).split())[:300]}"


@dataclass
class Job(Generic[R]):
    """One run of an uncompiled graph.

    `record` builds the record from any state, an empty one included, and `salvage` may improve the
    state of a run that was cut short. `latest` is the newest record: pass the saved one to resume,
    and read it after an interruption.
    """

    kind: str
    graph: Any
    start: dict[str, Any]
    record: Callable[[State], R]
    budget: Budget
    options: dict[str, Any] = field(default_factory=dict)
    on_event: Listener = ignore
    on_pause: Callable[[Any], Awaitable[Any]] | None = None
    on_record: Callable[[R], None] | None = None
    salvage: Callable[[State], Awaitable[State]] | None = None
    latest: R | None = None

    async def run(self, store: Store | None = None) -> R:
        """The final record. A limit ends the run quietly; a fault raises RunError."""
        from langgraph.checkpoint.memory import InMemorySaver

        earlier = self.latest
        run_id = self.record({}).id
        saver = store.checkpointer if store else InMemorySaver() if self.on_pause else False
        app = self.graph.compile(checkpointer=saver)
        config = {"configurable": {"thread_id": run_id}, "recursion_limit": 10_000}
        state: State = {}
        self.budget.clock_start = time.time()

        async def note(**ending: Any) -> R:
            record = self.record(state)
            seconds = time.time() - self.budget.clock_start + (earlier.seconds if earlier else 0)
            totals = {"usage": record.usage + self.budget.lost, "seconds": round(seconds, 3)}
            self.latest = record = record.model_copy(update=totals | ending)
            if self.on_record:
                self.on_record(record)
            if store:
                await store.save(
                    self.kind, self.options | {"lost": self.budget.lost.model_dump()}, record
                )
            return record

        async def cut_short(**ending: Any) -> None:
            nonlocal state
            # The user's result matters more than a store that has just failed.
            with suppress(Exception):
                if saver:
                    state = (await app.aget_state(config)).values or state
            if self.salvage:
                state = await self.salvage(state)
            with suppress(ServiceError):
                await note(**ending)

        async with AsyncExitStack() as stack:
            feed: Any = self.start
            if store:
                await stack.enter_async_context(store.claim(run_id))
                if earlier and (saved := await store.find(run_id)):
                    self.budget.lost = Usage(**saved.options.get("lost", {}))
                    if (snapshot := await app.aget_state(config)).created_at:
                        feed, state = None, snapshot.values
            try:
                await note()
                while True:
                    pause = None
                    async for mode, data in _stream(app, feed, config, saved=bool(saver)):
                        if mode == "custom":
                            self.on_event(data)
                        elif "__interrupt__" in data:
                            pause = data["__interrupt__"][0]
                        else:
                            state = data
                            await note()
                    if pause is None or self.on_pause is None:
                        break
                    feed = await self._answer(pause.value)
            except LimitReached as limit:
                self.on_event({"event": "warning", "message": str(limit)})
                await cut_short(stop_reason=limit.reason)
            except (asyncio.CancelledError, KeyboardInterrupt):
                await cut_short(stop_reason="interrupted")
                raise
            except Exception as error:
                await cut_short(stop_reason="error", error=describe(error))
                raise RunError(describe(error), self.latest) from error
            else:
                await note()
                if store:
                    await store.compact(run_id)
        assert self.latest is not None
        return self.latest

    async def _answer(self, question: Any) -> Any:
        from langgraph.types import Command

        assert self.on_pause is not None
        paused_at = time.time()
        reply = await self.on_pause(question)
        # The time that a person takes to think does not count against the deadline.
        self.budget.clock_start += time.time() - paused_at
        # LangGraph reads an empty value as no reply at all.
        return Command(resume=reply or True)


def _stream(app: Any, feed: Any, config: dict[str, Any], *, saved: bool) -> Any:
    keys = [name for name in app.builder.channels if name != "messages"]
    options = {"durability": "sync"} if saved else {}
    return app.astream(feed, config, stream_mode=["custom", "values"], output_keys=keys, **options)
