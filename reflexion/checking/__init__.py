"""Checks each sentence of an answer against the passages that were retrieved."""

from reflexion.checking.answer import CheckedAnswer, check_answer
from reflexion.checking.base import Checker
from reflexion.checking.choose import open_checker
from reflexion.checking.short_answer import backs

__all__ = ["CheckedAnswer", "Checker", "backs", "check_answer", "open_checker"]
