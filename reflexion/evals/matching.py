"""Whether an answer is the right one: words as SQuAD and HotpotQA compare them, and rows."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, product
from typing import Any

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation + "‘’“”")
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_WORD = re.compile(r"\d+(?:[.,]\d+)+|\w+")
_YES_OR_NO = ("yes", "no")
_NOT_CODE = re.compile(r"""'[^']*'|"[^"]*"|--.*|/\*(?s:.*?)\*/""")
_MOST_COLUMN_ORDERS = 5000

Rows = Sequence[tuple[Any, ...]]


def normalise(text: str) -> str:
    """Lower case, without punctuation or articles, unless they are all there is, as in "A"."""
    lower = unicodedata.normalize("NFC", text).lower()
    bare = lower.translate(_NO_PUNCTUATION)
    return " ".join(_ARTICLE.sub(" ", bare).split() or bare.split() or lower.split())


def exact_match(answer: str, right: str) -> bool:
    return normalise(answer) == normalise(right)


def f1(answer: str, right: str) -> float:
    given, wanted = normalise(answer), normalise(right)
    if given in _YES_OR_NO or wanted in _YES_OR_NO:
        return float(given == wanted)
    shared = (Counter(given.split()) & Counter(wanted.split())).total()
    return 2 * shared / len(f"{given} {wanted}".split()) if shared else 0.0


def contains(sentences: Iterable[str], short_answer: str, right: str) -> bool:
    """Whether one sentence holds the words of `right`, whole and in order."""
    if normalise(right) in _YES_OR_NO:
        # "No" is a word of many sentences that do not answer no.
        return _words(short_answer).split()[:1] == [normalise(right)]
    wanted = _words(right)
    return bool(wanted) and any(f" {wanted} " in f" {_words(one)} " for one in sentences)


def _words(text: str) -> str:
    words = [w.replace(",", "") for w in _WORD.findall(unicodedata.normalize("NFC", text).lower())]
    return " ".join([word for word in words if not _ARTICLE.fullmatch(word)] or words)


def is_ordered(sql: str) -> bool:
    """Whether the outermost query has an ORDER BY."""
    outer, nested = _NOT_CODE.sub(" ", sql), 1
    while nested:
        outer, nested = re.subn(r"\([^()]*\)", " ", outer)
    return bool(re.search(r"(?i)\border\s+by\b", outer))


def same_rows(found: Rows, right: Rows, *, ordered: bool) -> bool:
    """The same rows, as many times each, with the columns in any order."""
    if len(found) != len(right) or (right and len(found[0]) != len(right[0])):
        return False

    def arranged(values: Iterable[Any]) -> Any:
        return list(values) if ordered else Counter(values)

    ours, theirs = _columns(found), _columns(right)
    contents = [arranged(column) for column in ours]
    fitting = [
        [index for index, content in enumerate(contents) if content == wanted]
        for wanted in map(arranged, theirs)
    ]
    # Trying a column's own place first finds the usual answer at once.
    for place, indexes in enumerate(fitting):
        indexes.sort(key=place.__ne__)
    wanted = arranged(zip(*theirs, strict=True))
    return any(
        len(set(order)) == len(order)
        and arranged(zip(*(ours[index] for index in order), strict=True)) == wanted
        for order in islice(product(*fitting), _MOST_COLUMN_ORDERS)
    )


def _columns(rows: Rows) -> list[list[Any]]:
    return [[_rounded(cell) for cell in column] for column in zip(*rows, strict=True)]


def _rounded(cell: Any) -> Any:
    # The last digits of a sum depend on the order of its terms.
    return float(f"{cell:.10g}") if isinstance(cell, float) and not cell.is_integer() else cell
