import asyncio
import json
import operator
import runpy
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.types import Command

import reflexion
from tests.services import (
    BRIDGE,
    DESIGNER,
    DRAFT,
    FALSE,
    QUESTION,
    TRUE,
    openai_error,
    prompt_of,
    reply,
    tavily_error,
)

ASKED = {"messages": [HumanMessage(QUESTION)]}
THREAD = {"configurable": {"thread_id": "1"}}


class Parent(MessagesState):
    research: dict
    remaining_steps: RemainingSteps
    # The agent has private keys of these names.
    question: str
    usage: int


def parent(state=Parent, checkpointer=None, **options):
    graph = StateGraph(state).add_node("research", reflexion.research_graph(**options))
    return graph.add_edge(START, "research").compile(checkpointer=checkpointer)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_one_plain_message_comes_out_and_the_working_state_stays_private(services, asynchronous):
    given = {**ASKED, "question": "the parent's", "usage": 7}
    state = asyncio.run(parent().ainvoke(given)) if asynchronous else parent().invoke(given)
    _, answer = state["messages"]
    assert (type(answer), answer.tool_calls) == (AIMessage, [])
    assert "1931 [1]" in answer.content
    assert BRIDGE["url"] in answer.content
    assert (state["question"], state["usage"]) == ("the parent's", 7)
    assert reflexion.Run(**state["research"]).status == "supported"


def test_a_parent_that_appends_gets_no_message_twice(services):
    class Appending(TypedDict):
        messages: Annotated[list, operator.add]

    assert len(parent(Appending).invoke(ASKED)["messages"]) == 2


def test_earlier_tool_messages_do_not_count_and_an_open_call_is_answered(services):
    def call(*ids):
        return AIMessage("", tool_calls=[{"name": "t", "args": {}, "id": one} for one in ids])

    history = [HumanMessage("Hello")]
    for number in "12345":
        history += [call(number), ToolMessage("done", tool_call_id=number)]
    history += [HumanMessage(QUESTION), call("a", "b"), ToolMessage("done", tool_call_id="a")]
    state = parent(early_stop=False).invoke({"messages": history})
    closing, answer = state["messages"][len(history) :]
    assert (closing.tool_call_id, answer.type) == ("b", "ai")
    assert len(state["research"]["rounds"]) == 5
    assert {m["role"] for body in services.model_requests for m in body["messages"]} == {
        "system",
        "user",
    }


@pytest.mark.parametrize("nested", [True, False])
def test_a_second_question_on_a_thread_starts_afresh_and_resolves_it(services, nested):
    app = (
        parent(early_stop=False, max_iterations=2)
        if nested
        else reflexion.research_graph(early_stop=False, max_iterations=2)
    )
    app.checkpointer = InMemorySaver()
    first = app.invoke(ASKED, THREAD)["research"]
    services.model = [reply(DESIGNER)]
    state = app.invoke({"messages": [HumanMessage("Who designed it?")]}, THREAD)
    second = state["research"]
    assert (len(second["rounds"]), second["usage"]["model_calls"]) == (3, 3)
    assert second["id"] != first["id"]
    assert len(state["messages"]) == 4
    assert "Who designed it? Orlen Bridge" in services.queries
    assert QUESTION in prompt_of(services.model_requests[-1])


@pytest.mark.parametrize("limit", range(3, 14))
def test_a_low_recursion_limit_ends_in_the_best_answer(services, limit):
    state = parent(early_stop=False).invoke(ASKED, {"recursion_limit": limit})
    assert state["research"]["stop_reason"] == "step_limit"
    assert limit < 7 or "1931 [1]" in state["messages"][-1].content


@pytest.mark.parametrize("subgraphs", [False, True])
def test_streamed_messages_hold_only_the_checked_answer(services, subgraphs):
    chunks = list(parent().stream(ASKED, stream_mode=["messages", "values"], subgraphs=subgraphs))
    streamed = [chunk[-1][0].content for chunk in chunks if chunk[-2] == "messages"]
    assert len(streamed) == 1
    assert "1931 [1]" in streamed[0]
    assert chunks[-1][-1]["research"]["usage"]["input_tokens"] == 200
    assert not any(body.get("stream") for body in services.model_requests)


def test_progress_arrives_as_custom_events(services):
    events = [event for _, event in parent().stream(ASKED, stream_mode="custom", subgraphs=True)]
    kinds = [event["event"] for event in events if event["event"] != "step"]
    assert kinds == ["draft", "search", "search", "revision", "check"]
    assert "1900" not in str(events)


def test_a_fault_carries_the_run_and_the_parent_can_resume(services):
    spent = openai_error(429, "You exceeded your current quota", "insufficient_quota")
    services.model = [DRAFT, reply(f"{DESIGNER} {FALSE}"), spent, reply(f"{DESIGNER} {TRUE}")]
    app = parent(checkpointer=InMemorySaver())
    with pytest.raises(reflexion.RunError) as fault:
        app.invoke(ASKED, THREAD)
    assert (fault.value.run.status, fault.value.run.stop_reason) == ("partly_supported", "error")
    assert app.invoke(None, THREAD)["research"]["usage"]["model_calls"] == 3


def test_a_search_fault_carries_the_run_too(services):
    services.search = tavily_error(401, "Unauthorized")
    with pytest.raises(reflexion.RunError, match="TAVILY_API_KEY") as fault:
        parent().invoke(ASKED)
    assert len(fault.value.run.rounds) == 1


def test_a_limit_ends_the_subgraph_with_its_best_answer(services):
    services.tokens = (1500, 500)
    run = parent(early_stop=False, max_tokens=5000).invoke(ASKED)["research"]
    assert (run["stop_reason"], run["status"]) == ("budget", "supported")


def test_review_interrupts_the_parent(services):
    app = parent(checkpointer=InMemorySaver(), review=True)
    assert app.invoke(ASKED, THREAD)["__interrupt__"][0].value["missing"] == "the date"
    app.invoke(Command(resume={"queries": ["edited query"]}), THREAD)
    state = app.invoke(Command(resume={"accept": True}), THREAD)
    assert (services.queries, state["research"]["stop_reason"]) == (["edited query"], "accepted")


def test_the_served_graph_describes_its_input_and_output(services):
    root = Path(__file__).parents[2]
    served = json.loads((root / "langgraph.json").read_text(encoding="utf-8"))["graphs"]["research"]
    file, name = served.split(":")
    graph = runpy.run_path(root / file)[name]
    assert list(graph.get_input_jsonschema()["properties"]) == ["messages"]
    assert list(graph.get_output_jsonschema()["properties"]) == ["messages", "research"]
