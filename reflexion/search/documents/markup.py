"""Reads Markdown, Word and HTML. Each becomes plain HTML first, so one walk serves all three."""

import io
import re
import warnings
import zipfile
from itertools import pairwise
from typing import Any

from reflexion.errors import SetupError
from reflexion.files import MEGABYTE, decode
from reflexion.search.documents.parts import Document
from reflexion.search.documents.tree import drop, first_text, parse, tree_parts
from reflexion.search.text import clean, iso_date

MAX_UNPACKED_BYTES = 30 * MEGABYTE

_NAVIGATION = (
    "//nav|//select|//button"
    "|//*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    "|//sup[contains(@class, 'reference')]|//*[contains(@class, 'mw-editsection')]"
)
_CONTAINERS = {"div", "ul", "ol", "aside", "header", "footer", "section", "form", "table", "p"}
_FURNITURE = re.compile(
    r"nav|menu|sidebar|aside|header|footer|cookie|consent|banner|breadcrumb|share|social|related"
    r"|advert|\btoc\b|skip",
    re.IGNORECASE,
)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*\n", re.DOTALL)
_CHARSET = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


def read_markdown(text: str) -> Document:
    from markdown_it import MarkdownIt

    text = clean(text)
    fields: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        pairs = re.findall(r"(?m)^(title|date):[ \t]*(.+)", front[1])
        fields = {name: value.strip("\"' ") for name, value in pairs}
        others = [line for line in front[1].split("\n") if line.partition(":")[0] not in fields]
        text = "  \n".join(others) + "\n\n" + text[front.end() :]
    tree = parse(MarkdownIt("commonmark").enable("table").render(text))
    title = fields.get("title") or first_text(tree, "//h1")
    return Document(tree_parts(tree, title), title, iso_date(fields.get("date")))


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
    tree = parse(html)
    drop(tree, "//a[contains(@href, 'note-')][starts-with(@href, '#')]")
    title = first_text(tree, "//h1[@class='title']")
    return Document(tree_parts(tree, title), title)


def _is_media(member: str) -> bool:
    return "/media/" in member and not member.endswith((".xml", ".rels"))


def read_html(data: bytes, declared: str | None = None) -> Document:
    with warnings.catch_warnings(action="ignore"):
        import trafilatura

    if not declared and (stated := _CHARSET.search(data[:4096])):
        declared = stated[1].decode()
    page = parse(decode(data, declared))
    title = first_text(page, "//title") or first_text(page, "//h1")
    dates = page.xpath(
        "//meta[@property='article:published_time' or @name='date' or @itemprop='datePublished'"
        " or @name='citation_publication_date']/@content"
    )
    drop(page, _NAVIGATION)
    if page.text_content().strip():
        _drop_furniture(page, set(_word_pairs(trafilatura.extract(page, fast=True) or "")))
    return Document(tree_parts(page, title), title, iso_date(dates[0]) if dates else None)


def _word_pairs(text: str) -> list[tuple[str, str]]:
    return list(pairwise(re.findall(r"\w+", text)))


def _drop_furniture(element: Any, article: set[tuple[str, str]]) -> None:
    """Drop each block with two of three signs: its name, its links, and not being in the article.

    Trafilatura's article only gets a vote, because it flattens tables and leaves out real text.
    """
    for child in list(element):
        if child.tag in _CONTAINERS and (text := " ".join(" ".join(child.itertext()).split())):
            named = _FURNITURE.search(f"{child.tag} {child.get('id')} {child.get('class')}")
            linked = sum(len(link.text_content().strip()) for link in child.iter("a"))
            signs = bool(named) + (linked > 0.6 * len(text))
            if signs == 2 or (signs == 1 and not _is_in(article, text)):
                child.drop_tree()
                continue
        _drop_furniture(child, article)


def _is_in(article: set[tuple[str, str]], text: str) -> bool:
    pairs = _word_pairs(text)
    return not article or sum(pair in article for pair in pairs) > 0.2 * len(pairs)
