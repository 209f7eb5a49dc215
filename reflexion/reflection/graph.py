"""Join any agent and any critic, two graphs over `messages`, into a loop."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.channels import BinaryOperatorAggregate, EphemeralValue
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.pregel import Pregel
from langgraph.types import Overwrite

from reflexion.aio import node
from reflexion.errors import SetupError
from reflexion.events import emit
from reflexion.reflection.critics import choose_critics
from reflexion.reflection.critics.function import as_critique, as_messages, takes_state
from reflexion.reflection.loop import MAX_ITERATIONS, check_rounds
from reflexion.reflection.panel import LOOP, Panel, Values, loop_of

_STEPS_LEFT = "reflection_steps_left"
_STEPS_A_ROUND = 2
_BRIEFING_ID = "reflection-briefing"


def create_reflection_graph(
    graph: Any,
    reflection: Any,
    state_schema: type[Any] | None = None,
    config_schema: type[Any] | None = None,
    *,
    max_iterations: int = MAX_ITERATIONS,
) -> StateGraph[Any, Any, Any, Any]:
    """A graph, yet to be compiled, in which `graph` works until `reflection` is content.

    A user message from `reflection` sends the work back, at most `max_iterations` times. It is a
    graph, or else a critic's name, a `create_critic(...)`, a function, or a list of those.
    """
    check_rounds(max_iterations, "max_iterations")
    builder = graph if isinstance(graph, StateGraph) else getattr(graph, "builder", None)
    schema = state_schema or (builder.state_schema if builder else MessagesState)
    context = config_schema or (builder.context_schema if builder else None)
    joined: StateGraph[Any, Any, Any, Any] = StateGraph(schema, context_schema=context)
    if "messages" not in joined.channels:
        raise SetupError('The state has no "messages" key. Pass a state_schema that has one.')

    agent, briefing = _compiled(graph, schema), ""
    critic: Runnable[Any, Any]
    if isinstance(reflection, StateGraph | Runnable):
        critic = _compiled(reflection, schema)
    elif callable(reflection) and takes_state(reflection):
        critic = _compiled(_with_feedback_as_message(reflection), schema)
    else:
        panel = Panel(choose_critics(reflection))
        critic, briefing = node(panel.review), panel.briefing()

    steps = _Steps(dict(joined.channels), max_iterations, briefing)
    # The count lives for one step at a time, so a new input on a saved thread starts it afresh.
    private = {LOOP: Annotated[Any, EphemeralValue], _STEPS_LEFT: RemainingSteps}
    keys = dict.fromkeys(joined.channels, Any) | private
    step_input: Any = TypedDict("step_input", keys)  # type: ignore[misc]
    generate = _step(agent, steps.for_agent, functools.partial(steps.after_agent, agent))
    reflect = _step(critic, steps.for_critic, functools.partial(steps.after_critic, critic))
    joined.add_node("graph", generate, input_schema=step_input)
    joined.add_node("reflection", reflect, input_schema=step_input)
    joined.add_edge(START, "graph")
    joined.add_edge("graph", "reflection")
    joined.add_conditional_edges("reflection", _next_step, ["graph", END])
    return joined


@dataclass
class _Steps:
    """What goes into each of the two parts, and what becomes of what comes out."""

    channels: Mapping[str, Any]
    max_iterations: int
    briefing: str

    def for_agent(self, state: Values) -> Values:
        values = {key: value for key, value in state.items() if key in self.channels}
        if self.briefing:
            values["messages"] = [SystemMessage(self.briefing, id=_BRIEFING_ID), *state["messages"]]
        return values

    def after_agent(self, agent: Any, state: Values, result: Values) -> Values:
        if self.briefing:
            kept = [m for m in result["messages"] if getattr(m, "id", None) != _BRIEFING_ID]
            result = result | {"messages": kept}
        return self._changes(agent, state, result) | {LOOP: loop_of(state)}

    def for_critic(self, state: Values) -> Values:
        return {key: value for key, value in state.items() if key != _STEPS_LEFT}

    def after_critic(self, critic: Any, state: Values, result: Values) -> Values:
        loop, messages = loop_of(state), result.get("messages") or []
        before, after = as_messages(state["messages"][-1:]), as_messages(messages[-1:])
        if not after or after[0].type != "human" or after == before:
            return self._changes(critic, state, result)
        if loop["round"] < self.max_iterations and state[_STEPS_LEFT] > _STEPS_A_ROUND:
            again = loop | {"round": loop["round"] + 1}
            return self._changes(critic, state, result) | {LOOP: again}
        # Callers take the last message for the answer, so a critique that nobody acts on stays out.
        emit("warning", message=f"The last draft did not pass: {after[0].text}")
        while messages and as_messages(messages[-1:])[0].type == "human":
            messages = messages[:-1]
        return self._changes(critic, state, result | {"messages": messages or state["messages"]})

    def _changes(self, part: Any, state: Values, result: Values) -> Values:
        """A graph hands back whole values, which a reducer would add to themselves."""
        changes = {}
        for key, value in result.items():
            old = state.get(key)
            if key not in self.channels or (key in state and value is old):
                continue
            if _reduces(self.channels[key]):
                if isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
                    value = value[len(old) :]
                elif not isinstance(part, Pregel) or key in _accumulated_by(part):
                    value = Overwrite(value)
            changes[key] = value
        return changes


def _reduces(channel: Any) -> bool:
    return isinstance(channel, BinaryOperatorAggregate)


def _accumulated_by(part: Any) -> Collection[str]:
    """The keys whose value, as `part` returns it, includes the value that it was given."""
    builder = getattr(part, "builder", None)
    taken = builder.schemas[builder.input_schema] if builder else ()
    return [key for key in taken if _reduces(part.channels.get(key))]


def _step(
    part: Runnable[Any, Any],
    given: Callable[[Values], Values],
    update: Callable[[Values, Values], Values],
) -> Runnable[Any, Any]:
    def call(state: Any, config: RunnableConfig) -> Values:
        return update(state, part.invoke(given(state), config) or {})

    async def acall(state: Any, config: RunnableConfig) -> Values:
        return update(state, await part.ainvoke(given(state), config) or {})

    return RunnableLambda(call, afunc=acall)


def _compiled(part: Any, schema: type[Any]) -> Runnable[Any, Any]:
    if isinstance(part, Pregel):
        return part
    if isinstance(part, StateGraph):
        return part.compile()
    if not isinstance(part, Runnable) and not callable(part):
        raise SetupError(f"graph is a {type(part).__name__}. Pass a LangGraph graph or a function.")
    return StateGraph(schema).add_node("step", part).add_edge(START, "step").compile()


def _with_feedback_as_message(function: Callable[..., Any]) -> Callable[..., Any]:
    def as_update(said: Any) -> Any:
        if not isinstance(said, str | bool):
            return said
        critique = as_critique(said, getattr(function, "__name__", "critic"))
        return None if critique.passed else {"messages": [HumanMessage(critique.feedback)]}

    def call(*arguments: Any, **keywords: Any) -> Any:
        return as_update(function(*arguments, **keywords))

    async def acall(*arguments: Any, **keywords: Any) -> Any:
        return as_update(await function(*arguments, **keywords))

    return functools.wraps(function)(acall if inspect.iscoroutinefunction(function) else call)


def _next_step(state: Any) -> str:
    return "graph" if state.get(LOOP) else END
