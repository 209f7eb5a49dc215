"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

_SOURCES, _ANSWER, _LIMITS = "Sources", "The answer", "Limits"


def option(name: str, metavar: str | None, help: str, panel: str | None = None) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


Model = Annotated[
    str | None, option("--model", "NAME", "An OpenAI name, provider:name, local, or local:GGUF.")
]
Json = Annotated[bool, option("--json", None, "Print JSON.")]
Output = Annotated[
    Path | None, option("--output", "FILE", "Also write a .html, .md or .json file.")
]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]

Search = Annotated[
    list[str] | None,
    option(
        "--search", "NAME", "tavily (the default), wikipedia, pubmed, arxiv or searxng.", _SOURCES
    ),
]
Docs = Annotated[
    list[Path] | None,
    option("--docs", "PATH", "A file or folder. Without --search, the only source.", _SOURCES),
]
AllowDomain = Annotated[
    list[str] | None, option("--allow-domain", "DOMAIN", "Use only these sites.", _SOURCES)
]
BlockDomain = Annotated[
    list[str] | None, option("--block-domain", "DOMAIN", "Never use these sites.", _SOURCES)
]

MaxIterations = Annotated[
    int | None, option("--max-iterations", "N", "The most revisions (default 4).", _ANSWER)
]
NoEarlyStop = Annotated[bool, option("--no-early-stop", None, "Always run every round.", _ANSWER)]
Checker = Annotated[str | None, option("--checker", "NAME", "lexical, nli or judge.", _ANSWER)]
Strict = Annotated[bool, option("--strict", None, "Leave out unverified sentences.", _ANSWER)]
Persona = Annotated[
    str | None,
    option("--persona", "NAME|TEXT", "analyst, clinician, contrarian, or your own words.", _ANSWER),
]
Words = Annotated[int | None, option("--words", "N", "The answer's length (default 250).", _ANSWER)]
Prompts = Annotated[
    Path | None, option("--prompts", "FOLDER", "Prompt files to use instead of ours.", _ANSWER)
]

MaxCost = Annotated[float | None, option("--max-cost", "USD", "A hard cap in dollars.", _LIMITS)]
Price = Annotated[
    str | None, option("--price", "IN,OUT", "The model's dollars a million tokens.", _LIMITS)
]
MaxTokens = Annotated[int | None, option("--max-tokens", "N", "A hard cap in tokens.", _LIMITS)]
Deadline = Annotated[float | None, option("--deadline", "SECONDS", "A hard cap in time.", _LIMITS)]


def research_options(flags: dict[str, Any]) -> dict[str, Any]:
    """The library's keywords, picked from a command's parameters."""
    from reflexion.api.research import Options

    options = {name: value for name, value in flags.items() if name in Options.__annotations__}
    return {**options, "early_stop": not flags.get("no_early_stop")}
