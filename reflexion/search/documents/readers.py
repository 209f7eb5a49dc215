"""Chooses a reader by extension. Text, tables and records are read here."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from reflexion import files
from reflexion.search.documents.parts import Document, Part, plain_parts, table_parts
from reflexion.search.text import WHOLE_CHARACTERS, clean, iso_date, one_line, split

MAX_MARKUP_BYTES = 30 * files.MEGABYTE

_TEXT_KEYS = ("text", "content", "contents", "body", "page_content", "abstract")


def _text(path: Path) -> Document:
    return Document(plain_parts([(None, files.read_text(path))]))


def _table(path: Path) -> Document:
    table = files.parse_table(files.read_unfenced(path))
    document = Document()
    caption = one_line(" ".join(cell for row in table.above_header for cell in row)) or None

    def rows() -> Iterator[list[str]]:
        broken, empty = [], True
        for line, cells in table.rows:
            empty = False
            if cells is None:
                broken.append(files.Row(line, error="a quotation mark is never closed"))
            else:
                yield cells
        document.problems += _bad_rows(path, broken)
        if empty:
            yield table.header

    document.parts = table_parts(table.header, rows(), caption)
    return document


def _records(path: Path) -> Document:
    text = files.read_unfenced(path)
    document = Document()

    def parts() -> Iterator[Part]:
        broken = []
        for number, row in enumerate(files.json_rows(text), 1):
            if row.error:
                broken.append(row)
            else:
                yield from _record_parts(row.values, number)
        document.problems += _bad_rows(path, broken)

    document.parts = parts()
    return document


def _record_parts(record: dict[str, Any], number: int) -> Iterator[Part]:
    body = next((record[key] for key in _TEXT_KEYS if record.get(key)), None)
    if body is None and not any(key in record for key in _TEXT_KEYS):
        body = "; ".join(f"{key}: {_written(value)}" for key, value in record.items())
    title = one_line(record.get("title") or record.get("name")) or None
    date = record.get("date") or record.get("published_date") or record.get("published")
    for text in split(clean(_written(body)), WHOLE_CHARACTERS):
        yield Part(text, title=title, date=iso_date(date) if date else None, record=number)


def _written(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(item.strip() for item in value)
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _bad_rows(path: Path, rows: list[files.Row]) -> list[str]:
    if not rows:
        return []
    others = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    return [f"{path}: line {rows[0].line}{others} left out, as {rows[0].error}. Correct the file."]


def _markdown(path: Path) -> Document:
    from reflexion.search.documents.markup import read_markdown

    return read_markdown(files.read_text(path, MAX_MARKUP_BYTES))


def _html(path: Path) -> Document:
    from reflexion.search.documents.markup import read_html

    return read_html(files.read_bytes(path, MAX_MARKUP_BYTES))


def _docx(path: Path) -> Document:
    from reflexion.search.documents.markup import read_docx

    return read_docx(files.read_bytes(path), str(path))


def _pdf(path: Path) -> Document:
    from reflexion.search.documents.pdf import read_pdf

    return read_pdf(files.read_bytes(path), str(path))


READERS: dict[str, Callable[[Path], Document]] = {
    ".pdf": _pdf,
    ".docx": _docx,
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text", ".rst"), _text),
    **dict.fromkeys((".csv", ".tsv"), _table),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), _records),
}


def read_document(path: Path) -> Document:
    """A file whose extension is unknown is tried as text."""
    return READERS.get(path.suffix.lower(), _text)(path)
