"""An evaluation as plain text within 80 columns, and as HTML for a notebook."""

import base64
import html
import io
import textwrap
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from reflexion.evals.paired import sentence
from reflexion.evals.result import METRICS, ArmResult, Comparison, Estimate, Evaluation
from reflexion.report import wording
from reflexion.report.text import one_line

WIDTH = 80
_CASES_LISTED = 10
_RULED_HEAD = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)


def as_text(result: Evaluation) -> str:
    blocks = [_wrapped(heading(result))]
    if result.cases:
        blocks += [_table(result), "\n".join(_rounds(result))]
    conclusions = [result.conclusion, *map(sentence, result.comparisons[1:])]
    blocks.append("\n".join(map(_wrapped, conclusions)))
    blocks += ["\n".join(_broken(result, one)) for one in result.comparisons if one.worse]
    blocks += ["\n".join(_faults(result)), "\n".join(map(_wrapped, result.notes))]
    return "\n\n".join(filter(None, blocks))


def as_html(result: Evaluation) -> str:
    from reflexion.evals.plot import as_png

    # The classes keep a notebook from reading dollar signs as mathematics.
    page = f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(as_text(result))}</pre>'
    if result.cases:
        source = f"data:image/png;base64,{base64.b64encode(as_png(result)).decode()}"
        page += f'<img src="{source}" alt="{html.escape(result.conclusion)}" width="760">'
    return page


def heading(result: Evaluation) -> str:
    total = len(result.cases) + len(result.faults) + result.unfinished
    cases = wording.count(total, "case")
    scored = cases if total == len(result.cases) else f"{len(result.cases):,} of {cases}"
    model = "" if "B" in result.arms or not result.model else f", {one_line(result.model)}"
    return f"{result.kind.capitalize()}, {scored}{model}"


def _table(result: Evaluation) -> str:
    arms, cases = list(result.arms.values()), len(result.cases)
    table = Table(box=_RULED_HEAD, show_edge=False, pad_edge=False)
    table.add_column()
    for name in result.arms:
        table.add_column(name, justify="right")
    for metric, label in METRICS.items():
        if any(metric in arm.scores for arm in arms):
            table.add_row(label, *(_with_interval(arm.scores.get(metric)) for arm in arms))
        if metric == result.metric:
            if arms[-1].right is not None:
                table.add_row("  right", *(str(arm.right) for arm in arms))
                table.add_row("  wrong", *(str(arm.wrong) for arm in arms))
            table.add_row("  no answer", *(str(arm.no_answer) for arm in arms))
    table.add_row()
    table.add_row("Mean of a case")
    spending = [_spending(arm, cases) for arm in arms]
    for label in spending[0]:
        if label != "searches" or result.kind == "research":
            table.add_row(f"  {label}", *(one[label] for one in spending))
    text = io.StringIO()
    Console(file=text, width=WIDTH, color_system=None, force_jupyter=False).print(table)
    lines = [line.rstrip() for line in text.getvalue().splitlines()]
    return "\n".join([*lines, "", "Scores run from 0 to 1, with 95% intervals in brackets."])


def _with_interval(score: Estimate | None) -> str:
    return f"{score.mean:.2f} ({score.low:.2f}-{score.high:.2f})" if score else "-"


def _spending(arm: ArmResult, cases: int) -> dict[str, str]:
    usage = arm.usage
    return {
        "model calls": f"{usage.model_calls / cases:.1f}",
        "searches": f"{usage.searches / cases:.1f}",
        "tokens in": f"{usage.input_tokens / cases:,.0f}",
        "tokens out": f"{usage.output_tokens / cases:,.0f}",
        "cost": "unknown" if usage.cost_usd is None else wording.cost(usage.cost_usd / cases),
        "time": wording.duration(arm.seconds / cases),
    }


def _rounds(result: Evaluation) -> Iterator[str]:
    for name, arm in result.arms.items():
        if len(arm.by_round) > 1:
            scores = [
                f"{f'round {number}' if number else 'draft'} {score.mean:.2f}"
                for number, score in enumerate(arm.by_round)
                if score
            ]
            label = f"{name} by round" if "B" in result.arms else "By round"
            yield _wrapped(f"{label}: {', '.join(scores)}")


def _broken(result: Evaluation, pair: Comparison) -> Iterator[str]:
    cases = [
        case
        for case in result.cases
        if case.arms[pair.arm].scores.get(result.metric, 0)
        < case.arms[pair.baseline].scores.get(result.metric, 0)
    ]
    culprit = "B" if "B" in result.arms else "reflection"
    yield f"Cases that {culprit} broke, against {pair.baseline}:"
    for case in cases[:_CASES_LISTED]:
        yield "  " + one_line(f"{case.id}: {case.question}", WIDTH - 2)
        shown = {"expected": case.expected} if case.expected else {}
        # The first line of a program says nothing of what broke.
        if result.metric != "tests_passed":
            names = (pair.baseline, pair.arm)
            shown |= {name: case.arms[name].text or "(no answer)" for name in names}
        for label, text in shown.items():
            yield f"    {label + ':':<13}{one_line(text, WIDTH - 17)}"
    yield from _more(cases)


def _faults(result: Evaluation) -> Iterator[str]:
    if result.faults:
        cases = wording.count(len(result.faults), "case")
        yield f"Not scored because of a fault ({cases}), and tried again on the next go:"
        for fault in result.faults[:_CASES_LISTED]:
            yield _wrapped(f"{fault.id}: {fault.error}", "  ")
        yield from _more(result.faults)
    if result.unfinished:
        yield f"Not run yet: {wording.count(result.unfinished, 'case')}."


def _more(listed: Sequence[object]) -> Iterator[str]:
    if len(listed) > _CASES_LISTED:
        yield f"  and {len(listed) - _CASES_LISTED:,} more, which the JSON result lists."


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        one_line(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_on_hyphens=False,
    )
