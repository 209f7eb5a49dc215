"""The full-text index on disk, kept in step with the files."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import tantivy
from filelock import FileLock, Timeout

from reflexion.errors import SetupError
from reflexion.events import Listener
from reflexion.search.documents.folder import Listing
from reflexion.search.documents.parts import Document, Part, is_bibliography
from reflexion.search.documents.readers import read_document
from reflexion.search.text import clean, one_line
from reflexion.search.words import analyzer, searchable, terms

# Raise this whenever a reader or the schema changes, so that old indexes are not reused.
FORMAT = 1
WRITER_BYTES = 96_000_000
SAVE_EVERY_SECONDS = 30.0
REPORT_EVERY_SECONDS = 0.1
# Tantivy multiplies a score by log2(2 + weight), so a bibliography counts a quarter as much.
BODY_WEIGHT, BIBLIOGRAPHY_WEIGHT = 14, 0


class Entry(TypedDict):
    """What the index holds of one file."""

    path: str
    stamp: str
    passages: int
    problems: list[str]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("file", "name"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("heading", tokenizer_name="terms", index_option="freq")
    builder.add_text_field("body", tokenizer_name="terms")
    builder.add_unsigned_field("position", indexed=True)
    builder.add_unsigned_field("weight", fast=True)
    builder.add_bytes_field("part", stored=True)
    return builder.build()


SCHEMA = _schema()


def file_key(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def name_key(title: str) -> str:
    """A title as someone would search for it: "Mercury (planet)" goes by "Mercury"."""
    return " ".join(terms(re.sub(r" \([^()]*\)$", "", title)))


class Index:
    """A snapshot: another process may update the folder without disturbing it."""

    def __init__(self, listing: Listing, home: Path, on_event: Listener) -> None:
        self._folder = home / "index" / file_key("\0".join(map(str, [FORMAT, *listing.roots])))
        self._listing = listing
        self._on_event = on_event
        self._has_ocr = shutil.which("tesseract") is not None
        self.entries: dict[str, Entry] = {}
        try:
            # The index holds the text of private documents.
            self._folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock = FileLock(self._folder.with_suffix(".lock"))
            try:
                held = lock.acquire(timeout=1)
            except Timeout:
                on_event({"event": "notice", "message": "Waiting for another run's indexing."})
                held = lock.acquire()
            with held:
                self.searcher = self._open_or_rebuild()
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The index cannot be written under {home} ({one_line(error, 100)}). "
                "Free some space, or set REFLEXION_HOME to another folder."
            ) from error

    def _open_or_rebuild(self) -> tantivy.Searcher:
        try:
            saved = json.loads((self._folder / "files.json").read_bytes())
            self.entries = saved["files"]
            if saved["has_ocr"] != self._has_ocr:
                self._distrust([key for key, entry in self.entries.items() if entry["problems"]])
            searcher = self._update()
            if searcher.num_docs == sum(entry["passages"] for entry in self.entries.values()):
                return searcher
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self.entries = {}
        return self._update()

    def _update(self) -> tantivy.Searcher:
        index = tantivy.Index(SCHEMA, str(self._folder))
        index.register_tokenizer("terms", analyzer())
        index.config_reader("manual")
        known = {entry["path"]: entry["stamp"] for entry in self.entries.values()}
        files = self._listing.files
        changed = [path for path, file in files.items() if known.get(path) != file.stamp]
        gone = [file_key(path) for path in known if path not in files]
        if changed or gone:
            writer = index.writer(WRITER_BYTES, num_threads=1)
            try:
                self._write(writer, changed, gone)
            finally:
                writer.wait_merging_threads()
            index.reload()
        return index.searcher()

    def _write(self, writer: tantivy.IndexWriter, changed: list[str], gone: list[str]) -> None:
        # Noted first, so that whatever a killed process leaves half done is done again.
        for path in changed:
            self.entries[file_key(path)] = Entry(path=path, stamp="", passages=0, problems=[])
        self._distrust(gone)
        self._save()
        for key in gone:
            writer.delete_documents_by_term("file", key)
            del self.entries[key]
        saved_at, reported_at = time.monotonic(), 0.0
        for done, path in enumerate(changed):
            if time.monotonic() - reported_at > REPORT_EVERY_SECONDS:
                self._on_event({"event": "indexing", "done": done, "total": len(changed)})
                reported_at = time.monotonic()
            self.entries[file_key(path)] = self._add(writer, path)
            if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                writer.commit()
                self._save()
                saved_at = time.monotonic()
        writer.commit()
        self._save()
        if changed:
            self._on_event({"event": "indexing", "done": len(changed), "total": len(changed)})

    def _add(self, writer: tantivy.IndexWriter, path: str) -> Entry:
        key, count = file_key(path), 0
        stem, stamp = one_line(Path(path).stem), self._listing.files[path].stamp
        writer.delete_documents_by_term("file", key)
        try:
            document = read_document(Path(path))
            for indexed in _indexed(document, stem, key):
                writer.add_document(indexed)
                count += 1
            problems = document.problems
            if not count and not problems:
                problems = [f"{path} holds no text. Remove it, or replace it with a full copy."]
        except Exception as error:  # Parsers of damaged files raise errors of every kind.
            writer.delete_documents_by_term("file", key)
            damaged = f"{path} is damaged, or not what its extension says. Save it again."
            count, problems = 0, [str(error) if isinstance(error, SetupError) else damaged]
            if isinstance(error.__context__, OSError):
                stamp = ""  # It may only be locked or offline for now, so try again next time.
        return Entry(path=path, stamp=stamp, passages=count, problems=problems)

    def _distrust(self, keys: list[str]) -> None:
        for key in keys:
            self.entries[key]["stamp"] = ""

    def _save(self) -> None:
        draft = self._folder / "files.tmp"
        draft.write_text(json.dumps({"has_ocr": self._has_ocr, "files": self.entries}), "utf-8")
        draft.replace(self._folder / "files.json")


def _indexed(document: Document, stem: str, key: str) -> Iterator[tantivy.Document]:
    record: int | None = -1
    for position, part in enumerate(document.parts, 1):
        indexed = _indexed_part(part, document, stem, key, position)
        # A search for a title leads to the opening of that file or record.
        if part.record != record:
            indexed.add_text("name", name_key(part.title or document.title or stem))
        record = part.record
        yield indexed


def _indexed_part(
    part: Part, whole: Document, stem: str, key: str, position: int
) -> tantivy.Document:
    title = part.title or whole.title or stem
    headings = dict.fromkeys([title, part.section or "", "" if part.title else stem])
    heading = searchable(clean(" ".join(headings)))
    weight = BIBLIOGRAPHY_WEIGHT if is_bibliography(part) else BODY_WEIGHT
    stored: dict[str, Any] = vars(part) | {"title": title, "date": part.date or whole.date}
    stored |= {"file": key, "position": position, "weight": weight}
    document = tantivy.Document()
    document.add_text("file", key)
    document.add_text("heading", heading)
    document.add_text("body", f"{heading}\n{searchable(part.text)}")
    document.add_unsigned("position", position)
    document.add_unsigned("weight", weight)
    document.add_bytes("part", json.dumps(stored).encode())
    return document
