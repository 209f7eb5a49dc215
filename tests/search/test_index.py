import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reflexion.errors import SetupError
from reflexion.search.documents import index
from tests.search.helpers import filler, find, opened, write


@pytest.fixture
def reads(monkeypatch):
    names, real = [], index.read_document
    monkeypatch.setattr(index, "read_document", lambda path: names.append(path.name) or real(path))
    return names


def texts(query):
    return sorted(passage.text for passage in find(opened(docs="docs"), query))


def corpus(**records):
    lines = (json.dumps({"title": t.replace("_", " "), "text": x}) for t, x in records.items())
    write("corpus.jsonl", "\n".join(lines))
    return opened(docs="docs")


def test_it_reports_progress_and_what_was_loaded():
    write("a.txt", "One.")
    write("inner/b.md", "Two.")
    write(".git/c.txt", "Hidden.")
    events = []
    sources = opened(docs="docs", on_event=events.append)
    assert events[0] == {"event": "indexing", "done": 0, "total": 2}
    assert events[-2:] == [
        {"event": "indexing", "done": 2, "total": 2},
        {"event": "notice", "message": "Loaded 2 files, 2 passages."},
    ]
    assert (sources.local, sources.search_cost, sources.warnings) == (True, 0, [])
    assert not sources.can_read(find(sources, "one")[0])


def test_only_what_changed_is_read_again(reads):
    for name in "abc":
        write(f"{name}.txt", f"The gate code is {name}1.")
    assert len(texts("gate")) == len(texts("gate")) == len(reads) == 3
    before = Path("docs/a.txt").stat()
    os.utime(write("a.txt", "The gate code is a2."), ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("docs/b.txt").unlink()
    write("d.txt", "The gate code is d1.")
    assert texts("gate") == [f"The gate code is {code}." for code in ("a2", "c1", "d1")]
    assert reads[3:] == ["a.txt", "d.txt"]


def test_an_open_index_outlives_an_update_by_another_run():
    write("a.txt", "The old price.")
    earlier = opened(docs="docs")
    write("a.txt", "The newer price.")
    assert texts("price") == ["The newer price."]
    assert [passage.text for passage in find(earlier, "price")] == ["The old price."]


def test_interrupted_indexing_is_finished_next_time(monkeypatch):
    write("a.txt", "Part one.")
    write("b.txt", "Part two.")
    real = index.read_document

    def interrupted(path):
        if path.name == "b.txt":
            raise KeyboardInterrupt
        return real(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(index, "read_document", interrupted)
        opened(docs="docs")
    assert texts("part") == ["Part one.", "Part two."]


@pytest.mark.parametrize("pattern", ["files.json", "meta.json", "*.term"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"[1")])
def test_a_damaged_index_is_rebuilt(pattern, damage):
    write("a.txt", "Still here.")
    texts("here")
    damage(next(Path("reflexion-home").rglob(pattern)))
    assert texts("here") == ["Still here."]


def test_two_processes_can_index_one_folder_at_once():
    for number in range(200):
        write(f"{number}.txt", f"Crate {number} holds item{number}.")
    script = (
        "from tests.search.helpers import *\n"
        "print(*(p.id for p in find(opened(docs='docs'), 'item77')))"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-c", script]
    both = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(2)]
    printed = [process.communicate()[0].decode().split() for process in both]
    assert printed == [[find(opened(docs="docs"), "item77")[0].id]] * 2


def test_the_paragraph_after_the_best_match_follows_the_five_hits():
    asked, answered = f"Who repaired the zeppelin hangar? {filler(15)}", f"Ms Reed. {filler(15)}"
    write("log.txt", f"{asked}\n\n{answered}\n\n{filler(18)}")
    for number in range(6):
        write(f"{number}.txt", f"Hangar {number} is empty.")
    found = find(opened(docs="docs"), "zeppelin hangar repaired")
    assert (len(found), found[0].text, found[5].text) == (6, asked, answered)


def test_the_next_record_is_not_a_neighbour():
    assert [p.title for p in find(corpus(Ash="A tree.", Cod="A fish."), "tree")] == ["Ash"]


def test_a_name_finds_the_record_of_that_title_first():
    sources = corpus(
        Red_Mill_Band="Red Mill Band is named for Red Mill. Red Mill songs sold well at Red Mill.",
        Red_Mill=f"A building by the river. {filler(10)}",
        The_Who="A group.",
    )
    assert find(sources, "red mill")[0].title == "Red Mill"
    assert find(sources, "The Who")[0].title == "The Who"


def test_a_record_that_the_best_hit_mentions_is_found_with_it():
    others = {f"Painter_{n}": f"A painter born in town {n}." for n in range(9)}
    sources = corpus(Blue_Door="A mural by the painter Ida Voss.", Ida_Voss="From Graz.", **others)
    titles = [p.title for p in find(sources, "Where was the painter of Blue Door born?")]
    assert titles[:2] == ["Blue Door", "Ida Voss"]


@pytest.mark.parametrize("query", ['body:(tide AND "', "tide* OR -[1 TO", "tide " * 5000, "\0tide"])
def test_a_query_is_words_and_never_syntax(query):
    write("a.txt", "The tide turns.")
    assert texts(query) == ["The tide turns."]


def test_sources_outside_the_working_folder_show_only_what_tells_them_apart(monkeypatch):
    roots = [write(f"{year}/notes/a.txt", f"Rain in {year}.").parent.resolve() for year in (1, 2)]
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert find(opened(docs=roots[0]), "rain")[0].source == "notes/a.txt"
    both = {passage.source for passage in find(opened(docs=roots), "rain")}
    assert both == {"1/notes/a.txt", "2/notes/a.txt"}


def test_links_and_overlapping_paths_do_not_repeat_a_file():
    write("a.txt", "Once.")
    Path("docs/loop").symlink_to(Path("docs").resolve())
    events = []
    opened(docs=["docs", "docs/a.txt"], on_event=events.append)
    assert events[-1]["message"] == "Loaded 1 file, 1 passage."


def test_bad_set_up_is_one_line(monkeypatch):
    with pytest.raises(SetupError, match=r"^nowhere does not exist\. Give --docs"):
        opened(docs="nowhere")
    write("cut.pdf", b"junk")
    with pytest.raises(SetupError, match=r"^Nothing in docs could be read\..*cut.pdf is damaged"):
        opened(docs="docs")
    monkeypatch.setenv("REFLEXION_HOME", "docs/cut.pdf")
    with pytest.raises(SetupError, match="set REFLEXION_HOME"):
        opened(docs="docs")
