from html.parser import HTMLParser

import pytest
from hypothesis import given

from reflexion.report.html import html_report, notebook_html
from tests.report.samples import bridge_run, empty_run, hostile_run, markdown_soup

views = pytest.mark.parametrize("view", [html_report, notebook_html])


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if self.lasttag != "style":
            self.text += data

    def values(self, name):
        return [value for key, value in self.attributes if key == name]


def assert_inert(html):
    document = Document(html)
    assert not {"script", "img", "a", "b", "i"} & set(document.tags)
    assert document.tags.count("style") == 1
    assert not [key for key, _ in document.attributes if key.startswith(("on", "src", "style"))]
    assert not {"\x1b", "\u202e", "\ud800"} & set(html)
    assert set(document.values("popovertarget")) <= set(document.values("id"))


@views
def test_hostile_text_stays_text(view):
    html = view(hostile_run())
    assert_inert(html)
    assert "<script>window.hacked=1</script>" in Document(html).text
    assert "{{ 7*7 }}" in Document(html).text


@given(markdown_soup)
def test_no_text_comes_alive(text):
    assert_inert(notebook_html(hostile_run(text)))


@views
def test_only_the_web_address_of_a_reference_is_a_link(view):
    run = bridge_run()
    assert set(Document(view(run)).values("href")) == {run.references[1].source}


@views
@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (empty_run(), ["No answer has been written", "The run was interrupted."]),
        (empty_run(stop_reason=None), ["The run has not finished."]),
        (empty_run(stop_reason="error", error="Bad key."), ["A fault cut", "Bad key."]),
        (empty_run(status="no_evidence", answer="None."), ["No evidence found"]),
        (bridge_run(stop_reason="budget"), ["at its budget", "best answer so far"]),
        (bridge_run(warnings=["A search timed out."]), ["Warnings", "A search timed out."]),
        (bridge_run(passages=[], references=[]), ["not found in the passages stored"]),
    ],
)
def test_a_run_that_went_wrong_says_so(view, run, expected):
    text = Document(view(run)).text
    assert [part for part in expected if part not in text] == []


def test_the_draft_is_labelled_and_the_models_markers_are_gone():
    text = " ".join(Document(html_report(bridge_run())).text.split())
    assert "First draft Not checked" in text
    assert "Round 2 Partly supported the answer above" in text
    assert "[7" not in text


def test_a_run_always_gives_the_same_page():
    assert html_report(bridge_run()) == html_report(bridge_run())


def test_fragments_share_no_ids():
    run = bridge_run()
    ids = Document(run._repr_html_() + run._repr_html_()).values("id")
    assert len(set(ids)) == len(ids) > 0


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("It is 2*3*4, or a*b*c, or 2**3**4.", "It is 2*3*4, or a*b*c, or 2**3**4."),
        ("See [the page](https://a.example/x_(y)).", "See the page (https://a.example/x_(y))."),
        ("A *very* **bold** `a[1]`.", "A very bold a[1]."),
    ],
)
def test_rendering_keeps_the_meaning(answer, shown):
    document = Document(html_report(empty_run(answer=answer)))
    assert shown in document.text
    assert "a" not in document.tags
