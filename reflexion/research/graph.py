"""The research loop.

respond -> search (each query) -> execute_tools -> revisor -> check -> finish
              ^                                                 |
              +------------------- event_loop ------------------+
"""

from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from reflexion.research.nodes import Nodes
from reflexion.research.state import Input, Output, State


def build_graph(nodes: Nodes) -> StateGraph[State, None, Input, Output]:
    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    graph.add_node("respond", nodes.wrap(nodes.respond))
    graph.add_node("search", nodes.searches.as_node())
    graph.add_node("execute_tools", nodes.wrap(nodes.execute_tools))
    graph.add_node("revisor", nodes.wrap(nodes.revisor))
    graph.add_node("check", nodes.wrap(nodes.check))
    graph.add_node("finish", nodes.finish)

    graph.add_edge(START, "respond")
    graph.add_edge("search", "execute_tools")
    graph.add_conditional_edges("execute_tools", more_searches, ["search", "revisor"])
    graph.add_edge("revisor", "check")
    graph.add_edge("finish", END)

    critiques = ["respond", "check"]
    if nodes.researcher.review:
        graph.add_node("review", nodes.review)
        for critique in critiques:
            graph.add_edge(critique, "review")
        critiques = ["review"]
    for critique in critiques:
        graph.add_conditional_edges(critique, event_loop, ["search", "execute_tools", "finish"])
    return graph


def event_loop(state: State) -> Any:
    """End the run or start a round, as `stopping.stop_reason` has ruled."""
    if state["stop_reason"]:
        return "finish"
    return _fan_out(state) or "execute_tools"


def more_searches(state: State) -> Any:
    return _fan_out(state) or "revisor"


def _fan_out(state: State) -> list[Send]:
    """One Send a task, so that they run side by side and a resume repeats none that finished."""
    shared = {
        "round": len(state["rounds"]),
        "tasks": state["pending"],
        "usage": state["usage"],
        "started_at": state["started_at"],
    }
    return [Send("search", {**shared, "task": task}) for task in state["pending"]]
