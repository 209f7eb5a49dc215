"""When the loop ends, and why."""

from reflexion.research.results import Result, best_index, results_of
from reflexion.research.state import Json, Researcher, State, iterations
from reflexion.run import StopReason

# search, execute_tools, revisor and check.
STEPS_A_ROUND = 4


def stop_reason(researcher: Researcher, state: State, tasks: list[Json]) -> StopReason | None:
    """None means another round, with these tasks."""
    results = results_of(state)
    if results and state["accepted"]:
        return "accepted"
    if results and researcher.early_stop and results[best_index(results)].settled:
        return "done"
    if iterations(state) >= researcher.max_iterations:
        return "max_iterations"
    if results and researcher.early_stop and _is_stuck(researcher, state, results, tasks):
        return "no_progress"
    if state["steps_left"] <= STEPS_A_ROUND + 1 + 2 * researcher.review:
        return "step_limit"
    return None


def _is_stuck(
    researcher: Researcher, state: State, results: list[Result], tasks: list[Json]
) -> bool:
    *earlier, last = results
    told_before = {claim.text for result in earlier for claim in result.failed}
    # The passages at hand may well answer a part that the first revision passed over.
    skipped_a_part = not earlier and 0 < last.coverage < 1
    if not tasks and not skipped_a_part and all(claim.text in told_before for claim in last.failed):
        return True
    if not earlier:
        return False
    if researcher.model.small:
        # Its rounds are slow, and one that has not helped is seldom followed by one that does.
        return not last.coverage or best_index(results) < len(earlier) or _same(last, earlier[-1])
    seen = {shown for before in state["rounds"][:-1] for shown in before["passages"]}
    return _same(last, earlier[-1]) and seen.issuperset(state["rounds"][-1]["passages"])


def _same(one: Result, other: Result) -> bool:
    return [(c.text, c.verdict) for c in one.claims] == [(c.text, c.verdict) for c in other.claims]
