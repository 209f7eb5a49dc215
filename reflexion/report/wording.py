"""What every view says about a run, so that all of them say it alike."""

from reflexion.report.text import one_line
from reflexion.run import Citation, Claim, Passage, Record, Reference, Run

STATUSES = {
    "supported": "Supported",
    "partly_supported": "Partly supported",
    "unsupported": "Not supported",
    "unchecked": "Not checked",
    "no_evidence": "No evidence found",
}
STOP_REASONS = {
    "done": "The run ended with nothing left to search for.",
    "no_progress": "The run ended because another round brought no progress.",
    "max_iterations": "The run ended at its limit of rounds.",
    "step_limit": "The run stopped at the step limit of its graph.",
    "accepted": "The answer was accepted in review.",
    "budget": "The run stopped at its budget.",
    "deadline": "The run stopped at its deadline.",
    "error": "A fault cut the run short.",
    "interrupted": "The run was interrupted.",
}
CAVEAT = "Supported means that the cited passage says so. The passage itself may be wrong."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def status_label(run: Run) -> str:
    return STATUSES[run.status] if run.status else "Incomplete"


def tally(supported: int, claims: int) -> str:
    return f"{supported} of {count(claims, 'claim')} supported by a passage"


def status_detail(run: Run) -> str:
    """One sentence on what the check found."""
    if run.claims:
        return tally(len(run.claims) - len(unverified(run)), len(run.claims)) + "."
    if run.status == "no_evidence":
        return "The searches found nothing."
    if not run.answer.strip():
        return "No answer has been written from the sources."
    return "The answer makes no claim that could be checked."


def stop_note(run: Record) -> str:
    return STOP_REASONS[run.stop_reason] if run.stop_reason else "The run has not finished."


def cut_short(run: Record) -> bool:
    """Whether a reader must be told why the run stopped."""
    return run.stop_reason not in ("done", "no_progress", "max_iterations", "accepted")


def unverified(run: Run) -> list[Claim]:
    return [claim for claim in run.claims if claim.verdict != "supported"]


def reason(claim: Claim) -> str:
    """Why a claim is unverified, as a sentence."""
    text = one_line(claim.reason)
    if not text:
        unchecked = claim.verdict == "unchecked"
        return "The checker could not tell." if unchecked else "No passage supports it."
    return text[0].upper() + text[1:] + ("" if text[-1] in ".!?" else ".")


def quotes(run: Run, reference: Reference) -> list[Citation]:
    """The distinct quotes from a reference that support a claim, in answer order."""
    found = {
        one_line(citation.quote): citation
        for claim in run.claims
        for citation in claim.citations
        if claim.verdict == "supported" and citation.reference == reference.number
    }
    return [citation for quote, citation in found.items() if quote]


def title(source: Reference | Passage) -> str:
    return one_line(source.title) or one_line(source.source) or "Untitled"


def locator(source: Reference | Passage) -> str:
    """Where in a source, and of when: "Findings, page 3, 1941-03-28"."""
    section = "" if source.section == source.title else source.section
    page = "" if source.page is None else f"page {source.page}"
    return ", ".join(filter(None, (one_line(section or ""), page, one_line(source.date or ""))))


def round_name(index: int) -> str:
    return f"Round {index}" if index else "First draft"


def cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    if 0 < dollars < 0.0001:
        return "under $0.0001"
    return f"${dollars:.4f}" if 0 < dollars < 1 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s"


def usage_line(record: Record) -> str:
    """Tokens, model calls, searches, cost and time, on one line."""
    usage = record.usage
    parts = [
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        count(usage.model_calls, "model call"),
    ]
    if usage.searches or isinstance(record, Run):
        parts.append(count(usage.searches, "search", "searches"))
    return " | ".join([*parts, cost(usage.cost_usd), duration(record.seconds)])
