import re

import pytest

import reflexion
from tests.loopback import DROP, HANG, Reply
from tests.services import (
    BRIDGE,
    DESIGNER,
    DRAFT,
    FALSE,
    QUESTION,
    TRUE,
    completion,
    openai_error,
    prompt_of,
    reply,
    shown_passages,
    tavily_error,
    tool_name,
)

pytestmark = pytest.mark.usefixtures("no_backoff")

PARTLY = reply(f"{DESIGNER} {FALSE}")
QUOTA = openai_error(429, "You have no credits left", "insufficient_quota")


def failure(**options):
    with pytest.raises(reflexion.RunError) as fault:
        reflexion.ask(QUESTION, **options)
    return fault.value.run


def test_a_search_that_gets_429_once_is_retried(services):
    refusals = [tavily_error(429, "Too fast", retry_after="0.01")]
    services.search = lambda query: refusals.pop() if refusals else [BRIDGE]
    run = reflexion.ask(QUESTION)
    assert (run.status, run.warnings, run.usage.searches, len(services.queries)) == (
        "supported",
        [],
        2,
        3,
    )


def test_a_bad_search_key_stops_the_run_and_is_named(services):
    services.search = tavily_error(401, "Unauthorized")
    run = failure()
    assert "TAVILY_API_KEY" in run.error
    assert (run.status, len(services.queries), len(services.model_requests)) == (None, 2, 1)


def test_one_failed_query_does_not_sink_a_round(services):
    services.search = lambda query: [BRIDGE] if query == QUESTION else tavily_error(500, "Down")
    run = reflexion.ask(QUESTION)
    assert run.status == "supported"
    assert "Orlen Bridge opening" in run.warnings[0]


def test_failed_searches_never_read_as_no_results_and_only_they_are_repeated(services):
    services.search = lambda query: [] if query == QUESTION else tavily_error(500, "Down")
    run = failure(save=True)
    assert run.status is None
    services.search = [BRIDGE]
    assert reflexion.resume(run.id).status == "supported"
    assert services.queries.count(QUESTION) == 1


@pytest.mark.parametrize(
    "fault",
    [
        openai_error(429, "Rate limit reached", "rate_limit_exceeded", retry_after="0.01"),
        openai_error(429, "Too many tokens per minute", "rate_limit_exceeded"),
        openai_error(500, "The server had an error"),
        Reply({"error": {"message": "Provider overloaded", "code": 502}}),
        DROP,
    ],
)
def test_a_passing_model_fault_is_retried(services, fault):
    services.model = [DRAFT, fault, fault, reply(TRUE)]
    run = reflexion.ask(QUESTION)
    assert (run.status, run.usage.model_calls, run.warnings) == ("supported", 2, [])


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (
            openai_error(
                401, "Incorrect API key provided: sk-test-openai-secret", "invalid_api_key"
            ),
            "OPENAI_API_KEY",
        ),
        (openai_error(403, "sk-test-openai-secret may not use this"), "denied"),
        (QUOTA, "quota"),
        (openai_error(429, "Limit", "project_spend_limit_exceeded"), "quota"),
        (openai_error(402, "Payment required"), "quota"),
        (openai_error(429, "Slow down", "rate_limit_exceeded", retry_after="3600"), "later"),
        (completion({"content": None, "refusal": "I cannot help."}), "refused"),
        (completion({"content": ""}, "content_filter"), "filter"),
    ],
)
def test_a_lasting_model_fault_stops_at_once_with_the_best_answer(services, fault, named):
    services.model = [DRAFT, PARTLY, fault]
    run = failure()
    assert named in run.error
    assert "secret" not in run.model_dump_json()
    assert (run.status, run.stop_reason, len(services.model_requests)) == (
        "partly_supported",
        "error",
        3,
    )


def test_a_model_that_never_replies_times_out(services, monkeypatch):
    monkeypatch.setenv("REFLEXION_TIMEOUT", "2")
    services.model = [DRAFT, PARTLY, HANG]
    run = failure()
    assert "timed out" in run.error
    assert run.status == "partly_supported"


@pytest.mark.parametrize("hanging", ["model", "search"])
def test_the_deadline_cuts_off_a_call_in_flight(services, hanging):
    services.model = [DRAFT, PARTLY, HANG]
    if hanging == "search":
        services.search = lambda query: HANG if query == FALSE else [BRIDGE]
    run = reflexion.ask(QUESTION, deadline=3)
    assert (run.stop_reason, run.status, run.error) == ("deadline", "partly_supported", None)


