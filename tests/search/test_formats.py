import json
import shutil
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflexion import files
from reflexion.errors import SetupError
from reflexion.search.documents import markup
from reflexion.search.documents.pdf import read_pdf
from tests.search.helpers import docx, filler, find, opened, pdf, placed, scanned, write

HEADER = ["Station", "Opened", "Depth in metres"]
ROWS = [[f"Stop {n}", str(1900 + n % 90), str(n % 40)] for n in range(300)]
ROWS[250] = ["Quillfield", "1987", "58"]
LEFT = [
    "The harbour wall was begun in spring and",
    "took eleven seasons to finish, because the",
    "stone had to be carried from the north and",
    "every winter undid some of the work. Its",
]
RIGHT = [
    "final height is nineteen metres, which is",
    "more than the plans allowed for, and the",
    "town paid off the loan only after a century",
    "of tolls on every boat that sheltered there.",
]


def best(query):
    return find(opened(docs="docs"), query)[0]


def html_table(rows):
    return "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)


TABLES = {
    "t.csv": "Depths, 2026\n\n" + "\n".join(";".join(row) for row in [HEADER, *ROWS]),
    "t.TSV": "\r\n".join("\t".join(row) for row in [HEADER, *ROWS]),
    "t.md": "\n".join("|".join(["", *row, ""]) for row in [HEADER, ["-"] * 3, *ROWS]),
    "t.html": f"<table>{html_table([HEADER, *ROWS])}</table>",
    "t.docx": docx("# Stations", [HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_row_far_below_its_header_comes_with_the_header(name):
    write(name, TABLES[name])
    lines = best("How deep is Quillfield?").text.split("\n")
    assert "Station: Quillfield; Opened: 1987; Depth in metres: 58" in lines


def test_a_row_of_units_joins_the_header():
    write("t.csv", "Part,Mass,Price\n,kg,[$]\nAxle,12,40\n")
    assert best("axle").text == "Part: Axle; Mass (kg): 12; Price ($): 40"


def test_a_form_of_names_and_values_has_no_header():
    write("form.docx", docx([["Tenant", "Quill Ltd"], ["City", "Leeds"], ["Rent", "900"]]))
    assert best("rent").text == "Tenant: Quill Ltd\nCity: Leeds\nRent: 900"


def test_merged_cells_reach_every_row_and_column():
    write(
        "t.html",
        "<table><tr><th rowspan=2>Region<th colspan=2>Sales<tr><th>2024<th>2025"
        "<tr><td rowspan=2>North<td>1<td>2<tr><td>3<td>4</table>",
    )
    assert best("north").text.endswith("Region: North; Sales 2024: 3; Sales 2025: 4")


def test_the_page_with_the_answer_beats_a_bibliography_full_of_keywords():
    works = [f"Author{n}, A. ({1990 + n}). Lichen growth rate: lichen growth." for n in range(25)]
    answer = ["We measured the lichen for nine years.", "Its growth was 0.4 mm a year."]
    write(
        "paper.PDF", pdf(placed(["A field study."]), placed(answer), placed(["References", *works]))
    )
    found = find(opened(docs="docs"), "What is the lichen growth rate?")
    assert (found[0].source, found[0].page) == ("docs/paper.PDF", 2)
    assert "0.4 mm" in found[0].text
    assert 3 in [passage.page for passage in found]


@pytest.mark.parametrize("drawn", ["by column", "line by line", "right column first"])
def test_two_columns_are_read_in_order_however_they_were_drawn(drawn):
    left, right = placed(LEFT), placed(RIGHT, x=320)
    texts = {
        "by column": left + right,
        "line by line": [text for pair in zip(left, right, strict=True) for text in pair],
        "right column first": right + left,
    }[drawn]
    write("wall.pdf", pdf([(200, 750, "A Short History of the Harbour Wall"), *texts]))
    assert " ".join(LEFT + RIGHT) in " ".join(best("harbour wall height").text.split())


def test_the_rows_of_a_pdf_table_are_not_mistaken_for_columns():
    rows = [
        (f"Northern depot number {n} in Leeds", f"Managed by the team of site {n}")
        for n in range(6)
    ]
    cells = [
        (x, 700 - 14 * n, row[i]) for n, row in enumerate(rows) for i, x in enumerate((72, 320))
    ]
    write("depots.pdf", pdf(cells))
    assert " ".join(rows[3]) in best("depot").text


def test_a_hyphen_at_the_end_of_a_pdf_line_stays_only_where_it_belongs():
    lines = ["Self-locking nuts of alu-", "minium are self-", "locking, says Anglo-", "Swiss Ltd."]
    write("nuts.pdf", pdf(placed(lines)))
    expected = "Self-locking nuts of aluminium are self-locking, says Anglo-Swiss Ltd."
    assert best("aluminium").text == expected


def test_a_scan_is_named_without_tesseract_and_read_once_it_is_there(monkeypatch):
    write("scan.pdf", scanned(pdf(placed(["The lighthouse was built in 1874."], x=20, top=750))))
    write("note.txt", "Something else.")
    with monkeypatch.context() as bare:
        bare.setenv("PATH", "")
        (warning,) = opened(docs="docs").warnings
    assert "docs/scan.pdf" in warning and "Install Tesseract" in warning
    if not shutil.which("tesseract"):
        pytest.skip("Tesseract is not installed")
    found = best("lighthouse")
    assert (found.text, found.page) == ("The lighthouse was built in 1874.", 1)


def test_a_saved_page_loses_its_navigation_and_keeps_its_title_and_date():
    write(
        "page.htm",
        '<html><head><meta charset="koi8-r"><title>Tides</title>'
        '<meta property="article:published_time" content="2024-05-03T10:00:00Z"></head><body>'
        '<nav>Home</nav><div class="menu"><a href="/a">Pricing</a> <a href="/b">Careers</a></div>'
        f"<script>track()</script><main><h1>Tides</h1><p>{filler(12)}</p><h2>Volume</h2>"
        "<p>The <b>bay</b> (залив) holds 10<sup>9</sup> litres.</p></main>"
        "<footer>All rights reserved by the owners</footer></body></html>".encode("koi8-r"),
    )
    sources = opened(docs="docs")
    found = find(sources, "bay litres")[0]
    assert found.text == "The bay (залив) holds 10^9 litres."
    assert (found.title, found.section, found.date) == ("Tides", "Volume", "2024-05-03")
    assert find(sources, "home pricing careers track reserved") == []


def test_markdown_is_read_as_plain_text_under_its_headings():
    write(
        "guide.md",
        "---\ntitle: Field guide\ndate: 2025-01-02\n---\n## Birds\n### Wrens\n"
        "The **wren** weighs\n[9 grams](https://a.example/wren).\n\n```\n# not a heading\n```\n",
    )
    found = best("wren")
    assert found.text == "The wren weighs 9 grams.\n\n# not a heading"
    assert (found.title, found.section, found.date) == ("Field guide", "Birds: Wrens", "2025-01-02")


def test_each_record_has_its_own_source_and_a_bad_line_is_named():
    records = [{"title": "Ash", "text": "A tall tree."}, {"Title": "Yew", "Text": "An old tree."}]
    write("trees.jsonl", "\n{oops\n".join(map(json.dumps, records)))
    sources = opened(docs="docs")
    found = {(passage.title, passage.source) for passage in find(sources, "tree")}
    assert found == {("Ash", "docs/trees.jsonl#1"), ("Yew", "docs/trees.jsonl#3")}
    assert "docs/trees.jsonl: line 2" in sources.warnings[0]


@pytest.mark.parametrize(
    ("text", "encoding", "query"),
    [
        ("Les œuvres complètes de l’été sont très appréciées à Genève.", "cp1252", "oeuvres"),
        ("Die Straße führt über die Brücke.", "utf-16", "STRASSE"),
        ("Η γέφυρα άνοιξε το 2004.", "utf-8-sig", "γεφυρα"),
        ("Новый мост через реку был открыт в прошлом году весной.", "cp1251", "мост"),
        ("東京タワーの高さは三百三十三メートルです。", "shift_jis", "タワーの高さは？"),
        ("长江是中国最长的河流。", "utf-8", "河"),
        ("서울은 대한민국의 수도이다.", "utf-8", "수도"),
        ("กรุงเทพเป็นเมืองหลวงของประเทศไทย", "utf-8", "เมืองหลวง"),
        ("It employs 1,200 people.", "utf-8", "1200"),
    ],
)
def test_other_scripts_and_encodings_are_searchable(text, encoding, query):
    write("a.txt", text.encode(encoding))
    write("b.txt", "Unrelated words.")
    assert [passage.text for passage in find(opened(docs="docs"), query)] == [text]


def test_bad_files_are_named_and_the_rest_are_read(monkeypatch):
    monkeypatch.setattr(markup, "MAX_UNPACKED_BYTES", files.MEGABYTE)
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -1 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    reasons = {
        write("cut.pdf", b"%PDF-1.4 and no more"): "damaged",
        write(
            "locked.pdf", pdf(placed(["Secret."]), trailer=f"{lock} /ID [<00> <00>]")
        ): "encrypted",
        write("cut.docx", docx("Text.")[:60]): "damaged",
        write("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(99)): "encrypted",
        write("packed.docx", docx("a" * 2_000_000)): "unpacks to over the limit of 1 MB",
        write("program.txt", bytes(range(256))): "not a text file",
        write("empty.md", ""): "holds no text",
        write("sheet.xlsx", b"PK"): "other types",
        (huge := write("huge.txt", "")): "over the limit of 200 MB",
    }
    with huge.open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    write("good.txt", "The ferry leaves at noon.")
    for _ in ("first indexing", "reopening"):
        sources = opened(docs="docs")
        assert len(sources.warnings) == len(reasons)
        for path, reason in reasons.items():
            assert any(path.as_posix() in line and reason in line for line in sources.warnings)
        assert find(sources, "ferry")[0].source == "docs/good.txt"


TAGS = ["<table>", "</table>", "<tr>", "<td colspan=2>", "<th rowspan=0>", "<td>", "<h1>", "</h1>"]
TAGS += ["<h2>", "</h2>", "<pre>", "<li>", "<sup>", "<!--", "-->", "|", "|-|-|", "\n", "# ", "\x1b"]


@given(st.lists(st.sampled_from(TAGS) | st.text(max_size=4), max_size=25).map("".join))
def test_any_markup_gives_clean_passages(text):
    for document in (markup.read_markdown(text), markup.read_html(text.encode())):
        assert all(part.text.strip() and "\x1b" not in part.text for part in document.parts)


def test_a_pdf_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("reflexion.search.documents.pdf.MAX_UNPACKED_MB", 1)
    packed = zlib.compress(b" " * 2_000_000)
    data = b"%PDF-1.4\n1 0 obj <</Filter /FlateDecode>>\nstream\n" + packed + b"\nendstream"
    with pytest.raises(SetupError, match="unpacks to over the limit of 1 MB"):
        read_pdf(data, "packed.pdf")
