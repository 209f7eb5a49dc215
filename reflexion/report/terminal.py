"""A run on standard output: laid out on a terminal, and as unbroken plain lines in a pipe."""

import io
import sys

from rich.console import Console, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from reflexion.report import wording
from reflexion.report.text import one_line, plain, web_address
from reflexion.report.wording import usage_line
from reflexion.run import Reference, Run

__all__ = ["STATUS_STYLES", "console", "print_item", "print_markdown", "print_run", "usage_line"]

STATUS_STYLES = {"supported": "green", "unsupported": "red"}
_READABLE_WIDTH = 100


def console(stderr: bool = False) -> Console:
    """A console that prints text as it is, and survives characters that its encoding lacks."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper) and stream.errors in ("strict", "surrogateescape"):
        stream.reconfigure(errors="backslashreplace")
    out = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    out.soft_wrap = not out.is_terminal
    return out


def print_item(out: Console, label: Text | str, body: Text | str) -> None:
    """Print `body` after `label`. On a terminal, its further lines hang under its first."""
    if not out.is_terminal:
        out.print(Text.assemble(label, body))
        return
    row = Table.grid()
    if label:
        row.add_column(width=len(label), no_wrap=True)
    row.add_column(overflow="fold")
    row.add_row(*([label, body] if label else [body]))
    _print_readable(out, row)


def print_markdown(text: str) -> None:
    """Render Markdown on a terminal; in a pipe, pass its source on."""
    out = console()
    if out.is_terminal:
        from reflexion.report.rich_markdown import AnswerMarkdown

        _print_readable(out, AnswerMarkdown(text))
    else:
        # Rich would turn the tabs of code into spaces.
        print(plain(text).rstrip(), file=out.file, flush=True)


def print_run(run: Run) -> None:
    """The answer, what is unverified or unanswered in it, and its references with their quotes."""
    out = console()
    if run.answer.strip():
        print_markdown(run.answer)
        out.print()
    _print_status(out, run)
    if unverified := wording.unverified(run):
        _print_heading(out, "Unverified")
        for claim in unverified:
            print_item(out, Text("  ! ", "bold yellow"), one_line(claim.text))
            print_item(out, "    ", Text(wording.reason(claim), "dim"))
    if run.unanswered:
        _print_heading(out, "Unanswered")
        for part in run.unanswered:
            print_item(out, Text("  ? ", "bold yellow"), one_line(part))
    if run.references:
        _print_heading(out, "References")
        for reference in run.references:
            _print_reference(out, run, reference)


def _print_readable(out: Console, renderable: RenderableType) -> None:
    """Wrap to a readable width. Lines are not padded: padding tears when a window shrinks."""
    options = out.options.update_width(min(out.width, _READABLE_WIDTH))
    with out:
        for segments in out.render_lines(renderable, options, pad=False):
            line = Text.assemble(*((part.text, part.style or "") for part in segments))
            line.rstrip()
            out.print(line, soft_wrap=True)


def _print_heading(out: Console, heading: str) -> None:
    out.print()
    out.print(Text(heading, "bold"))


def _print_status(out: Console, run: Run) -> None:
    colour = STATUS_STYLES.get(run.status or "", "yellow")
    line = Text.assemble((f"{wording.status_label(run)}.", f"bold {colour}"))
    line.append(f" {wording.status_detail(run)}")
    if wording.cut_short(run):
        line.append(f" {wording.stop_note(run)}")
    print_item(out, "", line)


def _print_reference(out: Console, run: Run, reference: Reference) -> None:
    label = f"  [{reference.number}] ".rjust(len(f"  [{len(run.references)}] "))
    margin = " " * len(label)
    title, source = wording.title(reference), one_line(reference.source)
    heading = Text.assemble((title, "bold"))
    if locator := wording.locator(reference):
        heading.append(f" ({locator})")
    print_item(out, Text(label, "cyan"), heading)
    if source and source != title:
        # The terminal wraps an address itself, so that it can still be copied in one piece.
        style = Style(dim=True, link=web_address(source))
        out.print(Text.assemble(margin, (source, style)), soft_wrap=True)
    for citation in wording.quotes(run, reference):
        print_item(out, Text(f"{margin}> ", "dim"), Text(one_line(citation.quote), "italic"))
