"""Progress events: plain dicts, told apart by their "event" key."""

from collections.abc import Callable
from typing import Any

Event = dict[str, Any]
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener for callers who want no progress."""


def emit(event: str, **fields: Any) -> None:
    """From inside a graph node, send an event to whoever streams in `custom` mode."""
    from langgraph.config import get_stream_writer

    get_stream_writer()({"event": event, **fields})
