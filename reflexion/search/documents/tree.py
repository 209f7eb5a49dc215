"""Turns a tree of plain HTML into passages, keeping its sections and the shape of its tables."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
from lxml.etree import LxmlError

from reflexion.search.documents.parts import Part, prose_parts, table_parts
from reflexion.search.text import one_line

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"li", "dt", "dd", "br", "tr"}
_PARAGRAPHS = {"p", "div", "ul", "ol", "dl", "blockquote", "section", "article", "figure", "hr"}
_UNSEEN = "//script|//style|//noscript|//template|//svg|//*[@hidden]"
_SPACE = re.compile(r"\s+")
_MOST_SPANNED = 100


def parse(html: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = lxml.html.document_fromstring(html.encode(errors="replace"), parser)
    except LxmlError:
        return lxml.html.Element("html")
    drop(tree, _UNSEEN)
    # Without a mark, 10<sup>6</sup> would read as 106.
    for raised in tree.iter("sup"):
        if re.fullmatch(r"[-−]?\d+", raised.text or ""):
            raised.text = f"^{raised.text}"
    return tree


def drop(tree: Any, xpath: str) -> None:
    for element in tree.xpath(xpath):
        if element.getparent() is not None:
            element.drop_tree()


def first_text(tree: Any, xpath: str) -> str | None:
    return next((one_line(element.text_content()) for element in tree.xpath(xpath)), None)


def tree_parts(tree: Any, title: str | None = None) -> list[Part]:
    parts: list[Part] = []
    section: str | None = None
    pending: list[str] = []
    bare_heading = ""  # The tag of the last heading, while nothing has come under it.

    def flush() -> list[Part]:
        text = re.sub(r"(?m)(?<! ) +$|^ (?! )", "", "".join(pending))
        pending.clear()
        return prose_parts(re.sub(r"\n{3,}", "\n\n", text), section=section)

    for piece in _walk(tree):
        if isinstance(piece, str):
            pending.append(piece)
            bare_heading = "" if piece.strip() else bare_heading
        elif piece.tag == "table":
            parts += [*flush(), *_table(piece, section)]
            bare_heading = ""
        else:
            heading = one_line(_flat(piece))
            if bare_heading and section and piece.tag > bare_heading:
                heading = f"{section}: {heading}"
            elif bare_heading and section:
                pending.append(section)
            parts += flush()
            section, bare_heading = None if heading == title else heading or None, piece.tag
    if bare_heading and (section or not parts):
        pending.append(section or title or "")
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
        yield ("\n" if tag in _LINES else edge) + _SPACE.sub(" ", element.text or "")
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
    return max(1, min(int(value), _MOST_SPANNED)) if value.isdecimal() else 1


def _table(table: Any, section: str | None) -> Iterator[Part]:
    rows = _rows(table)
    grid = _grid(rows)
    caption = first_text(table, "./caption")
    while len(grid) > 2 and len(set(grid[0])) <= 1:
        caption = " ".join(filter(None, [caption, *grid[0][:1]]))
        rows, grid = rows[1:], grid[1:]
    section = one_line(": ".join(filter(None, [section, caption]))) or None
    marked = next((n for n, row in enumerate(rows) if row.find("td") is not None), 1)
    if not marked and max(map(len, grid)) == 2 and not _starts_with_header(rows, grid):
        pairs = (dict.fromkeys(cell.rstrip(":") for cell in row if cell) for row in grid)
        return table_parts([], ([": ".join(pair)] for pair in pairs), section)
    depth = max(marked, 1)
    header = [" ".join(dict.fromkeys(names)) for names in zip(*grid[:depth], strict=False)]
    return table_parts(header, grid[depth:], section)


def _starts_with_header(rows: list[Any], grid: list[list[str]]) -> bool:
    """Two unmarked columns are either a list under a header, or a form of names and values."""
    if len(grid[0]) < 2 or grid[0][0].endswith(":") or rows[0].find("th") is not None:
        return False
    if all(cell.xpath(".//strong|.//b") for cell in rows[0]):
        return True
    figures = [any(map(str.isdigit, row[-1])) for row in grid[1:] if row]
    names_a_column = not any(map(str.isdigit, re.sub(r"\b(19|20)\d\d\b", "", grid[0][1])))
    return names_a_column and (len(grid) > 12 or sum(figures) >= 0.8 * len(figures))
