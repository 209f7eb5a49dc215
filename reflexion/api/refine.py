"""Do any task, and rewrite the work until its critics pass it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, Unpack

from reflexion.aio import in_thread, run_sync
from reflexion.api.running import checked_keywords, execute, limits_of, prompts_of, storable_options
from reflexion.driver import Budget, Job, State
from reflexion.errors import SetupError
from reflexion.events import Listener, ignore
from reflexion.models import open_model
from reflexion.models.replies import storable
from reflexion.models.usage import parse_price
from reflexion.refinement import Refinement
from reflexion.reflection.critics import Critic, choose_critics
from reflexion.reflection.loop import (
    MAX_ITERATIONS,
    Loop,
    check_rounds,
    outcome_of,
    pictures_folder,
)
from reflexion.reflection.rubric import Rubric
from reflexion.run import new_id, now
from reflexion.settings import Settings, load_settings

_FILES = ("database", "tests", "data", "rubric")


class Options(TypedDict, total=False):
    """The flags of `reflexion refine`, as keywords. Anything not passed comes from the settings."""

    critic: Any
    database: str | Path | None
    tests: str | Path | None
    data: str | Path | None
    rubric: Rubric | None
    model: Any
    critic_model: Any
    max_iterations: int | None
    no_sandbox: bool
    prompts: str | Path | None
    max_cost: float | None
    price: str | tuple[float, float] | None
    max_tokens: int | None
    deadline: float | None


def refine(
    task: str, *, save: bool = False, on_event: Listener | None = None, **options: Unpack[Options]
) -> Refinement:
    """Do `task`, and rewrite until every critic passes it. Failing that, return the best round.

    `critic` is a name, a function from a draft to feedback or None, a `create_critic(...)`, or a
    list of them. A limit ends the run with its best answer; a fault raises RunError with it.
    """
    settings = load_settings()
    job = refine_job(task, checked_keywords(options, Options), settings, on_event or ignore)
    return run_sync(execute(job, settings, save=save))


async def arefine(
    task: str, *, save: bool = False, on_event: Listener | None = None, **options: Unpack[Options]
) -> Refinement:
    """`refine`, for async callers."""
    settings = load_settings()
    given = checked_keywords(options, Options)
    job = await in_thread(refine_job, task, given, settings, on_event or ignore)
    return await execute(job, settings, save=save)


def refine_job(
    task: str,
    options: Mapping[str, Any],
    settings: Settings,
    on_event: Listener = ignore,
    earlier: Refinement | None = None,
) -> Job[Refinement]:
    """A job for a new task, or, given the `earlier` record, to resume one."""
    if not isinstance(task, str) or not (task := storable(task).strip("\n").rstrip()):
        raise SetupError('The task is empty. Give one, as in: reflexion refine "Write a haiku"')
    # What is quick to refuse is checked before a model is fetched.
    get = options.get
    limits = limits_of(options)
    rounds = MAX_ITERATIONS if get("max_iterations") is None else options["max_iterations"]
    check_rounds(rounds, "--max-iterations")
    prompts = prompts_of(options)
    files = {key: get(key) for key in _FILES}
    critics = choose_critics(get("critic"), no_sandbox=bool(get("no_sandbox")), **files)
    model = open_model(
        get("model"), settings, price=get("price"), max_cost=limits.max_cost, on_event=on_event
    )
    critics = [_with_model(critic, options, settings, on_event) for critic in critics]
    blank = Refinement(
        id=earlier.id if earlier else new_id(),
        started_at=earlier.started_at if earlier else now(),
        task=task,
        model=model.name,
        critics=[critic.name for critic in critics],
    )

    def record(state: State) -> Refinement:
        return Refinement.model_validate(blank.model_dump() | outcome_of(state))

    budget = Budget(limits, price=model.endpoint.tariff.stated)
    pictures = pictures_folder(settings, blank.id)
    # What came from the settings is pinned, so that a resume is not changed by new ones.
    pinned = {"model": get("model") or model.name, "prompt_texts": prompts.overrides}
    paths = [key for key in (*_FILES, "prompts") if not isinstance(get(key), list | tuple)]
    return Job(
        kind="refine",
        graph=Loop(model, critics, prompts, budget, pictures, rounds).graph(),
        start={"task": task},
        record=record,
        budget=budget,
        options=storable_options({**options, **pinned}, paths),
        on_event=on_event,
        latest=earlier,
    )


def _with_model(
    critic: Critic, options: Mapping[str, Any], settings: Settings, on_event: Listener
) -> Critic:
    """A copy of `critic` with its own model, or else the critics' model, if there is one."""
    wanted = critic.model or options.get("critic_model")
    if not critic.uses_model or wanted is None:
        return critic
    model = copy(open_model(wanted, settings, on_event=on_event))
    # `--price` is the generator's. It stands in for a critic's only where that is unknown.
    if (tariff := model.endpoint.tariff).price() is None:
        tariff = replace(tariff, stated=parse_price(options.get("price")))
        model.endpoint = replace(model.endpoint, tariff=tariff)
    critic = copy(critic)
    critic.model = open_model(model, settings, max_cost=options.get("max_cost"))
    return critic
