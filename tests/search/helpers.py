"""Short ways to open sources and to write the files that tests search."""

import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

from reflexion.aio import run_sync
from reflexion.limits import Meter
from reflexion.run import Passage
from reflexion.search import open_sources
from reflexion.settings import Settings


def opened(search=None, docs=(), *, server=None, key=None, **options):
    """Every service's address is `server`, so that no test can reach a real one."""
    assert server or not (isinstance(search, str) or (search is None and not docs))
    names = ("tavily", "wikipedia", "pubmed", "searxng", "arxiv") if server else ()
    settings = Settings(tavily_api_key=key, **{f"{name}_base_url": server.url for name in names})
    return open_sources(search, docs, settings=settings, **options)


def find(sources, query="anything", meter=None):
    return run_sync(sources.search(query, meter or Meter()))


def in_turn(*replies):
    """Respond with each reply once, and with the last from then on."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Fixed:
    def __init__(self, *results, name="fixed"):
        self.name, self.results = name, results

    async def search(self, query):
        if self.results and isinstance(self.results[0], Exception):
            raise self.results[0]
        return list(self.results)


def page(source, text=None, **fields):
    return Passage(source=source, text=text or f"The text of {source}.", **fields)


def write(name, content):
    path = Path("docs", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def filler(sentences, subject="committee"):
    return " ".join(f"The {subject} met for session {n} and adjourned." for n in range(sentences))


def placed(lines, x=72, top=720):
    return [(x, top - 14 * index, line) for index, line in enumerate(lines)]


def pdf(*pages, trailer=""):
    """A PDF whose pages each draw a list of (x, y, text), in the order given."""
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", ""]
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    for texts in pages:
        stream = "\n".join(
            f"BT /F 10 Tf {x} {y} Td <{t.encode().hex()}> Tj ET" for x, y, t in texts
        )
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources {font} "
            f"/Contents {len(objects)} 0 R >>"
        )
    kids = " ".join(f"{number} 0 R" for number in range(4, len(objects) + 1, 2))
    objects[1] = f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\n"
        f"startxref\n{len(body)}\n%%EOF\n"
    ).encode()


def scanned(data):
    """The same first page as a picture, with no text layer."""
    import pypdfium2 as pdfium

    original, scan, saved = pdfium.PdfDocument(data), pdfium.PdfDocument.new(), io.BytesIO()
    picture = pdfium.PdfImage.new(scan)
    picture.set_bitmap(original[0].render(scale=3, crop=(0, 692, 312, 0)))
    picture.set_matrix(pdfium.PdfMatrix().scale(300, 100))
    sheet = scan.new_page(300, 100)
    sheet.insert_obj(picture)
    sheet.gen_content()
    scan.save(saved)
    return saved.getvalue()


def docx(*blocks):
    """A Word file. A string is a paragraph, or a heading after "# "; a list of rows is a table."""

    def paragraph(text):
        style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>' if text.startswith("# ") else ""
        return f"<w:p>{style}<w:r><w:t>{escape(text.removeprefix('# '))}</w:t></w:r></w:p>"

    def table(rows):
        cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
        return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"

    body = "".join(paragraph(b) if isinstance(b, str) else table(b) for b in blocks)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return packed.getvalue()
