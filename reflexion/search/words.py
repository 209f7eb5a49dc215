"""Turns text in any script into search terms, and long questions into short queries."""

import functools
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: scripts whose words spaces do not delimit.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
_THOUSANDS_COMMA = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_WORD = re.compile(r"[^\s,;:!?()\[\]{}\"“”«»]+")
_FUNCTION_WORDS = """
    a about also am an and any are as at be been being both but by can could did do does for from
    had has have he her him his how i if in into is it its me my of on or our please s she should
    so some such tell than that the their them then there these they this those to was we were
    what when where which while who whom whose why will with would you your
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


@functools.cache
def analyzer() -> "TextAnalyzer":
    """Splits `searchable` text into stemmed terms."""
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.simple())
    for step in (Filter.remove_long(100), Filter.ascii_fold(), Filter.stemmer("english")):
        builder = builder.filter(step)
    return builder.build()


def searchable(text: str) -> str:
    """Lower case without accents, with unspaced scripts as single characters and pairs."""
    text = _THOUSANDS_COMMA.sub("", text)
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _UNSPACED_RUN.sub(_characters_and_pairs, unicodedata.normalize("NFC", bare))


def _characters_and_pairs(run: re.Match[str]) -> str:
    text = run[0]
    return " ".join(["", *(f"{text[i]} {text[i : i + 2]}" for i in range(len(text))), ""])


def terms(text: str) -> list[str]:
    return analyzer().analyze(searchable(text))


def keywords(query: str) -> list[str]:
    """The query's words without its function words, or all of them if it has no others."""
    words = [word for found in _WORD.findall(query) if (word := found.strip(".'’"))]
    return [word for word in words if not _is_function_word(word)] or words


def _is_function_word(word: str) -> bool:
    # "WHO" and "IT" are names.
    return word.lower() in STOP_WORDS and not (len(word) > 1 and word.isupper())


def query_terms(query: str) -> list[str]:
    without_possessives = re.sub(r"['’]s\b", "", query)
    return list(dict.fromkeys(terms(" ".join(keywords(without_possessives)))))


def shorten(query: str, limit: int) -> str:
    """Fit `query` into `limit` characters: its last question first, then names and numbers."""
    if len(query) <= limit:
        return query
    sentences = [sentence for sentence in _SENTENCE_END.split(query) if sentence.strip()] or [""]
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    main = (questions or sentences)[-1]
    kept = [main] if len(main) <= limit * 2 // 3 else []
    seen = {word.lower() for word in keywords(" ".join(kept))}
    candidates: list[tuple[tuple[bool, bool, int], int, str]] = []
    words = [(sentence, word) for sentence in sentences for word in keywords(sentence)]
    for place, (sentence, word) in enumerate(words):
        if word.lower() not in seen:
            seen.add(word.lower())
            plain = word.islower() and not any(map(str.isdigit, word))
            # People put the subject at the start or the end of a long request, seldom mid-way.
            from_edge = min(place, len(words) - 1 - place)
            candidates.append(((plain, sentence != main, from_edge), place, word))
    room = limit - sum(map(len, kept))
    chosen = []
    for _, place, word in sorted(candidates):
        if len(word) < room:
            chosen.append((place, word))
            room -= len(word) + 1
    return " ".join([*kept, *(word for _, word in sorted(chosen))]) or main[-limit:]
