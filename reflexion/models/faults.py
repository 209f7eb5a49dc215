"""Sort a provider's exceptions by what the user can do about them; their names mislead."""

import re
from collections.abc import Iterable

from reflexion.errors import ContextOverflow, ServiceError, SetupError, TimedOut
from reflexion.limits import retry_after

_SPENT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit_exceeded|current quota")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|prompt is too long|input tokens exceed|too many tokens"
)
_PASSING = re.compile(r"overloaded|rate.limit|server_error|try again|temporar|'code': (429|5\d\d)")
_KEY = re.compile(r"\bsk-[\w*-]{6,}")


class RequestRejected(ServiceError):
    """The server does not take this form of request. It may take another."""


class UnknownModel(ServiceError, SetupError):
    """The server has no model of this name."""


def classify(
    error: Exception, model: str, key_name: str, secrets: Iterable[str], trying: str | None
) -> ServiceError:
    """`trying` is the way of asking, if it has yet to work with this model."""
    from langchain_core import exceptions as neutral

    status = getattr(error, "status_code", None)
    said = _safe_excerpt(error, secrets)
    clues = f"{getattr(error, 'code', '')} {getattr(error, 'type', '')} {error}".lower()

    if status == 402 or _SPENT.search(clues):
        return ServiceError(
            f"The quota for {model} is spent ({said}). Add credit or raise the limit.", fatal=True
        )
    if status == 401 or isinstance(error, neutral.ModelAuthenticationError):
        return ServiceError(f"The model's server rejected the key. Check {key_name}.", fatal=True)
    if status == 403 or isinstance(error, neutral.ModelPermissionDeniedError):
        return ServiceError(f"Access to {model} was denied ({said}). Check {key_name}.", fatal=True)
    too_long = isinstance(error, neutral.ContextOverflowError) or _TOO_LONG.search(clues)
    if status == 413 or (too_long and status != 429):
        return ContextOverflow(
            f"The prompt is too long for {model}. Use a model with more context."
        )
    if status == 404 and not re.search(r"tool|response_format", clues):
        return UnknownModel(
            f"The server does not know the model {model} ({said}). Check --model and the base URL.",
            fatal=True,
        )
    if isinstance(error, neutral.ModelRefusalError):
        return ServiceError(f"{model} refused to answer ({said}). Reword the request.")
    # Some servers answer 500 to a form of request that they lack.
    lacks_form = status == 500 and (trying == "schema" or (trying == "tool" and "tool" in clues))
    if status in (400, 404, 422, 501) or lacks_form or isinstance(error, NotImplementedError):
        return RequestRejected(f"{model} rejected the request ({said}). Check --model.")
    if isinstance(error, TimeoutError | neutral.ModelTimeoutError):
        return TimedOut(
            f"{model} timed out. Try again, or allow more seconds with REFLEXION_TIMEOUT.",
            retryable=True,
        )
    if isinstance(error, ConnectionError | neutral.ModelConnectionError):
        return ServiceError(
            f"The connection to the server of {model} failed. Check the network and the base URL.",
            retryable=True,
        )
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    passing = status in (408, 409, 429) or (isinstance(status, int) and status >= 500)
    return ServiceError(
        f"{model} failed ({said}). Try again later.",
        retryable=passing or getattr(error, "is_retryable", False) or bool(_PASSING.search(clues)),
        retry_after=retry_after(headers.get("retry-after")),
    )


def _safe_excerpt(error: Exception, secrets: Iterable[str]) -> str:
    text = " ".join(str(error).split()) or type(error).__name__
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return _KEY.sub("[key]", text)[:240].rstrip(".")
