"""I/O is written once, as async. These bridges serve sync callers, Jupyter included."""

import asyncio
import contextlib
import contextvars
import functools
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable

T = TypeVar("T")

_starting = threading.Lock()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="reflexion-io", daemon=True).start()
    return loop


def _io_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop()


def _on_io_thread() -> bool:
    return threading.current_thread().name == "reflexion-io"


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Wait for `work` on the background loop. Ctrl-C cancels it, and lets it tidy up first."""
    if _on_io_thread():
        work.close()
        raise RuntimeError("A blocking call was made from async code. Await its async form.")
    ended = threading.Event()

    async def tracked() -> T:
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(tracked(), _io_loop())
    try:
        return future.result()
    except KeyboardInterrupt:
        future.cancel()
        ended.wait(timeout=10)
        raise


async def on_io_loop(work: Coroutine[Any, Any, T]) -> T:
    """Await `work` on the background loop, the one loop that our pooled connections belong to."""
    if _on_io_thread():
        return await work
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, _io_loop()))


async def in_thread(function: Callable[..., T], *arguments: Any) -> T:
    """Like `asyncio.to_thread`, but a call that was cut off does not hold up the program's exit."""
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(*arguments))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)


def node(function: Callable[[Any], Awaitable[Any]]) -> "Runnable[Any, Any]":
    """Make an async function a graph node that works under both `invoke` and `ainvoke`."""
    from langchain_core.runnables import RunnableLambda

    async def awaited(state: Any) -> Any:
        return await function(state)

    def bridge(state: Any) -> Any:
        return run_sync(awaited(state))

    runnable = RunnableLambda(bridge, afunc=awaited, name=function.__name__)
    # LangGraph looks for subgraphs through `deps`, which would parse this file for each node.
    with contextlib.suppress(AttributeError):
        runnable.__dict__["deps"] = []
    return runnable
