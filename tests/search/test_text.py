import subprocess
import sys
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from reflexion.search.addresses import Domains, canonical, page_key
from reflexion.search.text import clean, iso_date, split, unwrap
from reflexion.search.words import shorten
from tests.search.helpers import filler

PROSE = st.lists(st.sampled_from(["word", "Name", ". ", "? ", " ", "\n", "\n\n", "字", "é" * 50]))


def squeezed(text):
    return "".join(text.split())


@given(st.text(st.characters() | st.sampled_from("\x1b[]0;m\x07\x9b\r")))
def test_clean_text_has_no_control_characters(text):
    left = {c for c in clean(text) if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")}
    assert left <= {"\n", "\t"}


@given(PROSE.map("".join), st.sampled_from([1, 30, 600]))
def test_splitting_and_unwrapping_lose_nothing(text, times):
    passages = split(unwrap(text * times))
    assert squeezed("".join(passages)) == squeezed(text * times)
    assert all(0 < len(passage) <= 1000 for passage in passages)


def test_wrapped_sentences_are_joined_and_lists_are_not():
    wrapped = "The survey of the estuary was carried out by\nNorth Marine in 1998.\n- mud\n- sand"
    assert unwrap(wrapped) == wrapped.replace("by\n", "by ")
    assert all(passage.endswith("adjourned.") for passage in split(filler(2000)))


@given(PROSE.map("".join) | st.text(), st.integers(5, 100))
def test_a_shortened_query_fits(text, limit):
    query = " ".join((text * 5).split())
    short = shorten(query, limit)
    assert len(short) <= limit and bool(short) == bool(query)
    assert short == query or len(query) > limit


@given(st.text("ab.:/?#&=@[]%\\é1").map("https://{}".format))
def test_any_address_has_a_stable_form_and_only_its_own_host_is_allowed(address):
    assert canonical(canonical(address)) == canonical(address)
    assert page_key(canonical(address)) == page_key(address)
    assert not Domains(["c.example"]).permit(address + "/c.example")


@given(st.text() | st.datetimes().map(str))
def test_any_date_is_kept_short(value):
    assert len(iso_date(value) or "") <= 40


def test_importing_the_package_loads_no_backend():
    heavy = "tantivy", "tavily", "httpx", "trafilatura", "langchain_core", "langchain_community"
    script = f"import sys, reflexion.search; print(*set({heavy}) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