def test_a_spent_quota_resumes_without_paying_twice(services):
    services.model = [DRAFT, PARTLY, {"answer": None}, QUOTA, reply(f"{DESIGNER} {TRUE}")]
    cut_short = failure(save=True, words=77)
    searched = list(services.queries)
    run = reflexion.resume(cut_short.id)
    assert (run.id, run.status, run.error) == (cut_short.id, "supported", None)
    assert services.queries == searched
    assert (cut_short.usage.model_calls, run.usage.model_calls, len(services.model_requests)) == (
        3,
        4,
        5,
    )
    assert "77 words" in prompt_of(services.model_requests[-1])


@pytest.mark.parametrize(
    "overflow",
    [
        openai_error(400, "Too much input", "context_length_exceeded"),
        openai_error(400, "the request exceeds the available size", "exceed_context_size_error"),
        openai_error(400, "This model's maximum context length is 8000 tokens", 400),
    ],
)
def test_huge_pages_are_fitted_and_shrunk_with_the_same_numbers(services, overflow):
    def page(n):
        filler = " ".join(
            f"Traffic on the bridge was counted on day {n * 10_000 + day}." for day in range(500)
        )
        return {
            "title": f"Page {n}",
            "url": f"https://a.example/{n}",
            "content": f"{filler} {TRUE} {filler}",
        }

    services.search = [page(n) for n in range(5)]
    services.model = lambda body: overflow if len(prompt_of(body)) > 6000 else reply(TRUE)
    assert reflexion.ask(QUESTION).status == "supported"
    rejected, accepted = services.model_requests[1], services.model_requests[-1]
    assert 6000 < len(prompt_of(rejected)) < 12_000
    assert len({title for _, title in shown_passages(rejected)}) == 5
    assert set(shown_passages(accepted)) <= set(shown_passages(rejected))
    assert TRUE in prompt_of(accepted)


@pytest.mark.parametrize("checker", ["lexical", "judge"])
def test_a_token_cap_is_checked_before_each_call(services, checker):
    services.tokens = (1500, 500)
    services.model = [DRAFT, reply(f"{TRUE} Its designer, Marta Keel, was widely admired.")]
    run = reflexion.ask(QUESTION, max_tokens=5000, early_stop=False, checker=checker, save=True)
    assert (run.stop_reason, len(services.model_requests)) == ("budget", 2)
    assert "1931 [1]" in run.answer
    assert services.model_requests[1]["max_completion_tokens"] <= 1500
    assert reflexion.resume(run.id).stop_reason == "budget"
    assert len(services.model_requests) == 2


def test_a_cost_cap_counts_search_credits_and_can_be_raised(services):
    run = reflexion.ask(QUESTION, max_cost=0.01, save=True)
    assert (run.stop_reason, services.queries) == ("budget", [])
    run = reflexion.resume(run.id, max_cost=0.05)
    assert run.stop_reason == "done"
    assert run.usage.cost_usd == pytest.approx(2 * 0.008 + (200 * 0.1 + 100 * 0.5) / 1e6)


def test_a_cost_cap_bounds_the_reply(services):
    reflexion.ask(QUESTION, model="mine", price=(0, 1000), max_cost=0.3)
    assert services.model_requests[0]["max_completion_tokens"] <= 300


def test_a_cost_cap_needs_a_price(services):
    with pytest.raises(reflexion.SetupError, match="--price"):
        reflexion.ask(QUESTION, model="mine", max_cost=1)
    assert services.requests == []
    assert reflexion.ask(QUESTION, model="mine").usage.cost_usd is None


def test_with_a_hosted_model_the_judge_checks_and_is_counted(services, monkeypatch):
    monkeypatch.delenv("REFLEXION_CHECKER")
    services.model = [
        DRAFT,
        reply(f"{TRUE} Marta Keel drew up the plans of the Orlen Bridge."),
        QUOTA,
    ]
    run = failure()
    assert not re.match("Answer|Revise", tool_name(services.model_requests[-1]))
    assert (run.checker, "1931 [1]" in run.answer) == ("lexical", True)
    assert "lexical checker stood in" in run.warnings[0]


def test_a_cap_first_set_on_resume_counts_what_was_spent_before(services):
    services.model, services.tokens = [DRAFT, PARTLY, QUOTA, PARTLY], (1000, 100)
    run = failure(model="mine", early_stop=False, save=True)
    with pytest.raises(TypeError, match="max_tokens"):
        reflexion.resume(run.id, max_token=10)
    assert reflexion.resume(run.id, max_cost=0.05, price=(10, 30)).stop_reason == "budget"
    assert len(services.model_requests) == 3


def test_a_call_that_timed_out_counts_against_the_cap(services, monkeypatch):
    monkeypatch.setenv("REFLEXION_TIMEOUT", "2")
    services.model = [HANG, reply(TRUE)]
    run = reflexion.ask(QUESTION, max_tokens=50_000)
    assert run.usage.output_tokens == services.model_requests[0]["max_completion_tokens"] + 100
