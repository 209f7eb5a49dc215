"""Stand-ins for OpenAI and Tavily, which the real clients talk to over loopback."""

import json
import re

from tests.loopback import Loopback, Reply

QUESTION = "When did the Orlen Bridge open?"
TRUE = "The Orlen Bridge opened in 1931."
FALSE = "The Orlen Bridge opened in 1954."
DESIGNER = "Marta Keel designed the Orlen Bridge."
BRIDGE = {
    "title": "Orlen Bridge",
    "url": "https://a.example/orlen",
    "content": f"{TRUE} {DESIGNER} Its main span is 42 metres long.",
}


def reply(answer, queries=(), **fields):
    critique = {"missing": "the date", "superfluous": ""}
    return {"answer": answer, "reflection": critique, "search_queries": list(queries), **fields}


DRAFT = reply("It may have opened in 1900.", ["Orlen Bridge opening"])


def completion(message, finish="stop", tokens=(100, 50)):
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "stand-in",
        "choices": [
            {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
        ],
        "usage": {
            "prompt_tokens": tokens[0],
            "completion_tokens": tokens[1],
            "total_tokens": sum(tokens),
        },
    }


def tool_calls(*arguments, name="ReviseAnswer", finish="tool_calls", tokens=(100, 50)):
    calls = [
        {
            "id": f"call_{at}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": one if isinstance(one, str) else json.dumps(one),
            },
        }
        for at, one in enumerate(arguments)
    ]
    return completion({"content": None, "tool_calls": calls}, finish, tokens)


def openai_error(status, message, code=None, **headers):
    body = {"error": {"message": message, "type": code, "param": None, "code": code}}
    return Reply(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


def tavily_error(status, message, **headers):
    return Reply(
        {"detail": {"error": message}}, status, {k.replace("_", "-"): v for k, v in headers.items()}
    )


def tool_name(body):
    tools = body.get("tools") or [{"name": None}]
    return tools[0].get("function", tools[0])["name"]


def prompt_of(body):
    messages = body.get("messages") or body["input"]
    return "\n".join(
        m["content"] if isinstance(m["content"], str) else json.dumps(m["content"])
        for m in messages
    )


def shown_passages(body):
    return re.findall(r"(?m)^\[(\d+)\] (.*)$", prompt_of(body))


class Services(Loopback):
    """Set `model` to a list of replies, the last of which repeats, or to a function of the body.

    A reply is a tool's arguments, prose, a whole completion, or a Reply. `search` is a list of
    results or a function of the query.
    """

    def __init__(self):
        super().__init__(self._route)
        self.model = [DRAFT, reply(TRUE)]
        self.search = [BRIDGE]
        self.pages = {}
        self.tokens = (100, 50)

    @property
    def environment(self):
        return {
            "OPENAI_API_KEY": "sk-test-openai-secret",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "TAVILY_API_KEY": "tvly-test-secret",
            "TAVILY_BASE_URL": self.url,
            "REFLEXION_CHECKER": "lexical",
        }

    @property
    def model_requests(self):
        return [request.json for request in self.requests if request.path.startswith("/v1")]

    @property
    def queries(self):
        return [request.json["query"] for request in self.requests if request.path == "/search"]

    def _route(self, request):
        body = request.json
        if request.path == "/search":
            found = self.search(body["query"]) if callable(self.search) else self.search
            return found if isinstance(found, Reply) else {"query": body["query"], "results": found}
        if request.path == "/extract":
            urls = [body["urls"]] if isinstance(body["urls"], str) else body["urls"]
            pages = [
                {"url": url, "raw_content": self.pages.get(url, BRIDGE["content"])} for url in urls
            ]
            return {"results": pages, "failed_results": []}
        if callable(self.model):
            given = self.model(body)
        else:
            given = self.model.pop(0) if len(self.model) > 1 else self.model[0]
        if isinstance(given, Reply) or (isinstance(given, dict) and "choices" in given):
            return given
        if request.path == "/v1/responses":
            return self._response(given, tool_name(body))
        if isinstance(given, str) or not body.get("tools"):
            text = given if isinstance(given, str) else json.dumps(given)
            return completion({"content": text}, tokens=self.tokens)
        return tool_calls(given, name=tool_name(body), tokens=self.tokens)

    def _response(self, arguments, name):
        text = json.dumps(arguments)
        item = {
            "type": "function_call",
            "id": "fc_1",
            "call_id": "call_1",
            "name": name,
            "arguments": text,
        }
        if name is None:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "stand-in",
            "status": "completed",
            "output": [item],
            "usage": {
                "input_tokens": self.tokens[0],
                "output_tokens": self.tokens[1],
                "total_tokens": sum(self.tokens),
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }


def improving(body):
    """A model that depends on its prompt alone: wrong at first, and right once it is told."""
    if tool_name(body) == "AnswerQuestion":
        return DRAFT
    if "Not supported" in prompt_of(body):
        return reply(f"{TRUE} {DESIGNER}", short_answer="1931")
    return reply(f"{TRUE} Its main span is 99 metres long.", ["Orlen Bridge span"])


def every_criterion_met(body):
    criteria = body["tools"][0]["function"]["parameters"]["properties"]
    return {name: {"reason": "It is so.", "met": True} for name in criteria}
