"""Reads a PDF page by page, with OCR for pages that are only a picture."""

import os
import re
import shutil
import subprocess
import threading
import zlib
from contextlib import closing, suppress
from typing import Any

import pypdfium2 as pdfium

from reflexion.errors import SetupError
from reflexion.search.documents.columns import Box, reading_order
from reflexion.search.documents.parts import Document, plain_parts
from reflexion.search.text import one_line

MAX_PAGES = 10_000
MAX_UNPACKED_MB = 500
OCR_DPI = 300
OCR_LONGEST_SIDE = 5000
OCR_SECONDS_A_PAGE = 120
# A scan often has a little real text stamped on it, such as a page number or a fax header.
STAMP_CHARACTERS = 100

_FILE_NAME_AS_TITLE = re.compile(r"untitled|^microsoft \w+ - |\.\w{3,4}$|^document\d*$", re.I)
_STREAM_START = re.compile(rb"stream(?<!endstream)\r?\n")
_INFLATE_STEP = 16_384
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# PDFium replaces a hyphen at the end of a line with one of the first two.
_BROKEN_WORD = re.compile(r"\b(\w+)(?:[\x02\ufffe]\s*|-\r?\n)(\w+)")
# PDFium is not thread-safe, even between documents.
_pdfium_lock = threading.Lock()


def read_pdf(data: bytes, name: str, *, ocr: bool = True) -> Document:
    _refuse_if_huge_unpacked(data, name)
    tesseract = shutil.which("tesseract") if ocr else None
    pages: list[tuple[int | None, str]] = []
    unread: list[int] = []
    with _pdfium_lock, closing(_open(data, name)) as pdf:
        if len(pdf) > MAX_PAGES:
            raise SetupError(f"{name} is over the limit of {MAX_PAGES:,} pages. Split it.")
        title = one_line(pdf.get_metadata_value("Title"))
        for number in range(1, len(pdf) + 1):
            with closing(pdf[number - 1]) as page:
                text = _page_text(page)
                if _is_scan(page, text):
                    recognised = _recognise(page, tesseract) if tesseract else None
                    if recognised is None:
                        unread.append(number)
                    text = max(text, recognised or "", key=len)
            pages.append((number, text))
    problems = [_needs_ocr(name, unread, tesseract)] if unread else []
    usable_title = None if _FILE_NAME_AS_TITLE.search(title) else title
    return Document(plain_parts(_mend_words(pages)), usable_title, problems=problems)


def _refuse_if_huge_unpacked(data: bytes, name: str) -> None:
    """PDFium unpacks a stream whole, however large. Pictures are left out: text needs none."""
    unpacked = 0
    for stream in _STREAM_START.finditer(data):
        header = data[max(stream.start() - 1000, 0) : stream.start()].rpartition(b"endobj")[2]
        if b"/FlateDecode" not in header or re.search(rb"/Subtype\s*/Image", header):
            continue
        inflater, at = zlib.decompressobj(), stream.end()
        with suppress(zlib.error):
            while not inflater.eof and at < len(data):
                unpacked += len(inflater.decompress(data[at : at + _INFLATE_STEP]))
                at += _INFLATE_STEP
                if unpacked > MAX_UNPACKED_MB * 1_000_000:
                    raise SetupError(
                        f"{name} unpacks to over the limit of {MAX_UNPACKED_MB} MB. Split it."
                    )


def _open(data: bytes, name: str) -> Any:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise SetupError(f"{name} is encrypted. Save a copy with no password.") from None
        raise SetupError(f"{name} is damaged, or is not a PDF. Save it again.") from None


def _page_text(page: Any) -> str:
    with closing(page.get_textpage()) as layer:
        boxes = [Box(*layer.get_rect(index)) for index in range(layer.count_rects())]
        text: str = reading_order(boxes, lambda box: layer.get_text_bounded(*box))
        text = text or layer.get_text_range()
    return text.translate(_LIGATURES)


def _mend_words(pages: list[tuple[int | None, str]]) -> list[tuple[int | None, str]]:
    """Rejoin words broken at a line's end. The rest of the text shows which hyphens are real."""
    known = {
        word
        for _, text in pages
        for word in re.findall(r"\w+(?:-\w+)?", _BROKEN_WORD.sub(" ", text).lower())
    }

    def mend(broken: re.Match[str]) -> str:
        start, end = broken[1].lower(), broken[2].lower()
        compound = f"{start}-{end}" in known or {start, end} <= known or not broken[2].islower()
        return broken[1] + ("-" if compound and start + end not in known else "") + broken[2]

    return [(number, _BROKEN_WORD.sub(mend, text)) for number, text in pages]


def _is_scan(page: Any, text: str) -> bool:
    if len(text.strip()) > STAMP_CHARACTERS:
        return False
    pictures = [
        Box(*item.get_bounds()) for item in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    ]
    covered = sum((box.right - box.left) * (box.top - box.bottom) for box in pictures)
    width, height = page.get_size()
    return bool(pictures) and (not text.strip() or covered > width * height / 2)


def _recognise(page: Any, tesseract: str) -> str | None:
    scale = min(OCR_DPI / 72, OCR_LONGEST_SIDE / max(page.get_size()))
    with closing(page.render(scale=scale, grayscale=True)) as bitmap:
        pixels, width = bytes(bitmap.buffer), bitmap.width
        rows = (pixels[start : start + width] for start in range(0, len(pixels), bitmap.stride))
        picture = b"P5 %d %d 255\n" % (width, bitmap.height) + b"".join(rows)
    try:
        done = subprocess.run(
            [tesseract, "stdin", "stdout", "--dpi", str(round(scale * 72))],
            input=picture,
            capture_output=True,
            check=True,
            timeout=OCR_SECONDS_A_PAGE,
            # Its threads wait by spinning, which makes it many times slower on a busy machine.
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def _needs_ocr(name: str, pages: list[int], tesseract: str | None) -> str:
    which = f"page {pages[0]}" + (f" and {len(pages) - 1:,} more" if len(pages) > 1 else "")
    if tesseract:
        return f"{name} needs OCR for {which}, but Tesseract failed. Check its English data."
    return f"{name} is a scan and needs OCR for {which}. Install Tesseract, and run again."
