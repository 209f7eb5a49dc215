"""Progress on standard error: a log by round, and on a terminal a spinner under it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from rich import progress as bars
from rich.text import Text

from reflexion.events import Event
from reflexion.report import wording
from reflexion.report.terminal import STATUS_STYLES, console, print_item
from reflexion.report.text import one_line

_STEPS = {
    "draft": "Drafting",
    "search": "Searching",
    "revise": "Revising",
    "check": "Checking",
    "generate": "Writing",
    "critique": "Critiquing",
}
_LABEL_WIDTH = 12
_LONGEST_LINE = 240
_SOURCES_SHOWN = 3


class Progress:
    """A listener that shows a run's events. It may be called from any thread."""

    def __init__(self) -> None:
        self._out = console(stderr=True)
        self._lock = threading.RLock()
        self._live: bars.Progress | None = None
        self._may_animate = False
        self._activity: str | None = None
        self._round: int | None = None

    def __enter__(self) -> Self:
        self._may_animate = self._out.is_interactive
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._may_animate = False
            self._stop()
            if self._round is not None and self._out.is_terminal:
                self._out.print()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to a prompt. The spinner returns with the next step."""
        with self._lock:
            before, self._may_animate = self._may_animate, False
            self._stop()
        try:
            yield
        finally:
            self._may_animate = before

    def __call__(self, event: Event) -> None:
        if show := getattr(self, f"_on_{event.get('event')}", None):
            with self._lock:
                show(event)

    def _on_notice(self, event: Event) -> None:
        if message := _text(event, "message"):
            print_item(self._out, "", Text(message, "dim"))

    def _on_warning(self, event: Event) -> None:
        if message := _text(event, "message"):
            print_item(self._out, Text("Warning: ", "yellow"), message)

    def _on_indexing(self, event: Event) -> None:
        done, total = event.get("done"), event.get("total")
        if not isinstance(done, int) or not isinstance(total, int) or not total:
            return
        if done < total:
            self._animate("Indexing", done, total)
        else:
            self._stop()
            self._out.print(Text(f"Indexed {wording.count(total, 'file')}.", "dim"))

    def _on_batch(self, event: Event) -> None:
        done, total = event["done"], event["total"]
        if self._may_animate:
            self._animate("Answering", done, total)
        elif done and (done == total or done % max(total // 20, 1) == 0):
            self._out.print(Text(f"{done} of {total}", "dim"))

    def _on_step(self, event: Event) -> None:
        if activity := _STEPS.get(_text(event, "name")):
            self._open_round(event)
            self._animate(activity)

    def _on_draft(self, event: Event) -> None:
        self._line(event, "missing", _text(event, "missing"))
        self._line(event, "needless", _text(event, "superfluous"))
        for query in _items(event, "queries"):
            self._line(event, "next", str(query))

    _on_revision = _on_draft

    def _on_search(self, event: Event) -> None:
        self._line(event, "searched", _text(event, "query"))
        if "sources" not in event:
            return
        found = (_text(s, "title") or _text(s, "source") for s in _items(event, "sources"))
        titles = [one_line(title, 60) for title in dict.fromkeys(found) if title]
        shown = "; ".join(titles[:_SOURCES_SHOWN]) or "nothing found"
        more = f" and {len(titles) - _SOURCES_SHOWN} more" if titles[_SOURCES_SHOWN:] else ""
        self._line(event, "", shown + more, "dim")

    def _on_page(self, event: Event) -> None:
        source, passages = _text(event, "source"), event.get("passages")
        if source and isinstance(passages, int):
            source += f" ({wording.count(passages, 'passage')})"
        self._line(event, "read", source)

    def _on_check(self, event: Event) -> None:
        status = _text(event, "status")
        supported, claims = event.get("supported"), event.get("claims")
        summary = wording.STATUSES.get(status, "").lower()
        if isinstance(supported, int) and isinstance(claims, int) and claims:
            summary = wording.tally(supported, claims)
        self._line(event, "checked", summary, STATUS_STYLES.get(status, "yellow"))
        for claim in _items(event, "failed"):
            self._line(event, "failed", _text(claim, "text"))
            self._line(event, "", _text(claim, "reason"), "dim")
        for part in _items(event, "unanswered"):
            self._line(event, "open", str(part))

    def _on_attempt(self, event: Event) -> None:
        lines = str(event.get("text") or "").splitlines()
        lines = [line for line in lines if line.strip() and not line.startswith("```")]
        if lines:
            size = f" ({len(lines)} lines)" if len(lines) > 1 else ""
            self._line(event, "wrote", one_line(lines[0], 55) + size)

    def _on_critique(self, event: Event) -> None:
        if "passed" in event:
            verdict, colour = ("passed", "green") if event["passed"] else ("failed", "yellow")
            critic = _text(event, "critic")
            self._line(event, "critic", f"{critic}: {verdict}" if critic else verdict, colour)
        self._line(event, "", _text(event, "feedback"), "dim")

    def _line(self, event: Event, label: str, text: str, style: str = "") -> None:
        if text := one_line(text, _LONGEST_LINE):
            self._open_round(event)
            print_item(self._out, Text(f"  {label}".ljust(_LABEL_WIDTH), "dim"), Text(text, style))

    def _open_round(self, event: Event) -> None:
        index = event.get("round")
        if isinstance(index, int) and index != self._round:
            self._round = index
            self._out.print(Text(wording.round_name(index), "bold"))

    def _animate(self, activity: str, done: int = 0, total: int | None = None) -> None:
        if not self._may_animate:
            return
        if self._live is None or activity != self._activity:
            self._stop()
            meter = (bars.BarColumn(24), bars.MofNCompleteColumn()) if total else ()
            self._live = bars.Progress(
                bars.SpinnerColumn("line" if self._out.options.ascii_only else "dots"),
                bars.TextColumn(activity),
                *meter,
                bars.TimeElapsedColumn(),
                console=self._out,
                transient=True,
                # Left on, this would send results to standard error.
                redirect_stdout=False,
                refresh_per_second=8,
            )
            self._live.add_task(activity)
            self._live.start()
            self._activity = activity
        self._live.update(self._live.task_ids[0], completed=done, total=total)

    def _stop(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _text(fields: Any, name: str) -> str:
    return one_line(str(fields.get(name) or "")) if isinstance(fields, dict) else ""


def _items(event: Event, name: str) -> list[Any]:
    value = event.get(name)
    return list(value) if isinstance(value, list | tuple) else []
