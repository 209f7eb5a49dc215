"""Adapts what a user passes: a backend of their own, or a LangChain retriever or search tool."""

import inspect
import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from reflexion.aio import in_thread
from reflexion.errors import ReflexionError, ServiceError, SetupError
from reflexion.limits import retry_after
from reflexion.run import Passage
from reflexion.search.backend import Service, in_time
from reflexion.search.text import one_line

_TEXT_KEYS = ("page_content", "content", "text", "snippet", "body", "summary", "description")
_SOURCE_KEYS = ("url", "link", "href", "source", "entry_id", "entry id", "file_path")
_DATE_KEYS = ("date", "published_date", "published", "publisheddate", "publication_date")
_LIST_KEYS = ("results", "organic", "organic_results", "documents", "items")
# LangChain's search tools report both failures and empty results as ordinary strings.
_FAILURE = re.compile(
    r"[\w.]*(Error|Exception|Timeout)\(|(\w+ ){0,2}(error|exception)( \d{3})?:"
    r"|An error occurred\b|Error (fetching|during|while)\b|Traceback \(|\{'error':",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"No (good |relevant )?[\w ]{0,30}\bresults?\b.{0,400}$", re.I | re.DOTALL)
_LABELLED_RESULT = re.compile(r"snippet: (.*?), title: (.*?), link: ([^\s,\]]+)", re.DOTALL)
_CREDENTIAL = re.compile(
    r"(?i)((?:key|token|secret|password)['\"]?(?: provided)?\s*[=:]\s*['\"]?|Bearer\s+)[^\s&'\",]+"
    r"|(://)[^/\s@]+(?=@)|\b()(?:sk|tvly)-[\w-]{6,}"
)


class CustomService(Service):
    """Gives a user's search our time-out and our errors. Its results are never fetched."""

    def __init__(self, given: Any, call: Callable[[str], Awaitable[Any]]) -> None:
        self.name = one_line(getattr(given, "name", None)) or type(given).__name__
        self.local = getattr(given, "local", False) is True
        self._call = call

    async def search(self, query: str) -> list[Passage]:
        async with in_time(self.name):
            try:
                return _passages(await self._call(query))
            except (ReflexionError, TimeoutError):
                raise
            except Exception as error:
                if type(error).__name__ == "ToolException" and _NOTHING.match(str(error)):
                    return []
                raise self._failure(error) from error

    def _failure(self, error: Exception) -> ServiceError:
        response = getattr(error, "response", error)
        said = str(error) if isinstance(error, _Reported) else f"{type(error).__name__}: {error}"
        status = getattr(response, "status_code", None) or getattr(response, "status", None)
        if not status and (
            quoted := re.search(r"(?:Error\(?['\" ]+|HTTP |: )([45]\d\d)\b(?!\.)", said)
        ):
            status = int(quoted[1])
        fatal = status in (401, 402)
        passing = status in (408, 429, 500, 502, 503, 504)
        said = one_line(_CREDENTIAL.sub(lambda m: f"{m[1] or m[2] or ''}***", said), 200)
        advice = "Check its API key and quota." if fatal else "Check its set-up, or try again."
        return ServiceError(
            f"{self.name} failed: {said.rstrip('.')}. {advice}",
            fatal=fatal,
            retryable=passing or bool(re.search("Connect|Timeout", type(error).__name__)),
            retry_after=retry_after((getattr(response, "headers", None) or {}).get("Retry-After")),
        )


class _Reported(Exception):
    """A failure that came back in place of results."""


def adapt(given: Any) -> CustomService:
    if isinstance(given, type):
        raise SetupError(f"search got the class {given.__name__}. Pass an instance of it.")
    if hasattr(given, "ainvoke"):
        is_tool = hasattr(given, "tool_call_schema")
        return CustomService(given, _tool_caller(given) if is_tool else _retriever_caller(given))
    if hasattr(given, "as_retriever"):
        return adapt(given.as_retriever())
    if not callable(getattr(given, "search", None)):
        raise SetupError(
            f"search cannot use this {type(given).__name__}. Pass a name, a LangChain retriever "
            "or search tool, or an object with `async def search(query)`."
        )

    async def call(query: str) -> Any:
        if inspect.iscoroutinefunction(given.search):
            return await given.search(query)
        reply = await in_thread(given.search, query)
        return await reply if inspect.isawaitable(reply) else reply

    return CustomService(given, call)


