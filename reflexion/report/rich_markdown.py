"""An answer's Markdown for Rich. Importing it loads Pygments, which a pipe does without."""

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown
from rich.theme import Theme

from reflexion.report.syntax import UNVERIFIED, inline_tokens, parse

_THEME = Theme(
    {"markdown.cited": "cyan", "markdown.unverified": "bold yellow", "markdown.code": "bold"}
)


class AnswerMarkdown(Markdown):
    """Rich's Markdown, but tags and links stay visible as text, and markers stand out."""

    inlines = Markdown.inlines | {"cited", "unverified"}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark")
        self.parsed = parse(text)
        for token in inline_tokens(self.parsed):
            if token.type == "markers":
                token.tag = "unverified" if UNVERIFIED in token.content else "cited"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        with console.use_theme(_THEME):
            return list(super().__rich_console__(console, options))
