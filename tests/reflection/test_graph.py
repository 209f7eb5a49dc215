import asyncio
import operator
from dataclasses import dataclass
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import create_react_agent
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from reflexion.errors import SetupError
from reflexion.reflection.critics import create_critic
from reflexion.reflection.graph import create_reflection_graph
from reflexion.testing import ScriptedModel
from tests.reflection.helpers import sql, verdicts

ASK = {"messages": [{"role": "user", "content": "Write"}]}
THREAD = {"configurable": {"thread_id": "1"}}


def one_node(function, schema=MessagesState):
    return StateGraph(schema).add_node("only", function).add_edge(START, "only").compile()


def write_draft(state):
    return {"messages": [AIMessage(f"draft {len(state['messages']) // 2}")]}


def never_content(state):
    return {"messages": [{"role": "user", "content": "again"}]}


def wants_second(state, config):
    return None if state["messages"][-1].text == "draft 1" else never_content(state)


async def async_function(draft):
    return "again" if draft == "draft 0" else None


def texts(state):
    return [message.text for message in state["messages"]]


@pytest.mark.parametrize("use_async", [False, True])
@pytest.mark.parametrize(
    "critic",
    [
        one_node(wants_second),
        one_node(wants_second).builder,
        wants_second,
        lambda state: "again" if len(state["messages"]) == 2 else None,
        lambda draft: "again" if draft == "draft 0" else None,
        async_function,
        [lambda draft, task: task == "Write", async_function],
    ],
)
def test_a_user_message_sends_the_work_back_and_none_ends_it(critic, use_async):
    app = create_reflection_graph(one_node(write_draft), critic).compile()
    state = asyncio.run(app.ainvoke(ASK)) if use_async else app.invoke(ASK)
    assert texts(state) == ["Write", "draft 0", "again", "draft 1"]
    assert set(state) == {"messages"}


@pytest.mark.parametrize(("keywords", "last"), [({}, 4), ({"max_iterations": 0}, 0)])
def test_the_cap_ends_on_a_draft_and_says_so(keywords, last):
    app = create_reflection_graph(write_draft, one_node(never_content), **keywords).compile()
    *events, (_, state) = app.stream(ASK, stream_mode=["custom", "values"])
    assert texts(app.invoke(ASK))[-1] == f"draft {last}"
    warnings = [data for mode, data in [*events, (_, state)] if mode == "custom"]
    assert warnings == [{"event": "warning", "message": "The last draft did not pass: again"}]


@pytest.mark.parametrize("limit", [3, 4, 5, 6, 7])
def test_it_stops_before_the_recursion_limit(limit):
    app = create_reflection_graph(write_draft, never_content, max_iterations=99).compile()
    assert texts(app.invoke(ASK, {"recursion_limit": limit}))[-1].startswith("draft")


def test_each_turn_of_a_thread_has_its_own_count():
    graph = create_reflection_graph(write_draft, never_content, max_iterations=1)
    app = graph.compile(checkpointer=InMemorySaver())
    app.invoke(ASK, THREAD)
    assert texts(app.invoke(ASK, THREAD))[4:] == ["Write", "draft 2", "again", "draft 3"]


def test_a_critic_can_pause_for_a_person_and_the_count_survives():
    critic = one_node(lambda state: {"messages": [("user", interrupt("Well?"))]})
    graph = create_reflection_graph(one_node(write_draft), critic, max_iterations=1)
    app = graph.compile(checkpointer=InMemorySaver())
    assert app.invoke(ASK, THREAD)["__interrupt__"][0].value == "Well?"
    app.invoke(Command(resume="shorter"), THREAD)
    state = app.invoke(Command(resume="still no"), THREAD)
    assert texts(state) == ["Write", "draft 0", "shorter", "draft 1"]
    assert [name for name, _ in app.get_subgraphs()] == ["graph", "reflection"]


def test_custom_state_is_kept_and_not_added_to_itself():
    class State(TypedDict):
        messages: Annotated[list, operator.add]
        log: Annotated[list, operator.add]
        calls: Annotated[int, operator.add]
        topic: str

    def agent(state):
        return write_draft(state) | {"log": [state["topic"]], "calls": 1}

    app = create_reflection_graph(one_node(agent, State), one_node(wants_second, State)).compile()
    state = app.invoke(ASK | {"log": ["start"], "topic": "bees"})
    assert (state["log"], state["calls"]) == (["start", "bees", "bees"], 2)
    assert len(state["messages"]) == 4


def test_pydantic_state_and_a_config_schema():
    class State(BaseModel):
        messages: Annotated[list, add_messages]
        mark: str = "!"

    @dataclass
    class Context:
        word: str

    def agent(state, runtime: Runtime[Context]):
        return {"messages": [AIMessage(runtime.context.word + state.mark)]}

    graph = create_reflection_graph(agent, lambda draft: None, State, Context)
    assert texts(graph.compile().invoke(ASK, context=Context("hi"))) == ["Write", "hi!"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_prebuilt_agent_with_a_judge():
    model = ScriptedModel(["Rough.", "Polished."])
    judge = ScriptedModel([verdicts(False), verdicts(True)])
    critic = create_critic("judge", rubric=["Is it polished?"], model=judge)
    app = create_reflection_graph(create_react_agent(model, []), critic).compile()
    assert texts(app.invoke(ASK))[-1] == "Polished."
    assert "Not met: Is it polished?" in model.prompts[1]
    assert "Task:\nWrite\n" in judge.prompts[1]


def test_the_sql_critic_shows_an_agent_the_schema_and_adds_the_rows(shop):
    model = ScriptedModel(
        [sql("SELECT nme FROM customer"), sql("SELECT min(name) n FROM customer")]
    )
    approving = ScriptedModel([{"reason": "Yes.", "correct": True}])
    critic = create_critic("sql", database=shop, model=approving)
    agent = one_node(lambda state: {"messages": [model.invoke(state["messages"])]})
    state = create_reflection_graph(agent, critic).compile().invoke(ASK)
    assert all(prompt.count("customer(id INTEGER") == 1 for prompt in model.prompts)
    assert [message.type for message in state["messages"]] == ["human", "ai", "human", "ai"]
    assert texts(state)[-1].endswith("| Ada |")


def test_wrong_arguments_are_named():
    class NoMessages(TypedDict):
        text: str

    with pytest.raises(SetupError, match='no "messages" key'):
        create_reflection_graph(write_draft, never_content, state_schema=NoMessages)
    with pytest.raises(SetupError, match="graph is a str"):
        create_reflection_graph("agent", never_content)
    with pytest.raises(SetupError, match="Choose from: judge"):
        create_reflection_graph(write_draft, "lint")