async def _invoke(runnable: Any, argument: Any, is_async: bool) -> Any:
    # LangChain would run blocking code in a pool whose hung threads keep the program from exiting.
    return await (runnable.ainvoke(argument) if is_async else in_thread(runnable.invoke, argument))


def _retriever_caller(retriever: Any) -> Callable[[str], Awaitable[Any]]:
    from langchain_core.retrievers import BaseRetriever

    inherited = BaseRetriever._aget_relevant_documents
    is_async = getattr(type(retriever), "_aget_relevant_documents", None) is not inherited
    return lambda query: _invoke(retriever, query, is_async)


def _tool_caller(tool: Any) -> Callable[[str], Awaitable[Any]]:
    from langchain_core.tools import BaseTool

    field = "query" if "query" in tool.args else next(iter(tool.args), None)
    if field is None:
        raise SetupError(f"The tool {tool.name} takes no query. Pass a search tool.")
    is_async = bool(getattr(tool, "coroutine", type(tool)._arun is not BaseTool._arun))

    async def call(query: str) -> Any:
        if tool.response_format == "content" and not tool.handle_tool_error:
            return await _invoke(tool, {field: query}, is_async)
        # Only a full tool call tells of a handled error, or returns the artifact with the sources.
        request = {"type": "tool_call", "id": "search", "name": tool.name, "args": {field: query}}
        message = await _invoke(tool, request, is_async)
        if message.status == "error" and not _NOTHING.match(message.text):
            raise _Reported(message.text)
        try:
            return _passages(message.artifact) or message.content
        except _Reported:
            return message.content

    return call


def _passages(reply: Any) -> list[Passage]:
    if isinstance(reply, Passage):
        return [reply]
    if isinstance(reply, str):
        return _from_text(reply.strip())
    if isinstance(reply, list | tuple):
        return [passage for item in reply for passage in _passages(item)]
    if hasattr(reply, "page_content"):
        return [_passage({**reply.metadata, "page_content": reply.page_content})]
    if isinstance(reply, Mapping):
        return _from_mapping(reply)
    if reply is None:
        return []
    raise _Reported(f"it returned a {type(reply).__name__}, which is not a list of results")


def _from_text(text: str) -> list[Passage]:
    if text.startswith(("[", "{")):
        try:
            return _passages(json.loads(text))
        except ValueError:
            pass
    if not text or _NOTHING.match(text):
        return []
    if _FAILURE.match(text):
        raise _Reported(text)
    labelled = _LABELLED_RESULT.findall(text) if "link: " in text else []
    found = [Passage(text=snippet, title=title, source=link) for snippet, title, link in labelled]
    return found or [Passage(text=text)]


def _from_mapping(reply: Mapping[str, Any]) -> list[Passage]:
    fields = {str(key).lower(): value for key, value in reply.items()}
    if fields.get("error"):
        raise _Reported(str(fields["error"]))
    for key in _LIST_KEYS:
        if isinstance(fields.get(key), list):
            return _passages(fields[key])
    if any(key in fields for key in (*_TEXT_KEYS, *_SOURCE_KEYS)):
        return [_passage(fields)]
    if list(fields) == ["result"]:
        return _passages(fields["result"])
    if fields:
        raise _Reported(f"it returned the fields {', '.join(fields)}, and none holds text")
    return []


def _passage(given: Mapping[str, Any]) -> Passage:
    fields = {str(key).lower(): value for key, value in given.items()}

    def first(*keys: str) -> str:
        return next((str(fields[key]) for key in keys if fields.get(key)), "")

    # LangChain's PDF loaders count `page` from 0, and give the printed number as `page_label`.
    page = first("page_label", "page_number", "page")
    return Passage(
        title=first("title", "name"),
        source=first(*_SOURCE_KEYS) or first("uid", "id", "title"),
        page=int(page) if page.isdecimal() else None,
        section=first("section") or None,
        date=first(*_DATE_KEYS) or None,
        text=first(*_TEXT_KEYS),
    )
