"""Build the Run from the graph's state, at any point."""

from typing import Any

from reflexion.research.results import Result, as_label, best_index, results_of
from reflexion.research.state import passages_of
from reflexion.run import Round, Run, Usage


def build_run(blank: Run, state: Any) -> Run:
    not_yet_joined = [Usage(**outcome["usage"]) for outcome in (state.get("found") or {}).values()]
    fields: dict[str, Any] = {
        "checker": state.get("checker", blank.checker),
        "passages": passages_of(state),
        "rounds": [Round(**one) for one in state.get("rounds", [])],
        "stop_reason": state.get("stop_reason"),
        "usage": sum(not_yet_joined, Usage(**state.get("usage") or {})),
        "warnings": state.get("warnings", []),
    }
    if results := results_of(state):
        index = best_index(results)
        best = results[index]
        fields |= {
            "answer": _answer(best, fields["rounds"][1].searched),
            "short_answer": best.short_answer,
            "status": best.status,
            "claims": best.claims,
            "references": best.references,
            "unanswered": best.unanswered,
            "best_round": index + 1,
        }
    return blank.model_copy(update=fields)


def _answer(result: Result, searched: list[str]) -> str:
    if not result.coverage:
        opening = "The sources searched do not answer this question"
        opening += ": nothing was found." if result.status == "no_evidence" else "."
        if searched:
            opening += f" Searched: {_quoted(searched[:3])}."
        return f"{opening}\n\n{result.answer}".strip()
    if result.unanswered:
        left = f"Not answered from the sources searched: {_quoted(result.unanswered)}."
        return f"{result.answer}\n\n{left}".strip()
    return result.answer or "No sentence of the answer could be verified, so all were left out."


def _quoted(phrases: list[str]) -> str:
    return "; ".join(f"“{as_label(phrase)}”" for phrase in phrases)
