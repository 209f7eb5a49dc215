"""The page and the notebook fragment in a real browser."""

import shutil

import pytest

from reflexion.report.html import html_report, notebook_html
from reflexion.run import Passage
from tests.report import samples
from tests.report.samples import bridge_run, hostile_run

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 320, "height": 640}
LIGHT, DARK = "rgb(255, 255, 255)", "rgb(22, 24, 29)"


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Open HTML from a file. Any other request, and any breach of its policy, fails the test."""
    file = tmp_path / "report.html"
    seen = []
    listeners = {
        "request": lambda request: seen.append(request.url),
        # A breach is logged as an error. Chromium also logs harmless notes, depending on timing.
        "console": lambda message: message.type == "info" or seen.append(message.text),
    }

    def open_page(html, size=None, scheme="light", media="screen"):
        file.write_text(html, encoding="utf-8")
        tab.set_viewport_size(size or {"width": 1280, "height": 800})
        tab.emulate_media(color_scheme=scheme, media=media)
        tab.goto(file.as_uri())
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert set(seen) == {file.as_uri()}


def notebook(*fragments, body=""):
    return f"<!doctype html><meta charset=utf-8><body {body}><p id=host>Host</p>" + "".join(
        fragments
    )


def style(locator, name):
    return locator.first.evaluate("(node, name) => getComputedStyle(node)[name]", name)


def test_each_marker_opens_the_quote_of_its_own_sentence(show):
    page = show(html_report(bridge_run()))
    assert page.locator("mark:visible").count() == 0
    quotes = []
    for marker in page.locator(".rx-cite").all():
        marker.click()
        quotes.append(page.locator("mark:visible").inner_text())
    assert quotes == [
        samples.FLUTTER,
        samples.GIRDERS,
        samples.OPENED,
        samples.FLUTTER,
        samples.TUNNEL,
    ]


def test_the_keyboard_opens_a_card_and_returns_from_it(show):
    page = show(html_report(bridge_run()))
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    card = page.get_by_role("dialog", name="Supported by this passage").inner_text()
    for part in (samples.INQUIRY.title, "page 14", "1939-03-28", samples.INQUIRY.text):
        assert part in card
    lit = [style(page.locator(f'[data-claim="{n}"]'), "backgroundColor") for n in range(3)]
    assert lit[0] == lit[2] != lit[1]

    page.keyboard.press("Escape")
    assert page.get_by_role("dialog").count() == 0
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.locator("mark:visible").inner_text() == samples.OPENED


def test_an_unverified_sentence_stands_out_without_colour_and_gives_its_reason(show):
    page = show(html_report(bridge_run()))
    sentence = page.locator(".rx-claim.rx-unsupported")
    assert sentence.inner_text() == "The replacement cost $14 million"
    assert style(sentence, "textDecorationLine") == "underline"
    page.get_by_role("button", name="[unverified]").click()
    assert "No passage gives the number 14." in page.get_by_role("dialog").inner_text()
    page.get_by_role("button", name="Close").click()
    assert page.get_by_role("dialog").count() == 0


def test_a_phone_shows_the_quote_of_a_long_passage_and_never_scrolls_sideways(show):
    filler = "Words around it. " * 150
    passage = Passage(source="https://a.example/" + "x" * 200, text=f"{filler}It fell. {filler}")
    run = bridge_run(
        answer=f"It fell [1].\n\n```\n{'y' * 200}\n```\n\n{'|wide' * 20}|\n{'|-:' * 20}|",
        claims=[samples.supported("It fell.", (1, passage, "It fell."))],
        references=[samples.reference(1, passage)],
        passages=[passage],
    )
    page = show(html_report(run), PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator(".rx-cite").click()
    playwright.expect(page.locator("mark")).to_be_in_viewport(ratio=0.9)


def test_dark_on_screen_but_light_in_print(show):
    html = html_report(bridge_run())
    assert style(show(html, scheme="dark").locator("body"), "backgroundColor") == DARK
    printed = show(html, scheme="dark", media="print")
    assert style(printed.locator("body"), "backgroundColor") == LIGHT
    assert printed.locator("blockquote:visible").count() == 4


@pytest.mark.parametrize("view", [html_report, lambda run: notebook(notebook_html(run))])
def test_hostile_text_does_nothing(show, view):
    page = show(view(hostile_run()))
    page.locator(".rx-cite").click()
    assert "<script>" in page.locator("mark:visible").inner_text()
    assert page.locator("a, img, script").count() == 0
    assert page.evaluate("window.hacked") is None


def test_fragments_keep_to_themselves_and_follow_the_notebooks_theme(show):
    run = bridge_run()
    html = notebook(notebook_html(run), notebook_html(run), body="data-jp-theme-light=false")
    page = show(html)
    first, second = page.locator(".reflexion-run").all()
    second.locator(".rx-cite").nth(1).click()
    assert second.locator("mark:visible").inner_text() == samples.GIRDERS
    assert first.locator("mark:visible").count() == 0
    assert style(first, "backgroundColor") == DARK
    assert style(page.locator("#host"), "marginTop") == "16px"
