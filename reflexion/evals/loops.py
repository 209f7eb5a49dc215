"""The loops under test, each opened once. They are given a task's text, and never a case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reflexion.api.refine import refine_job
from reflexion.api.research import job_for, open_researcher
from reflexion.driver import Job
from reflexion.evals.code import PromptSandbox
from reflexion.evals.plan import FILES, Plan, Variant
from reflexion.events import Listener
from reflexion.limits import Limits
from reflexion.models import Model, open_model
from reflexion.reflection.critics import Critic
from reflexion.reflection.critics.run import RunCritic
from reflexion.reflection.loop import check_rounds
from reflexion.research.state import Researcher
from reflexion.settings import Settings


@dataclass
class Loop:
    model: Model
    job: Callable[[str], Job[Any]]
    checker: str = ""


def open_loops(
    plan: Plan,
    options: Mapping[str, Any],
    critics: Sequence[Critic],
    settings: Settings,
    folder: Path,
    on_event: Listener,
) -> dict[Variant, Loop]:
    own = {name: value for name, value in options.items() if not name.startswith("versus_")}
    setups: dict[Variant, dict[str, Any]] = {"loop": own}
    if plan.is_versus:
        changed = {name.removeprefix("versus_"): options[name] for name in options.keys() - own}
        setups["versus"] = own | changed
    if plan.kind == "refine":
        return {
            variant: _refining(setup, critics, settings, folder, on_event)
            for variant, setup in setups.items()
        }
    researchers = {name: open_researcher(one, settings, on_event) for name, one in setups.items()}
    if not plan.is_versus:
        researchers["one-search"] = replace(
            researchers["loop"], question_only=True, max_iterations=1
        )
    return {variant: _researching(one) for variant, one in researchers.items()}


def _researching(researcher: Researcher) -> Loop:
    return Loop(
        researcher.model, lambda task: job_for(researcher, task, {}), researcher.checker.name
    )


def _refining(
    options: Mapping[str, Any],
    critics: Sequence[Critic],
    settings: Settings,
    folder: Path,
    on_event: Listener,
) -> Loop:
    # What is quick to refuse is checked before a model is fetched.
    get = options.get
    check_rounds(get("max_iterations", 0), "--max-iterations")
    limits = Limits(get("max_cost"), get("max_tokens"), get("deadline"))
    model = open_model(
        get("model"), settings, price=get("price"), max_cost=limits.max_cost, on_event=on_event
    )
    shared = {name: value for name, value in options.items() if name not in FILES}
    # A chart's pictures belong with the results.
    at_folder = settings.model_copy(update={"reflexion_home": folder})

    def job(task: str) -> Job[Any]:
        for_task = [_with_prompt(critic, task) for critic in critics]
        return refine_job(task, shared | {"model": model, "critic": for_task}, at_folder)

    if get("critic_model") is not None:
        shared["critic_model"] = _critic_model(options, settings, on_event)
    return Loop(model, job)


def _critic_model(options: Mapping[str, Any], settings: Settings, on_event: Listener) -> Model:
    """As in `refine`, --price stands in for the critics' price only where that is unknown."""
    model = open_model(options["critic_model"], settings, on_event=on_event)
    if model.endpoint.tariff.price() is not None:
        return model
    price, max_cost = options.get("price"), options.get("max_cost")
    return open_model(options["critic_model"], settings, price=price, max_cost=max_cost)


def _with_prompt(critic: Critic, task: str) -> Critic:
    if not isinstance(critic, RunCritic):
        return critic
    return replace(critic, sandbox=PromptSandbox(**vars(critic.sandbox), prompt=task))
