"""Checks each sentence of an answer against the passages that were retrieved."""

from typing import TYPE_CHECKING

from reflexion.checking.answer import CheckedAnswer, check_answer
from reflexion.checking.base import Checker
from reflexion.checking.lexical import LexicalChecker
from reflexion.checking.short_answer import backs
from reflexion.errors import SetupError

if TYPE_CHECKING:
    from reflexion.models import Model
    from reflexion.prompts import Prompts

__all__ = ["CheckedAnswer", "Checker", "backs", "check_answer", "open_checker"]


def open_checker(
    name: str | None, model: "Model | None" = None, prompts: "Prompts | None" = None
) -> Checker:
    if name not in (None, "lexical"):
        raise SetupError(f'"{name}" is not a checker. Choose from: lexical.')
    return LexicalChecker()
