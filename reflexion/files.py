"""Reads users' text files and tables the way that editors and spreadsheets really save them."""

import codecs
import csv
import io
import json
import re
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from reflexion.errors import SetupError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 200 * MEGABYTE

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
    ((codecs.BOM_UTF8,), "utf-8-sig"),
)
_BINARY_STARTS = (b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_WESTERN_SYMBOLS = "£€¥°±µ½¼¾×§©®™•…–—‘’“”\xa0".encode("cp1252")
# In a tie the comma loses, since it is the likeliest to be part of the text.
_DELIMITERS = "\t;|,"
_SEPARATOR_LINE = re.compile(r'\A"?sep=(.)"?[,;\t]*$', re.IGNORECASE | re.MULTILINE)
_BETWEEN_RECORDS = re.compile(r"(?:[\s,\ufeff]+|(?://|#|```).*)*")
_CODE_FENCE = re.compile(r"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)
# An array that closes on its first line with more lines to come is a row of JSONL.
_ARRAY_OPENING = re.compile(r"\[(?!.*\][ \t]*\n\s*[\[{])")
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
_SAMPLE_ROWS = 50
_MOST_REPAIRS = 20
_JSON = json.JSONDecoder(strict=False)

Cells = list[str]


@dataclass
class Row:
    """One record. Keys are stripped and lower-cased; `error` says why a bad row has no values."""

    line: int
    values: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass
class Table:
    """Delimited text. Each row is its line number and its cells, or None for a broken quote."""

    above_header: list[Cells]
    header: Cells
    rows: Iterator[tuple[int, Cells | None]]


def decode(data: bytes, declared: str | None = None) -> str:
    """Text with `\\n` line endings. `declared` is believed only where the data is not Unicode."""
    text = data.decode(_encoding(data, declared), errors="replace")
    return text.lstrip("\ufeff").rstrip("\x00\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes, declared: str | None) -> str:
    for marks, encoding in _MARKS:
        if data.startswith(marks):
            return encoding
    even, odd = data[:4096:2], data[1:4096:2]
    if odd.count(0) > len(odd) / 4 > even.count(0) * 4:
        return "utf-16-le"
    if even.count(0) > len(even) / 4 > odd.count(0) * 4:
        return "utf-16-be"
    try:
        data.decode()
    except UnicodeDecodeError as error:
        # The first accented letter can come long after the part that a detector would look at.
        start = data.rfind(b"\n", 0, max(error.start - 2000, 0)) + 1
        return _legacy_encoding(data[start : error.start + 100_000], declared)
    return "utf-8"


def _legacy_encoding(sample: bytes, declared: str | None) -> str:
    import chardet

    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 4 * damaged:
        return "utf-8"
    if declared and not re.match(r"(?i)utf|(us-)?ascii|iso-?8859-1$|latin-?1$", declared):
        try:
            b"a".decode(declared, errors="replace")
        except (LookupError, ValueError):
            pass
        else:
            return declared
    # English with a few symbols gives a detector nothing to go on, and "£5" would become "Ł5".
    if sample.translate(None, _WESTERN_SYMBOLS).isascii():
        return "cp1252"
    eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    usual = chardet.detect(sample, encoding_era=eras, prefer_superset=True)
    # Excel's "Macintosh" and "MS-DOS" formats are rare, so they must win clearly.
    rare = chardet.detect(sample, include_encodings=["cp1252", "mac_roman", "cp850"])
    best = rare if rare["confidence"] > 1.3 * usual["confidence"] else usual
    return best["encoding"] or "cp1252"


def read_bytes(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's content. A file over `limit` is refused without being read."""
    file = Path(path).expanduser()
    try:
        status = file.stat()
        if stat.S_ISDIR(status.st_mode):
            raise SetupError(f"{path} is a folder. Name a file in it.")
        if status.st_size <= limit:
            # A pipe has no size until it is read.
            with file.open("rb") as stream:
                data = stream.read(None if stat.S_ISREG(status.st_mode) else limit + 1)
            if len(data) <= limit:
                return data
    except FileNotFoundError:
        raise SetupError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise SetupError(f"{path} cannot be read ({error.strerror}). Check its access.") from None
    raise SetupError(f"{path} is over the limit of {limit // MEGABYTE} MB. Split it into parts.")


def read_text(path: str | Path, limit: int = MAX_FILE_BYTES) -> str:
    data = read_bytes(path, limit)
    if not data.startswith(_BINARY_STARTS):
        text = decode(data)
        start = text[:8192]
        if len(_CONTROL.findall(start)) <= 1 + len(start) // 50:
            return text
    raise SetupError(f"{path} is not a text file. Save it as UTF-8 text, CSV or JSONL.")


def read_unfenced(path: str | Path) -> str:
    """The text without the code fence that data pasted from a chat has around it."""
    text = read_text(path)
    return _CODE_FENCE.sub("", text) if re.match(r"\s*```", text) else text


def read_rows(path: str | Path, expect: Sequence[str] = ()) -> list[Row]:
    """The records of a CSV, TSV, JSONL or JSON file. `expect` names columns of the header."""
    text = read_unfenced(path).replace("\xa0", " ")
    suffix = Path(path).suffix.lower()
    looks_like_json = re.match(r"\s*(\{|\[\s*[{\"\]])", text) and suffix not in (".csv", ".tsv")
    if looks_like_json or suffix in (".json", ".jsonl", ".ndjson"):
        return _unwrapped(list(json_rows(text)), {_key(name) for name in expect})
    table = parse_table(text, expect)
    names = [_key(name) for name in table.header]
    return [_table_row(line, cells, names) for line, cells in table.rows]


def _unwrapped(rows: list[Row], wanted: set[str]) -> list[Row]:
    """The records inside a lone object such as {"cases": [...]}, where they have the columns."""
    if len(rows) == 1 and wanted and wanted.isdisjoint(rows[0].values):
        for value in rows[0].values.values():
            inner = list(json_rows(json.dumps(value))) if isinstance(value, list) else []
            if any(wanted.intersection(row.values) for row in inner):
                return [Row(rows[0].line, row.values, row.error) for row in inner]
    return rows


def _key(name: str) -> str:
    return " ".join(name.split()).lower()


def _table_row(line: int, cells: Cells | None, names: list[str]) -> Row:
    if cells is None:
        return Row(line, error="a quotation mark is never closed")
    if len(cells) > len(names):
        counts = f"it has {len(cells)} cells but the header has {len(names)}"
        return Row(line, error=f"{counts}; put quotes around text that holds the separator")
    values: dict[str, Any] = {}
    for name, cell in zip(names, cells + [""] * (len(names) - len(cells)), strict=True):
        if name and not values.get(name):
            values[name] = cell
    return Row(line, values)


def json_rows(text: str) -> Iterator[Row]:
    """The objects of JSONL, of a JSON array, or of JSON objects that each span several lines."""
    position, end = _skip(_BETWEEN_RECORDS, text, 0), len(text)
    if opening := _ARRAY_OPENING.match(text, position):
        position, end = opening.end(), len(text.rstrip().removesuffix("]"))
    line, counted = 1, 0
    while (position := _skip(_BETWEEN_RECORDS, text, position)) < end:
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _json_value(text, position)
        except (ValueError, RecursionError) as error:
            yield Row(line, error=f"it is not valid JSON ({getattr(error, 'msg', 'too large')})")
            next_record = re.compile(r"\n[ \t]*\{" if opening else r"\n(?![\s}\]])")
            found = next_record.search(text, position)
            position = found.start() if found else end
            continue
        if isinstance(value, dict):
            yield Row(line, {_key(name): item for name, item in value.items()})
        else:
            yield Row(line, error='it is not a JSON object such as {"name": "value"}')


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _json_value(text: str, start: int) -> tuple[Any, int]:
    # A JSON error counts the lines before it, so a window keeps many bad rows from being quadratic.
    size, repairs = 4096, 0
    window = text[start : start + size]
    while True:
        try:
            value, length = _JSON.raw_decode(window)
        except json.JSONDecodeError as error:
            comma = window.rfind(",", 0, error.pos + 1)
            cut_short = error.msg.startswith("Unterminated") or error.pos > size - 16
            if cut_short and len(window) == size:
                window += text[start + size : start + size * 8]
                size *= 8
            elif repairs < _MOST_REPAIRS and comma >= 0 and _TRAILING_COMMA.match(window, comma):
                window, repairs = f"{window[:comma]} {window[comma + 1 :]}", repairs + 1
            else:
                raise
        else:
            return value, start + length


def parse_table(text: str, expect: Sequence[str] = ()) -> Table:
    """Find the separator and the header. Blank rows and repeats of the header are left out."""
    delimiters = _DELIMITERS
    if (stated := _SEPARATOR_LINE.match(text)) and stated[1] not in '" ':
        delimiters, text = stated[1], text[stated.end() :]
    wanted = {_key(name) for name in expect}
    csv.field_size_limit(MAX_FILE_BYTES)
    lines = io.StringIO(text).readlines()
    samples = {mark: _sample(lines, mark) for mark in delimiters}
    delimiter = max(delimiters, key=lambda mark: _fit(samples[mark], wanted))
    sample = samples[delimiter]
    if not sample:
        return Table([], [], iter(()))
    index = _header_index(sample, wanted)
    header_line, header = sample[index]
    if len(header) == 1 and not lines[header_line - 1].rstrip("\n").endswith(delimiter):
        # In a list with one column, a comma is part of the text.
        delimiter = "\x1f"
    rows = (
        (line, cells)
        for line, cells in _split(lines, delimiter)
        if line > header_line and cells != header
    )
    return Table([cells for _, cells in sample[:index]], header, rows)


def _sample(lines: list[str], delimiter: str) -> list[tuple[int, Cells]]:
    return [(n, cells) for n, cells in islice(_split(lines, delimiter), _SAMPLE_ROWS) if cells]


def _split(lines: list[str], delimiter: str) -> Iterator[tuple[int, Cells | None]]:
    def record(first: int, last: int, strict: bool) -> tuple[Cells, int]:
        source = (lines[number] for number in range(first, last))
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=strict)
        return [cell.strip() for cell in next(reader)], reader.line_num

    start = 0
    while start < len(lines):
        try:
            cells, length = record(start, len(lines), strict=True)
        except csv.Error:
            # A stray quotation mark spoils its own line, and must not swallow those after it.
            length = 1
            if lines[start].count('"') % 2:
                cells = []
                yield start + 1, None
            else:
                cells, _ = record(start, start + 1, strict=False)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield start + 1, cells
        start += length


def _usual_width(sample: list[tuple[int, Cells]]) -> tuple[int, int]:
    """How many rows have the commonest width above one, and that width."""
    widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 1))


def _named(cells: Cells, wanted: set[str]) -> int:
    return len(wanted.intersection(map(_key, cells)))


def _fit(sample: list[tuple[int, Cells]], wanted: set[str]) -> tuple[int, int, int]:
    return max((_named(cells, wanted) for _, cells in sample), default=0), *_usual_width(sample)


def _header_index(sample: list[tuple[int, Cells]], wanted: set[str]) -> int:
    named = [_named(cells, wanted) for _, cells in sample]
    if any(named):
        return named.index(max(named))
    rows, width = _usual_width(sample)
    if rows < 2 or rows * 2 < sum(len(cells) == 1 for _, cells in sample):
        return 0
    for index, (line, cells) in enumerate(sample[:-1]):
        next_line, below = sample[index + 1]
        is_note = cells[0].startswith("# ") or (next_line > line + 1 and len(cells) < width)
        names_below = len(below) == width and all(any(map(str.isalpha, cell)) for cell in below)
        groups_columns = names_below and ("" in cells[1:] or len(cells) < width)
        if len(cells) > width / 2 and not is_note and not groups_columns:
            return index
    return 0
