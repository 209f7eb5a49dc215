"""What can go wrong. Every message is one plain line that names the cause and the next step."""

from importlib.util import find_spec
from typing import Any, Literal


class ReflexionError(Exception):
    """The base of every error that this package raises on purpose."""


class SetupError(ReflexionError, ValueError):
    """Wrong usage or set-up, found before anything was spent."""


class RunError(ReflexionError):
    """A fault cut a run short. `run` holds the best result so far."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run


class ServiceError(ReflexionError):
    """A model or a search service failed.

    A `retryable` fault may pass by itself. A `fatal` one, such as a bad key or a spent quota, will
    fail every later request too.
    """

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        fatal: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.fatal = fatal
        self.retry_after = retry_after


class TimedOut(ServiceError):
    """A service gave no reply in time."""


class ContextOverflow(ServiceError):
    """The prompt does not fit the model's window."""


class InvalidReply(ServiceError):
    """The model's reply stayed unusable after every repair."""


class LimitReached(ReflexionError):
    """The next step would pass a limit that the user set."""

    def __init__(self, message: str, reason: Literal["budget", "deadline"]) -> None:
        super().__init__(message)
        self.reason = reason


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise a SetupError that names `extra` unless all of `modules` are installed."""
    if not all(find_spec(module) for module in modules):
        raise SetupError(
            f'{purpose} needs the "{extra}" extra. In the Reflexion folder, run: '
            f'pip install ".[{extra}]"'
        )
