"""A run as Markdown: a short message, or the full report."""

from collections.abc import Iterator

from reflexion.report import wording
from reflexion.report.inert import escape, inert
from reflexion.report.text import web_address
from reflexion.run import Reference, Round, Run


def answer_with_references(run: Run) -> str:
    """The answer, then one line for each reference."""
    if not run.references:
        return _answer(run)
    lines = [f"- [{reference.number}] {_reference(reference)}" for reference in run.references]
    return "\n\n".join([_answer(run), "References:", "\n".join(lines)])


def markdown_report(run: Run) -> str:
    """The answer with its evidence, and how it came about."""
    return "\n\n".join(filter(None, _report_blocks(run))) + "\n"


def _report_blocks(run: Run) -> Iterator[str]:
    yield f"# {escape(run.question)}"
    yield f"**{wording.status_label(run)}.** {wording.status_detail(run)} {wording.stop_note(run)}"
    if run.error:
        yield f"**Error:** {escape(run.error)}"
    if run.answer.strip():
        yield "## Answer"
        if run.short_answer:
            yield f"**In short:** {escape(run.short_answer)}"
        yield inert(run.answer)
    yield _section(
        "Unverified",
        [
            f"{escape(claim.text)}\n  - {escape(wording.reason(claim))}"
            for claim in wording.unverified(run)
        ],
    )
    yield _section("Unanswered", [escape(part) for part in run.unanswered])
    yield from _references(run)
    yield _section("Warnings", [escape(warning) for warning in run.warnings])
    if run.rounds:
        yield "## Rounds"
    for index, round_ in enumerate(run.rounds):
        yield from _round(index, round_, returned=index == run.best_round)
    facts = {"Model": run.model, "Checker": run.checker, "Started": run.started_at, "Run": run.id}
    details = [f"{name}: {escape(value)}" for name, value in facts.items() if value]
    yield _section("Usage", [wording.usage_line(run), *details])


def _answer(run: Run) -> str:
    return inert(run.answer) or f"{wording.status_detail(run)} {wording.stop_note(run)}"


def _section(heading: str, items: list[str]) -> str:
    return f"## {heading}\n\n" + "\n".join(f"- {item}" for item in items) if items else ""


def _reference(reference: Reference) -> str:
    address = web_address(reference.source)
    parts = [
        escape(reference.title) if reference.title != reference.source else "",
        f"<{address}>" if address else escape(reference.source),
        escape(wording.locator(reference)),
    ]
    return ", ".join(filter(None, parts)) or "Untitled"


def _references(run: Run) -> Iterator[str]:
    if run.references:
        yield "## References"
        yield wording.CAVEAT
    for reference in run.references:
        yield f"**[{reference.number}]** {_reference(reference)}"
        for citation in wording.quotes(run, reference):
            yield f"> {escape(citation.quote)}"


def _round(index: int, round_: Round, *, returned: bool) -> Iterator[str]:
    status = wording.STATUSES[round_.status].lower() if round_.status else "not checked"
    yield f"### {wording.round_name(index)}: {status}{', returned' if returned else ''}"
    facts = {
        "Searched": "; ".join(round_.searched),
        "Read": wording.count(len(round_.passages), "passage") if round_.passages else "",
        "Missing": round_.reflection.missing,
        "Superfluous": round_.reflection.superfluous,
        "Asked to search": "; ".join(round_.queries),
    }
    yield "\n".join(f"- {name}: {escape(value)}" for name, value in facts.items() if value)
