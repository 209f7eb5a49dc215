"""Read a question without a model: its parts, its kind, and what it asks for."""

import re

from reflexion.checking.text import names, sentence_spans, terms

LONGEST_QUERY = 400

_WH = r"(?:what|when|where|which|who|whose|why|how)"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would|should)"
_NEXT_CLAUSE = re.compile(
    rf"(?:,? (?:and|but)(?: also)?|;) (?=(?:(?:in|at|by|for|since) )?{_WH}\b|I\b|my\b)"
    rf"|, and (?={_AUXILIARY}\b)"
    rf"|, (?={_WH} (?:\w+ )?{_AUXILIARY}\b(?<!which is)(?<!who is)(?<!which was)(?<!who was))",
    re.IGNORECASE,
)
_ASKING = re.compile(
    rf"\W*(?:(?:in|at|by|for|since) )?(?:{_WH}|{_AUXILIARY}|I|my|tell|give|list|name|explain)\b",
    re.IGNORECASE,
)
# "What are Acme's revenue and founding year?"
_TWO_THINGS = re.compile(
    r"(?i:what (?:is|are|was|were)|give(?: me)?|tell me|state) (?P<first>(?:\S+ ){0,4}[a-z]+),? "
    r"and (?:its |the |their )?(?P<second>[a-z]+(?: [a-z]+)?)(?: (?:of|for) (?:\S+ ?){1,5})?[?.]?"
)
_POINTS_BACK = re.compile(
    r"\b(?:it|its|they|their|them|he|his|him|she|her|that|this|those|there)\b", re.I
)
_ON_FORM = re.compile(
    r"(?i)(?:(?:can|could|would) you |please )*"
    r"(?:cite|answer|reply|respond|keep it|be (?:brief|concise)|thanks?|(?:include|give|list|show) "
    r"(?:me )?(?:your |the )?(?:sources|references|citations|links))\b"
)
_FILLER = terms(
    "tell give list name explain describe summarise summarize need want know please like help "
    "year date many much long kind type called happen say mean get make use exactly briefly "
    "short brief overview summary"
)


def parts(question: str) -> list[str]:
    """The things asked, in the asker's words. A question that asks one thing is its only part."""
    found = [part for one in _asking(question) for part in _clauses(one) if asked_terms(part)]
    return found if len(found) > 1 else [question]


def without_instructions(question: str) -> str:
    """The sentences that ask, without the background or a request for some form of answer."""
    return " ".join(_asking(question))


def _asking(question: str) -> list[str]:
    sentences = [question[start:end] for start, end in sentence_spans(question)]
    sentences = [one for one in sentences if not _ON_FORM.match(one)] or sentences
    return [one for one in sentences if one.endswith(("?", "？"))] or sentences[-1:]


def _clauses(sentence: str) -> list[str]:
    pieces = [piece.strip(" ,") for piece in _NEXT_CLAUSE.split(sentence)]
    if len(pieces) > 1 and re.match(_WH, pieces[1]):
        # In a list of questions, a comma alone parts the earlier ones.
        pieces[:1] = re.split(rf", (?={_WH}\b)", pieces[0])
    # In "the actor who was born here and who played the king", both describe one person.
    describes = re.search(r"\w (who|which) .* and \1 ", sentence)
    if len(pieces) > 1 and not describes and all(_ASKING.match(piece) for piece in pieces):
        return pieces
    two = _TWO_THINGS.fullmatch(sentence)
    if two and not re.search(r"\b(?:between|both|pros|of)\b", two["first"]):
        return [two["first"], two["second"]]
    return [sentence]


def asked_terms(text: str) -> frozenset[str]:
    """The terms that say what is wanted, as against the names that say of whom."""
    named = [name for name in names(text) if not name.isupper()]
    return terms(text) - terms(" ".join(named)) - _FILLER


def asks_yes_or_no(question: str) -> bool:
    opens = re.match(rf"{_AUXILIARY} (?!you\b)", question, re.IGNORECASE)
    return bool(opens) and not re.search(rf"\bor\b|[,?] (?:and )?{_WH}\b|{_WH}\W*$", question, re.I)


def offers_a_choice(question: str) -> bool:
    return bool(re.search(r"\bor\b|\b(?:which|who) of\b|\bbetween\b", question, re.IGNORECASE))


def standalone(question: str, conversation: str) -> str:
    """The question, with the subject of the one before if it has none of its own."""
    earlier = re.findall(r"(?m)^User: (.*)", conversation)
    if not earlier or (names(question) and not _POINTS_BACK.search(question)):
        return question
    named = next((found for text in reversed(earlier) if (found := names(text))), [])
    return f"{question} {' '.join(named[:3]) or earlier[-1][:150]}"


def as_query(text: str) -> str:
    """`text` within every backend's limit, keeping its questions and then the names around them."""
    text = " ".join(text.split())
    if len(text) <= LONGEST_QUERY:
        return text
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    if len(sentences) == 1:
        distinct = " ".join(dict.fromkeys(text.split()))
        half = LONGEST_QUERY // 2 - 1
        return (
            distinct if len(distinct) <= LONGEST_QUERY else f"{distinct[:half]} {distinct[-half:]}"
        )
    asking = " ".join(s for s in sentences if s.endswith(("?", "？"))) or sentences[-1]
    query = asking[-LONGEST_QUERY:]
    for extra in names(text)[::-1][:4] or sentences[:1]:
        if extra not in query and len(query) + len(extra) < LONGEST_QUERY:
            query += f" {extra}"
    return query
