"""Reads Markdown, Word and HTML. Each becomes plain HTML first, so one walk serves all three."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import lxml.html
from lxml.etree import LxmlError

from reflexion.errors import SetupError
from reflexion.files import MEGABYTE, decode
from reflexion.search.documents.parts import Document, Part, prose_parts, table_parts
from reflexion.search.text import iso_date, one_line

MAX_UNPACKED_BYTES = 50 * MEGABYTE

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"li", "dt", "dd", "br", "tr"}
_PARAGRAPHS = {"p", "div", "ul", "ol", "dl", "blockquote", "section", "article", "figure", "hr"}
_UNSEEN = "//script|//style|//noscript|//template|//svg|//*[@hidden]"
_NAVIGATION = (
    "//nav|//body/header[not(.//h1)]|//body/footer"
    "|//*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    "|//sup[contains(@class, 'reference')]|//*[contains(@class, 'mw-editsection')]"
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.DOTALL)
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)
_SPACE = re.compile(r"\s+")
_MOST_SPANNED = 100


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt

    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        pairs = re.findall(r"(?m)^(title|date):[ \t]*(.+)", front[1])
        fields = {name: value.strip("\"' ") for name, value in pairs}
        others = [line for line in front[1].split("\n") if line.partition(":")[0] not in fields]
        text = "  \n".join(others) + "\n\n" + text[front.end() :]
    tree = _parse(MarkdownIt("commonmark").enable("table").render(text))
    title = fields.get("title") or _first(tree, "//h1")
    return Document(_parts(tree), title, iso_date(fields.get("date")))


def read_docx(data: bytes, name: str) -> Document:
    import mammoth

    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise SetupError(
            f"{name} is encrypted, or in the old Word format. Save it as DOCX with no password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # Pictures are never unpacked, and zipfile stops reading a member at its stated size.
        members = [member for member in archive.infolist() if not _is_media(member.filename)]
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // MEGABYTE
        raise SetupError(f"{name} unpacks to over the limit of {limit} MB. Split it into parts.")
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map="p[style-name='Title'] => h1.title:fresh",
        convert_image=lambda image: [],
    ).value
    tree = _parse(html)
    _drop(tree, "//a[contains(@href, 'note-')][starts-with(@href, '#')]")
    return Document(_parts(tree), _first(tree, "//h1[@class='title']"))


def _is_media(member: str) -> bool:
    return "/media/" in member and not member.endswith((".xml", ".rels"))


def read_html(data: bytes, declared: str | None = None) -> Document:
    import trafilatura

    if not declared and (stated := _CHARSET.search(data[:4096])):
        declared = stated[1].decode()
    page = _parse(decode(data, declared))
    title = _first(page, "//title") or _first(page, "//h1")
    dates = page.xpath(
        "//meta[@property='article:published_time' or @name='date' or @itemprop='datePublished'"
        " or @name='citation_publication_date']/@content"
    )
    _drop(page, _NAVIGATION)
    whole = _parts(page)
    article = trafilatura.extract(page, output_format="html", include_comments=False)
    main = _parts(_parse(article or ""))
    return Document(_choose(main, whole), title, iso_date(dates[0]) if dates else None)


def _choose(main: list[Part], whole: list[Part]) -> list[Part]:
    return main or whole


def _parse(html: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    except LxmlError:
        return lxml.html.Element("html")
    _drop(tree, _UNSEEN)
    return tree


def _drop(tree: Any, xpath: str) -> None:
    for element in tree.xpath(xpath):
        if element.getparent() is not None:
            element.drop_tree()


def _first(tree: Any, xpath: str) -> str | None:
    return next((one_line(element.text_content()) for element in tree.xpath(xpath)), None)


def _parts(tree: Any) -> list[Part]:
    parts: list[Part] = []
    section: str | None = None
    pending: list[str] = []

    def flush() -> list[Part]:
        text = re.sub(r" ?\n ?(?! )", "\n", "".join(pending))
        pending.clear()
        return prose_parts(re.sub(r"\n{3,}", "\n\n", text), section=section)

    after_heading = False
    for piece in _walk(tree):
        if isinstance(piece, str):
            pending.append(piece)
            after_heading = after_heading and not piece.strip()
        elif piece.tag == "table":
            parts += flush()
            parts += _table(piece, section)
            after_heading = False
        else:
            if not after_heading:
                parts += flush()
            elif section:
                # A heading with nothing under it would otherwise be lost.
                pending.append(f"{section}\n\n")
            section, after_heading = _flat(piece) or None, True
    if after_heading and section:
        pending.append(section)
    return parts + flush()


def _walk(element: Any) -> Iterator[Any]:
    """The text in reading order, with each heading and each table of data as its element."""
    tag = element.tag
    if tag in _HEADINGS or (tag == "table" and _holds_data(element)):
        yield element
    elif tag == "pre":
        yield f"\n\n{element.text_content()}\n\n"
    elif tag != "head":
        edge = "\n\n" if tag in _PARAGRAPHS else " " if tag in ("td", "th") else ""
        # Without a mark, 10<sup>6</sup> would read as 106.
        opening = "^" if tag == "sup" and re.fullmatch(r"[-−]?\d+", element.text or "") else edge
        yield ("\n" if tag in _LINES else opening) + _SPACE.sub(" ", element.text or "")
        for child in element:
            if isinstance(child.tag, str):
                yield from _walk(child)
            yield _SPACE.sub(" ", child.tail or "")
        yield edge


def _flat(element: Any) -> str:
    pieces = [element.text or ""]
    for child in element:
        inner = _walk(child) if isinstance(child.tag, str) else ()
        pieces += [piece if isinstance(piece, str) else f" {_flat(piece)} " for piece in inner]
        pieces.append(child.tail or "")
    return " ".join("".join(pieces).split())


def _rows(table: Any) -> list[Any]:
    return list(table.xpath("./tr|./*/tr"))


def _holds_data(table: Any) -> bool:
    rows = _rows(table)
    return len(rows) > 1 and max(map(len, rows)) > 1 and table.find(".//table") is None


def _grid(rows: list[Any]) -> list[list[str]]:
    """The cells by column, with a merged cell repeated wherever it reaches."""
    cells: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.xpath("./td|./th"):
            while column in cells[index]:
                column += 1
            text, width = _flat(cell), _span(cell, "colspan")
            for reached in cells[index : index + _span(cell, "rowspan")]:
                reached.update(dict.fromkeys(range(column, column + width), text))
            column += width
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in cells]


def _span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "")[:4]
    return min(int(value), _MOST_SPANNED) or 1 if value.isdecimal() else 1


def _table(table: Any, section: str | None) -> Iterator[Part]:
    rows = _rows(table)
    grid = _grid(rows)
    caption = _first(table, "./caption")
    while len(grid) > 2 and len(set(grid[0])) <= 1:
        caption = " ".join(filter(None, [caption, *grid[0][:1]]))
        rows, grid = rows[1:], grid[1:]
    section = one_line(": ".join(filter(None, [section, caption]))) or None
    marked = next((n for n, row in enumerate(rows) if row.find("td") is not None), 1)
    if not marked and max(map(len, grid)) == 2 and not _reads_as_header(grid):
        return table_parts([], ([": ".join(filter(None, row))] for row in grid), section)
    depth = max(marked, 1)
    header = [" ".join(dict.fromkeys(names)) for names in zip(*grid[:depth], strict=False)]
    return table_parts(header, grid[depth:], section)


def _reads_as_header(grid: list[list[str]]) -> bool:
    """Two unmarked columns are either a list under a header, or a form of names and values."""
    figures = [any(map(str.isdigit, row[-1])) for row in grid if row]
    is_year = bool(re.search(r"\b(19|20)\d\d\b", "".join(grid[0])))
    uniform = sum(figures[1:]) >= 0.8 * len(figures[1:])
    return len(grid) > 12 or (uniform and (is_year or not figures[0]))
