"""A research agent that checks every sentence of its answer against the passage it cites.

The names in `__all__` and those in `reflexion.testing` are public. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reflexion.api.refine import arefine, refine
    from reflexion.api.research import aask, ask, research_graph
    from reflexion.api.runs import aresume, resume
    from reflexion.errors import RunError, SetupError
    from reflexion.evals import evaluate
    from reflexion.refinement import Refinement
    from reflexion.reflection.agent import ReflectionAgent
    from reflexion.reflection.critics import create_critic
    from reflexion.reflection.graph import create_reflection_graph
    from reflexion.run import Passage, Run
    from reflexion.schemas import AnswerQuestion, ReviseAnswer

__all__ = [
    "AnswerQuestion",
    "Passage",
    "Refinement",
    "ReflectionAgent",
    "ReviseAnswer",
    "Run",
    "RunError",
    "SetupError",
    "aask",
    "arefine",
    "aresume",
    "ask",
    "create_critic",
    "create_reflection_graph",
    "evaluate",
    "refine",
    "research_graph",
    "resume",
]

# Imported on first use, so that `reflexion --help` loads no LangChain.
_HOMES = {
    "api.refine": ("arefine", "refine"),
    "api.research": ("aask", "ask", "research_graph"),
    "api.runs": ("aresume", "resume"),
    "errors": ("RunError", "SetupError"),
    "evals": ("evaluate",),
    "refinement": ("Refinement",),
    "reflection.agent": ("ReflectionAgent",),
    "reflection.critics": ("create_critic",),
    "reflection.graph": ("create_reflection_graph",),
    "run": ("Passage", "Run"),
    "schemas": ("AnswerQuestion", "ReviseAnswer"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"reflexion.{module}"), name)
    raise AttributeError(f"module 'reflexion' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
