"""Markdown that loads, runs and links nothing, whichever program renders it."""

import re
from textwrap import indent

from markdown_it.tree import SyntaxTreeNode

from reflexion.report.syntax import parse
from reflexion.report.text import one_line, plain

# Every tag, link, image and link definition holds one of these.
_MAY_BE_LIVE = re.compile(r"<\S|\][(:]")
_SPECIAL = re.compile(r"[`*\[\]|~]|\\(?![^\W_])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?:[0-9]+(?=[.)](?: |$))|(?=[#>+=-]))")


def escape(text: str) -> str:
    """Text as one line of Markdown that renders as that very text."""
    return _BLOCK_START.sub(r"\g<0>\\", _escape_inline(one_line(text)))


def inert(markdown: str) -> str:
    """Keep the emphasis, lists, tables, code and markers, and turn all else into text."""
    markdown = plain(markdown).strip("\n").rstrip()
    # A fence that is left open would swallow what follows, so code is written afresh too.
    if _MAY_BE_LIVE.search(markdown) or "```" in markdown or "~~~" in markdown:
        try:
            return _blocks(SyntaxTreeNode(parse(markdown)))
        except RecursionError:  # emphasis nested by the hundred
            return "\n".join(map(escape, markdown.split("\n")))
    return markdown


def _escape_inline(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).replace("<", "&lt;")


def _fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


def _blocks(parent: SyntaxTreeNode) -> str:
    text = ""
    for node in parent.children:
        tight = node.type == "bullet_list" and parent.type == "list_item"
        text += ("\n" if tight else "\n\n") + _block(node)
    return text.strip("\n")


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "fence" | "code_block":
            fence = _fence(node.content, 3)
            language = re.split(r"[^\w+#-]", node.info.strip())[0]
            return f"{fence}{language}\n{node.content.rstrip()}\n{fence}"
        case "heading":
            return "#" * int(node.tag[1]) + " " + " ".join(_inline(node).split("\n"))
        case "blockquote":
            return indent(_blocks(node), "> ", lambda line: True)
        case "bullet_list" | "ordered_list":
            return "\n".join(map(_list_item, node.children))
        case "table":
            return _table(node)
        case "hr":
            return "***"
    lines = _inline(node).split("\n")
    return "\n".join(_BLOCK_START.sub(r"\g<0>\\", line.lstrip()) for line in lines)


def _list_item(item: SyntaxTreeNode) -> str:
    bullet = f"{item.info}{item.markup} "
    return bullet + indent(_blocks(item), " " * len(bullet)).lstrip()


def _table(table: SyntaxTreeNode) -> str:
    rows = [[_inline(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            text = _escape_inline(node.content.replace("\n", " "))
            # After a marker, "(" would make a link of it and ":" a link definition.
            follows_marker = node.previous_sibling and node.previous_sibling.type == "markers"
            return "\\" + text if follows_marker and text.startswith(("(", ":")) else text
        case "markers":
            return node.content
        case "code_inline":
            return _code_span(node)
        case "softbreak" | "hardbreak":
            return "\n" if node.type == "softbreak" else "  \n"
    inner = "".join(map(_inline, node.children))
    return node.markup + inner + node.markup if node.type in ("em", "strong", "s") else inner


def _code_span(node: SyntaxTreeNode) -> str:
    code, ancestor = node.content, node.parent
    while ancestor and ancestor.type != "table":
        ancestor = ancestor.parent
    if ancestor:
        code = code.replace("|", "\\|")
    fence, space = _fence(code, 1), " " if "`" in code else ""
    return f"{fence}{space}{code}{space}{fence}"
