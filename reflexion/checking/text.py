"""Sentences, words, names and languages. Everything here is cheap, and cached."""

import functools
import re
import unicodedata
from collections import Counter

import sentencex
import tantivy

from reflexion.checking import words

Span = tuple[int, int]

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_TERM = re.compile(rf"[{CJK}]+|\d+(?:[.,]\d+)*|[^\W\d_{CJK}][^\W_{CJK}]*")
_UNSPACED = re.compile(rf"[{CJK}]")
_LETTERS = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[A-Za-zÀ-ÖØ-öø-ɏ]")
_BEYOND_LATIN = re.compile(r"[^\W\d_\0-ɏ]")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_FOOTNOTE = re.compile(
    r"[ \t]?\[(?:\^?\d{1,3}(?:\s?[,–-]\s?\d{1,3})*|[a-z]|note \d+|citation needed|edit)\](?!\()"
)
_CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
_OWN_LINE = re.compile(r"\s*(?:#{1,6}\s|\||```)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+•>]|\d{1,2}[.)])\s")
_ABBREVIATION = re.compile(
    r"(?:\b(?:approx|ca|vs|Nr|bzw|Mio|Mrd|Sept|Fig|et al|z\. ?B)"
    r"|\b(?i:am|vom|zum|im|dem|den|der) \d\d?)\.$"
)
# Ordinary words that the splitter takes for abbreviations.
_MISSED_STOP = re.compile(r"\. (?=[A-Z])(?:(?<= May\. )|(?<= (?:art|ill|min)\. )|(?<=\d [mgl]\. ))")
_NAME_WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W_]+(?:[-'’][^\W_]{2,})*|&")
_COMMON_ENDING = re.compile(r"...(?:ly|ing|ed|[st]ions?|ments?|ists|ers|ors|ity|ness|ous|ive)$")
_VARIABLES = "arr|argv|args|array|buf|df|foo|items|list|lst|nums|vec|xs"
_ANY_FUNCTION_WORD = frozenset[str]().union(*words.FUNCTION_WORDS.values())
_SHORT_LINE = 50

_stemmer = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    .filter(tantivy.Filter.stemmer("english"))
    .build()
)


def fold(text: str) -> str:
    """Lower case, without accents or invisible characters."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


@functools.lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The stem of a folded word."""
    return "".join(_stemmer.analyze(words.IRREGULAR.get(word, word))) or word


@functools.lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """The stems of the content words, numbers, and character pairs of unspaced scripts."""
    folded = unicodedata.normalize("NFC", fold(text))
    found: set[str] = set()
    for word in set(_TERM.findall(folded)) - stop_words(language(text)):
        if word[0].isdigit():
            found.add(word.replace(",", ""))
        elif not is_unspaced(word):
            found.add(stem(word))
        else:
            found.update(character_pairs(word))
    return frozenset(found)


def is_unspaced(text: str) -> bool:
    """Whether the text opens in a script that puts no spaces between words."""
    return not text.isascii() and bool(_UNSPACED.match(text))


def character_pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


@functools.cache
def stop_words(language: str | None) -> frozenset[str]:
    return words.STOP_WORDS | words.FUNCTION_WORDS.get(language or "", frozenset())


def strip_footnotes(text: str) -> str:
    """`text` without a source's own markers, such as [3]. Code such as `a[1]` is kept."""
    if "[" not in text:
        return text
    parts = _CODE.split(text)
    parts[::2] = [
        _FOOTNOTE.sub(lambda mark: mark[0] if is_subscript(mark.string, mark.start()) else "", part)
        for part in parts[::2]
    ]
    return "".join(parts)


def is_subscript(text: str, bracket: int) -> bool:
    """Whether the bracket at this offset indexes something named like a variable."""
    variable = rf"(?<![\w'’])(?<!\d )(?:[a-z]|{_VARIABLES}|\w+_\w+)(?:\[\w+\])*$"
    return text[bracket] == "[" and bool(re.search(variable, text[max(bracket - 40, 0) : bracket]))


def sentence_spans(text: str) -> list[Span]:
    """The start and end of each sentence, heading, list item and table row."""
    return list(_sentence_spans(text))


@functools.lru_cache(maxsize=2048)
def _sentence_spans(text: str) -> tuple[Span, ...]:
    spans: list[Span] = []
    for offset, end in _blocks(text):
        block = _SURROGATE.sub("?", text[offset:end]).replace("\n", " ").replace("\r", " ")
        pieces = [(0, len(block))] if block.lstrip().startswith("|") else _split(block)
        for start, stop in pieces:
            piece = block[start:stop]
            if piece.strip():
                indent = len(piece) - len(piece.lstrip())
                spans.append((offset + start + indent, offset + start + len(piece.rstrip())))
    return tuple(spans)


def _split(block: str) -> list[Span]:
    cuts = [0]
    for boundary in sentencex.get_sentence_boundaries("en", block)[1:]:
        at = boundary["start_index"]
        before, after = block[cuts[-1] : at].strip(), block[at : at + 20].lstrip()
        # Text that is all in lower case still has sentences.
        runs_on = after[:2].islower() and not before.islower() and not after[1:2].isupper()
        if not (runs_on or _ABBREVIATION.search(before[-12:]) or re.fullmatch(r"\d\d?\.", before)):
            cuts.append(at)
    cuts = sorted({*cuts, *(stop.end() for stop in _MISSED_STOP.finditer(block))})
    return list(zip(cuts, [*cuts[1:], len(block)], strict=True))


def _blocks(text: str) -> list[Span]:
    """Runs of lines that belong together, as in text that was wrapped to a width."""
    blocks: list[Span] = []
    at, previous = 0, ""
    for line in text.split("\n"):
        if blocks and _continues(previous, line):
            blocks[-1] = (blocks[-1][0], at + len(line))
        else:
            blocks.append((at, at + len(line)))
        at, previous = at + len(line) + 1, line
    return blocks


def _continues(previous: str, line: str) -> bool:
    if not previous.strip() or not line.strip():
        return False
    if _OWN_LINE.match(previous) or _OWN_LINE.match(line) or _LIST_ITEM.match(line):
        return False
    if re.match(r"[\w ]{1,30}: ", line) and re.match(r"[\w ]{1,30}: ", previous):
        return False
    last = previous.split()[-1]
    unfinished = last in words.STOP_WORDS or last.endswith(",") or line.lstrip()[0].islower()
    return unfinished or len(previous) >= _SHORT_LINE


def names(text: str) -> list[str]:
    """The proper names as written, in order, each once."""
    return list(_names(text))


@functools.lru_cache(maxsize=4096)
def _names(text: str) -> tuple[str, ...]:
    sentences = [text[start:end] for start, end in _sentence_spans(text)]
    found = (part[start:end] for part in sentences for start, end in name_spans(part))
    return tuple(dict.fromkeys(found))


def name_spans(sentence: str) -> list[Span]:
    """Where the runs of capitalised words are, less a capital that only opens the sentence."""
    stops = stop_words(language(sentence))
    spans: list[Span] = []
    reach = -1  # Where the current name, or a word that may join it to more, ends.
    previous, previous_end = "", 0
    for match in _NAME_WORD.finditer(sentence):
        word = match[0]
        if word.islower() and word not in words.NAME_JOINERS:
            previous, previous_end = word, match.end()
            continue
        gap = sentence[previous_end : match.start()]
        folded = fold(word)
        abbreviated = len(previous) == 1 or previous in ("dr", "mr", "mrs", "st", "prof")
        joined = reach == previous_end and (gap.isspace() or (abbreviated and gap == ". "))
        opens = not previous or (gap != " " and any(mark in gap for mark in ':|"“'))
        capital = word[0].isupper() or (word[0].isalpha() and word[1:2].isupper())
        if capital and (word.isupper() and len(word) > 1):
            is_name = True
        elif capital and folded in stops:
            is_letter = len(word) == 1 and (word not in "AI" or (word == "A" and not opens))
            is_name = joined or is_letter or (len(word) == 1 and sentence[match.end() :][:1] == ".")
        elif capital and opens and _looks_common(folded):
            is_name = bool(re.match(r" [A-Z]", sentence[match.end() :])) and folded in (
                "new",
                "long",
            )
        else:
            is_name = capital
        if is_name:
            spans.append((spans.pop()[0] if joined else match.start(), match.end()))
        if is_name or (joined and folded in words.NAME_JOINERS):
            reach = match.end()
        previous, previous_end = folded, match.end()
    return spans


def _looks_common(word: str) -> bool:
    return word in words.COMMON_OPENERS or bool(_COMMON_ENDING.search(word))


@functools.lru_cache(maxsize=4096)
def language(text: str) -> str | None:
    """A language code, the name of a script other than Latin, or None if the text gives no sign."""
    sample = text[:400]
    if not sample.isascii() and (others := _BEYOND_LATIN.findall(sample)):
        scripts = Counter(unicodedata.name(letter, "?").split()[0] for letter in others)
        latin = len(_LATIN.findall(sample)) + scripts.pop("LATIN", 0)
        # One character of an unspaced script says as much as three letters.
        if scripts and scripts.total() + 2 * len(_UNSPACED.findall(sample)) > latin:
            has_kana = scripts["HIRAGANA"] + scripts["KATAKANA"] > 1
            return "ja" if has_kana else scripts.most_common(1)[0][0].lower()
    # Capitalised words are left out, lest "Los Angeles" or "van Gogh" count as a language.
    first, *rest = _LETTERS.findall(sample) or [""]
    seen = set(fold(" ".join([first, *filter(str.islower, rest)])).split())
    seen &= _ANY_FUNCTION_WORD
    counts = {code: len(seen & common) for code, common in words.FUNCTION_WORDS.items()}
    best = max(counts, key=lambda code: counts[code])
    if best == "en":
        return "en" if counts["en"] else None
    return best if counts[best] > 1 else None


def language_differs(a: str, b: str) -> bool:
    """Whether two texts are plainly in different languages."""
    first, second = language(a), language(b)
    if first and second:
        return first != second
    known, unknown = (first, b) if first else (second, a)
    if known is None:
        return False
    if known not in words.FUNCTION_WORDS:
        return bool(re.search(r"[a-z]{3}", unknown))
    # Prose with accents and no function word that we know is in some other language.
    plain = [word for word in re.findall(r"[^\W\d_]+", unknown[:400]) if word.islower()]
    return known == "en" and len(plain) > 2 and not all(word.isascii() for word in plain)
