"""A refinement on standard output, and as Markdown."""

from rich.text import Text

from reflexion.refinement import Critique, Refinement
from reflexion.report import wording
from reflexion.report.terminal import console, print_item, print_markdown
from reflexion.report.text import one_line

_LONGEST_FEEDBACK = 400


def print_refinement(record: Refinement) -> None:
    """The answer goes to standard output alone, so that it can be piped; the verdict beside it."""
    if record.answer:
        print_markdown(record.answer)
    if record.picture:
        console().print(Text(f"\nPicture: {one_line(record.picture)}"), soft_wrap=True)
    out = console(stderr=True)
    out.print()
    label, detail = _verdict(record)
    colour = "green" if record.passed else "yellow"
    print_item(out, "", Text.assemble((label, f"bold {colour}"), f" {detail}"))
    for critique in _objections(record):
        label = f"  {one_line(critique.critic)}: "
        print_item(out, Text(label, "yellow"), one_line(critique.feedback, _LONGEST_FEEDBACK))


def refinement_markdown(record: Refinement) -> str:
    from reflexion.report.inert import escape, inert

    label, detail = _verdict(record)
    parts = [
        inert(record.answer),
        escape(f"Picture: {record.picture}") if record.picture else "",
        f"**{label}** {detail}",
        "\n".join(f"- {escape(f'{c.critic}: {c.feedback}')}" for c in _objections(record)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _objections(record: Refinement) -> list[Critique]:
    critiques = [] if record.best_round is None else record.rounds[record.best_round].critiques
    return [critique for critique in critiques if not critique.passed and not critique.asks_user]


def _verdict(record: Refinement) -> tuple[str, str]:
    if record.best_round is None:
        return "No answer.", wording.stop_note(record)
    index, critiques = record.best_round, record.rounds[record.best_round].critiques
    which = f"rewrite {index}" if index else "the first draft"
    if record.passed:
        return "Passed.", f"This is {which}."
    if any(critique.asks_user for critique in critiques):
        return "Not passed.", "The model asks a question. Answer it in the task, and run again."
    label = "Not passed." if critiques else "Not checked."
    return label, f"{wording.stop_note(record)} This is {which}."
