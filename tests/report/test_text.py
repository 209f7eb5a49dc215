import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion.report.text import one_line, plain, web_address


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;31mred\x1b[0m", "red"),
        ("\x9b2Jclear", "clear"),
        ("\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]52;c;aGk=\x07copied", "copied"),
        ("\x1b]never ends", "]never ends"),
        ("a\u202eb\u2066c\ud800d\x00\x08", "abcd"),
        ("one\r\ntwo\rthree\n\tfour", "one\ntwo\nthree\n\tfour"),
        ("α, می\u200cخواهم, 👩\u200d🔬", "α, می\u200cخواهم, 👩\u200d🔬"),
    ],
)
def test_plain(text, expected):
    assert plain(text) == expected


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("\x1b\x9b\x07[]m;\ud800")))
def test_plain_leaves_nothing_to_remove(text):
    cleaned = plain(text)
    assert plain(cleaned) == cleaned
    assert all(c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cs") for c in cleaned)


def test_one_line_keeps_within_its_limit():
    assert one_line(" a\n\tb ") == "a b"
    assert one_line("abcdefghijk", 10) == "abcdefg..."


@pytest.mark.parametrize("source", ["https://a.example/x_(y)?q=1&r=2#s", "HTTP://a.example/é"])
def test_web_addresses(source):
    assert web_address(source) == source


@pytest.mark.parametrize(
    "source",
    [
        "javascript:alert(1)//https://a.example",
        "data:text/html,x",
        "file:///notes.md",
        "notes.md",
        "//a.example",
        "https://[broken",
        "https:///no-host",
        "https://a.example/><b>",
        "https://a.example/\x1b[0m",
    ],
)
def test_other_sources_are_not_web_addresses(source):
    assert web_address(source) is None
