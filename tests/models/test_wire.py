"""The requests that the real OpenAI client sends."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI

import reflexion
from reflexion.models import replies
from tests.services import QUESTION, TRUE, completion, openai_error, reply


def ways(services):
    return [
        "tool" if "tools" in b else "schema" if "response_format" in b else "text"
        for b in services.model_requests
    ]


def test_chat_completions(services):
    reflexion.ask(QUESTION)
    request = services.requests[0]
    body = request.json
    assert request.path == "/v1/chat/completions"
    assert request.headers["authorization"] == "Bearer sk-test-openai-secret"
    assert (body["tool_choice"], body["reasoning_effort"]) == ("required", "none")
    assert body["max_completion_tokens"] > 0
    assert "temperature" not in body
    schema = body["tools"][0]["function"]["parameters"]
    assert {"answer", "reflection", "search_queries"} <= set(schema["required"])
    assert set(schema["properties"]["reflection"]["properties"]) == {"missing", "superfluous"}
    search = next(request.json for request in services.requests if request.path == "/search")
    assert search["max_results"] == 5


def test_responses(services, monkeypatch):
    monkeypatch.setenv("REFLEXION_OPENAI_API", "responses")
    assert reflexion.ask(QUESTION).status == "supported"
    request = services.requests[0]
    body = request.json
    assert (request.path, body["store"], body["tool_choice"]) == (
        "/v1/responses",
        False,
        "required",
    )
    assert (body["tools"][0]["name"], body["reasoning"]) == ("AnswerQuestion", {"effort": "low"})
    assert body["max_output_tokens"] > 4000
    assert "temperature" not in body


def test_responses_falls_back_to_a_json_schema(services, monkeypatch):
    monkeypatch.setenv("REFLEXION_OPENAI_API", "responses")
    services.model = lambda body: openai_error(400, "No tools") if "tools" in body else reply(TRUE)
    assert reflexion.ask(QUESTION).status == "supported"
    assert services.model_requests[-1]["text"]["format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    "to_tools",
    [
        "Some prose.",
        openai_error(400, "No tools"),
        openai_error(404, "No endpoints support tool use"),
    ],
)
def test_a_server_without_tools_is_asked_for_a_schema_from_then_on(services, to_tools):
    services.model = lambda body: to_tools if "tools" in body else reply(TRUE)
    assert reflexion.ask(QUESTION, model="any-name").status == "supported"
    assert ways(services) == ["tool", "schema", "schema"]
    assert services.model_requests[-1]["response_format"]["json_schema"]["strict"] is True


def test_a_server_without_tools_or_schemas_is_asked_in_words(services):
    def respond(body):
        if "tools" in body:
            return openai_error(500, "tools param requires --jinja flag")
        return openai_error(500, "Internal error") if "response_format" in body else reply(TRUE)

    services.model = respond
    assert reflexion.ask(QUESTION, model="qwen3:8b").model == "qwen3:8b"
    assert ways(services) == ["tool", "schema", "text", "text"]


def test_one_stray_reply_does_not_unseat_tool_calls(services):
    services.model = [reply(TRUE), "Some prose.", reply(TRUE)]
    reflexion.ask(QUESTION, early_stop=False, max_iterations=2)
    assert ways(services) == ["tool", "tool", "schema", "tool"]


def test_missing_usage_is_estimated_and_said(services):
    services.model = [{**completion({"content": json.dumps(reply(TRUE))}), "usage": None}]
    run = reflexion.ask(QUESTION)
    assert run.usage.input_tokens > 0
    assert any("reports no usage" in warning for warning in run.warnings)


def test_any_langchain_chat_model_works(services):
    own = ChatOpenAI(model="mine", max_completion_tokens=321, streaming=True)
    assert reflexion.ask(QUESTION, model=own).status == "supported"
    assert services.model_requests[0]["max_completion_tokens"] == 321
    assert reflexion.ask(QUESTION, model=FakeListChatModel(responses=[TRUE])).status == "supported"


@given(st.text(), st.text(alphabet=st.characters(exclude_characters="{<")))
def test_json_is_found_amid_any_text(answer, around):
    wrapped = json.dumps({"name": "AnswerQuestion", "arguments": {"answer": answer}})
    assert list(replies.objects_in(f"{around}{wrapped}{around}")) == [{"answer": answer}]


@given(st.text(alphabet='{}[]":, ab\\<>/think'))
def test_reading_never_raises(text):
    assert all(
        isinstance(found, dict) for found in replies.objects_in(replies.without_thoughts(text))
    )


@pytest.mark.parametrize(
    "wrap",
    [
        lambda chat: chat.bind(temperature=0),
        lambda chat: chat.with_config(tags=["mine"]),
        lambda chat: chat.with_retry(),
        lambda chat: chat.with_fallbacks([chat]),
    ],
)
def test_a_wrapped_model_is_bounded_too(services, wrap):
    assert reflexion.ask(QUESTION, model=wrap(ChatOpenAI(model="mine"))).status == "supported"
    assert all(body["max_completion_tokens"] for body in services.model_requests)
