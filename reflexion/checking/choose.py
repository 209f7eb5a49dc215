"""From a name to a checker."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from reflexion.checking import nli
from reflexion.checking.base import Checker
from reflexion.checking.judge import JudgeChecker
from reflexion.checking.lexical import LexicalChecker
from reflexion.errors import SetupError, require_extra
from reflexion.prompts import Prompts

if TYPE_CHECKING:
    from reflexion.models import Model


def open_checker(
    name: str | None, model: "Model | None" = None, prompts: Prompts | None = None
) -> Checker:
    """Without a name: `judge` for a model that is not small, else the best offline checker."""
    match (name or _default(model)).strip().lower():
        case "lexical":
            return LexicalChecker()
        case "nli":
            require_extra("nli", "The nli checker", *nli.MODULES)
            return nli.NliChecker()
        case "judge" if model is not None:
            return JudgeChecker(model, prompts or Prompts())
        case "judge":
            raise SetupError("The judge checker needs a model. Give --model, or --checker lexical.")
    raise SetupError(f'"{name}" is not a checker. Choose from: lexical, nli, judge.')


def has_nli() -> bool:
    return all(find_spec(module) for module in nli.MODULES)


def _default(model: "Model | None") -> str:
    if model is not None and not model.small:
        return "judge"
    return "nli" if has_nli() else "lexical"
