import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from reflexion.report.inert import escape, inert
from reflexion.report.markdown import answer_with_references, markdown_report
from reflexion.report.text import one_line
from tests.report.samples import FLUTTER, bridge_run, empty_run, hostile_run, markdown_soup

# The most trusting renderer that a reader might use.
VIEWER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
VIEWER.validateLink = lambda url: True


def live_parts(markdown):
    blocks = VIEWER.parse(markdown)
    tokens = blocks + [child for block in blocks for child in block.children or ()]
    return [t for t in tokens if t.type in ("html_block", "html_inline", "image", "link_open")]


def test_the_message_is_the_answer_and_a_line_for_each_reference():
    run = bridge_run()
    assert str(run).splitlines() == [
        *run.answer.splitlines(),
        "",
        "References:",
        "",
        "- [1] Report of the Board of Inquiry, reports/inquiry.pdf, Findings, page 14, 1939-03-28",
        f"- [2] Harlow Narrows Bridge: a short history, <{run.references[1].source}>, 2021-05-04",
    ]


def test_no_references_no_list():
    assert answer_with_references(empty_run(answer="It is so [unverified].")) == (
        "It is so [unverified]."
    )


def test_an_empty_answer_says_why():
    assert "No answer" in str(empty_run())
    assert "interrupted" in markdown_report(empty_run())


def test_the_report_holds_the_whole_run():
    run = bridge_run(warnings=["A search timed out."])
    report = markdown_report(run)
    for part in (
        f"# {run.question}",
        "**Partly supported.** 4 of 5 claims",
        run.answer,
        "- The replacement cost $14 million.\n  - No passage gives the number 14.",
        "- Who paid for the replacement?",
        "- A search timed out.",
        "### First draft: not checked",
        "### Round 2: partly supported, returned",
        "4,210 tokens in",
    ):
        assert part in report
    assert report.count(FLUTTER) == 1
    assert [link.attrs["href"] for link in live_parts(report)] == [run.references[1].source]


@pytest.mark.parametrize("view", [markdown_report, answer_with_references])
def test_hostile_text_is_shown_but_inert(view):
    markdown = view(hostile_run())
    assert live_parts(markdown) == []
    assert "&lt;script&gt;window.hacked=1" in VIEWER.render(markdown)
    assert not {"\x1b", "\u202e", "\ud800"} & set(markdown)


@pytest.mark.parametrize(
    "answer",
    [
        "Use `List<int>` or ``a`b`` [1].",
        "## Steps\n\n1. **Open** it [1].\n   - *Then* wait.\n2. Close it.\n\n> `<b>`\n\n---",
        "```html\n<img src=x>\n```\n\nDone [2].",
        "| a | b |\n|---|---|\n| `<i>` | `x\\|y` [1] |",
    ],
)
def test_formatting_and_code_survive(answer):
    assert VIEWER.render(inert(answer)) == VIEWER.render(answer)


def test_an_open_fence_does_not_swallow_the_references():
    rendered = VIEWER.render(str(bridge_run(answer="```python\nx = 1")))
    assert "<p>References:</p>" in rendered


@given(markdown_soup)
def test_no_text_comes_alive(text):
    assert live_parts(inert(text)) == []
    assert live_parts(markdown_report(hostile_run(text))) == []


@given(markdown_soup)
def test_escaped_text_renders_as_itself(text):
    tokens = VIEWER.parse(escape("" if text.isspace() else text))
    shown = "".join(child.content for token in tokens for child in token.children or ())
    assert shown == one_line(text)


def test_endless_nesting_falls_back_to_text():
    assert live_parts(inert("*a " * 1000 + "<b>" + " a*" * 1000)) == []
