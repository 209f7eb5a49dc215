"""Ask a question, or build the research graph for a graph of your own."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from reflexion.aio import in_thread, run_sync
from reflexion.api.running import (
    NOT_SAVED,
    checked_keywords,
    execute,
    limits_of,
    prompts_of,
    storable_options,
)
from reflexion.api.runs import load_run, with_store
from reflexion.checking import open_checker
from reflexion.driver import Budget, Job
from reflexion.errors import RunError, SetupError
from reflexion.events import Listener, ignore
from reflexion.models import open_model
from reflexion.prompts import Prompts
from reflexion.report.export import check_output, write_report
from reflexion.research.conversation import clean_question
from reflexion.research.graph import build_graph
from reflexion.research.nodes import Nodes
from reflexion.research.state import Researcher
from reflexion.run import Run, new_id, now
from reflexion.search import Sources, open_sources
from reflexion.search.opening import check_paths
from reflexion.settings import Settings, load_settings

if TYPE_CHECKING:
    from langgraph.graph.state import CompiledStateGraph

Reviewer = Callable[[dict[str, Any]], Any]

MAX_ITERATIONS = 4
WORDS = 250
SMALL_MODEL_WORDS = 40
_MOST = {"max_iterations": 100, "words": 10_000}
_SOURCE_OPTIONS = ("docs", "search", "allow_domain", "block_domain")
_ROLES = ("responder", "revisor")


class Options(TypedDict, total=False):
    """The flags of `reflexion ask`, as keywords. Anything not passed comes from the settings."""

    model: Any
    search: Any
    docs: str | Path | Sequence[str | Path] | None
    max_iterations: int | None
    early_stop: bool
    checker: str | None
    strict: bool
    persona: str | Mapping[str, str] | None
    words: int | None
    allow_domain: str | Sequence[str] | None
    block_domain: str | Sequence[str] | None
    prompts: str | Path | None
    max_cost: float | None
    price: str | tuple[float, float] | None
    max_tokens: int | None
    deadline: float | None


def ask(
    question: str,
    *,
    follow_up: Run | str | None = None,
    review: Reviewer | None = None,
    output: str | Path | None = None,
    save: bool = False,
    on_event: Listener | None = None,
    **options: Unpack[Options],
) -> Run:
    """Research `question`, and return the checked answer with its evidence.

    `follow_up` is an earlier run, or its id, whose evidence is kept at hand. `review` is called
    after each critique, and may return `queries`, `critique` or `accept`. `save` keeps the run for
    `resume`. A limit ends the run with its best answer; a fault raises RunError, which holds it.
    """
    settings = load_settings()
    given = {**checked_keywords(options, Options), "follow_up": follow_up, "review": review}
    job = _job_with_output(question, given, settings, on_event or ignore, output)
    return run_sync(_finish(job, settings, save, output))


async def aask(
    question: str,
    *,
    follow_up: Run | str | None = None,
    review: Reviewer | None = None,
    output: str | Path | None = None,
    save: bool = False,
    on_event: Listener | None = None,
    **options: Unpack[Options],
) -> Run:
    """`ask`, for async callers."""
    settings = load_settings()
    given = {**checked_keywords(options, Options), "follow_up": follow_up, "review": review}
    job = await in_thread(_job_with_output, question, given, settings, on_event or ignore, output)
    return await _finish(job, settings, save, output)


def research_graph(
    *, review: bool = False, **options: Unpack[Options]
) -> "CompiledStateGraph[Any, Any, Any, Any]":
    """The agent as a compiled graph, to run alone or to add as a node.

    It reads `messages` and adds one plain message. The whole Run, as a dict, is under `research`.
    """
    researcher = open_researcher(
        {**checked_keywords(options, Options), "review": review}, load_settings()
    )
    return build_graph(Nodes(researcher)).compile(name="research")


def open_researcher(
    options: Mapping[str, Any], settings: Settings, on_event: Listener = ignore
) -> Researcher:
    """What is quick to refuse is checked before a model is fetched or a folder indexed."""
    get = options.get
    limits = limits_of(options)
    for name, most in _MOST.items():
        if (value := get(name)) is not None and not (isinstance(value, int) and 1 <= value <= most):
            flag = "--" + name.replace("_", "-")
            raise SetupError(f"{flag} is {value}. Give a whole number from 1 to {most:,}.")
    prompts = prompts_of(options)
    responder, revisor = _personas(get("persona"), prompts)
    check_paths(get("docs"))
    if (checker := get("checker") or settings.reflexion_checker) and checker.lower() != "judge":
        open_checker(checker)
    model = open_model(
        get("model"), settings, price=get("price"), max_cost=limits.max_cost, on_event=on_event
    )
    return Researcher(
        model=model,
        sources=sources_of(options, settings, on_event),
        checker=open_checker(checker, model, prompts),
        prompts=prompts,
        responder_persona=responder,
        revisor_persona=revisor,
        words=get("words") or (SMALL_MODEL_WORDS if model.small else WORDS),
        max_iterations=get("max_iterations") or MAX_ITERATIONS,
        early_stop=get("early_stop", True),
        strict=bool(get("strict")),
        review=bool(get("review")),
        limits=limits,
    )


def sources_of(
    options: Mapping[str, Any], settings: Settings, on_event: Listener = ignore
) -> Sources:
    return open_sources(
        options.get("search") or None,
        options.get("docs") or (),
        allow_domains=options.get("allow_domain") or (),
        block_domains=options.get("block_domain") or (),
        settings=settings,
        on_event=on_event,
    )


def research_job(
    question: str,
    options: Mapping[str, Any],
    settings: Settings,
    on_event: Listener = ignore,
    earlier: Run | None = None,
) -> Job[Run]:
    """A job for a new question, or, given the `earlier` record, to resume one."""
    question = required_question(question)
    before = options.get("follow_up")
    # Once it has a draft, a run holds all that it took from the run before.
    if earlier and earlier.rounds:
        before = None
    elif before is not None and not isinstance(before, Run):
        before, options = _followed_up(str(before), options)
    researcher = open_researcher(options, settings, on_event)
    job = job_for(researcher, question, options, on_event, before=before, earlier=earlier)
    if callable(review := options.get("review")):

        async def on_pause(pause: dict[str, Any]) -> Any:
            reply = await in_thread(review, pause)
            return await reply if inspect.isawaitable(reply) else reply

        job.on_pause = on_pause
    elif review:
        raise SetupError("review must be a function, which is called with each critique.")
    return job


def job_for(
    researcher: Researcher,
    question: str,
    options: Mapping[str, Any],
    on_event: Listener = ignore,
    *,
    before: Run | None = None,
    earlier: Run | None = None,
    run_id: str | None = None,
) -> Job[Run]:
    """A job on a researcher that is already open, which many questions can share."""
    blank = Run(
        id=earlier.id if earlier else run_id or new_id(),
        started_at=earlier.started_at if earlier else now(),
        question=question,
        model=researcher.model.name,
        checker=researcher.checker.name,
    )
    # A judge remembers what it was shown, which must not carry over to another question.
    checker = open_checker(blank.checker, researcher.model, researcher.prompts)
    researcher = replace(researcher, checker=checker)
    turns = [("user", question)]
    if before:
        turns = [("user", before.question), ("assistant", before.answer), *turns]
        allowed = [passage for passage in before.passages if researcher.sources.permits(passage)]
        researcher = replace(researcher, earlier_passages=allowed)
    # What came from the settings is pinned, so that a resume is not changed by new ones.
    model = options.get("model")
    pinned = {
        "model": blank.model if model is None else model,
        "checker": blank.checker,
        "follow_up": before and before.id,
        "prompt_texts": researcher.prompts.overrides,
    }
    budget = Budget(
        researcher.limits,
        price=researcher.model.endpoint.tariff.stated,
        search_cost=researcher.sources.search_cost,
    )
    nodes = Nodes(researcher, blank, budget)
    return Job(
        kind="research",
        graph=build_graph(nodes),
        start={"messages": [{"role": role, "content": text} for role, text in turns]},
        record=nodes.record,
        budget=budget,
        options=storable_options({**options, **pinned}, path_keys=("docs", "prompts")),
        on_event=on_event,
        salvage=nodes.salvage,
        latest=earlier,
    )


def required_question(question: str) -> str:
    if not isinstance(question, str) or not (question := clean_question(question)):
        raise SetupError(
            'The question is empty. Give one, as in: reflexion ask "Why is ice slippery?"'
        )
    return question


def _followed_up(name: str, options: Mapping[str, Any]) -> tuple[Run, Mapping[str, Any]]:
    """The earlier run, whose sources carry over: a question on private files stays off the web."""
    run = load_run(name)
    saved = with_store(lambda store: store.find(run.id))
    if saved is None or options.get("docs") or options.get("search"):
        return run, options
    sources = {key: saved.options.get(key) for key in _SOURCE_OPTIONS if not options.get(key)}
    if NOT_SAVED in sources.values():
        raise SetupError(f"Run {run.id} searched an object of its own. Pass search= again.")
    return run, {**options, **sources}


def _job_with_output(
    question: str,
    options: Mapping[str, Any],
    settings: Settings,
    on_event: Listener,
    output: str | Path | None,
) -> Job[Run]:
    if output:
        check_output(Path(output))
    return research_job(question, options, settings, on_event)


async def _finish(job: Job[Run], settings: Settings, save: bool, output: str | Path | None) -> Run:
    try:
        run = await execute(job, settings, save=save)
    except RunError as error:
        if output:
            write_report(error.run, Path(output))
        raise
    if output:
        write_report(run, Path(output))
    return run


def _personas(persona: str | Mapping[str, str] | None, prompts: Prompts) -> list[str]:
    by_role = persona if isinstance(persona, Mapping) else dict.fromkeys(_ROLES, persona or "")
    if unknown := by_role.keys() - set(_ROLES):
        raise SetupError(f'persona has no role "{min(unknown)}". Choose from: responder, revisor.')
    return [prompts.persona(by_role.get(role) or "analyst") for role in _ROLES]
