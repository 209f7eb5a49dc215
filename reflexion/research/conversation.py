"""The agent's side of a parent's conversation: the question in, and one plain message out."""

import re
import unicodedata
from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from reflexion.errors import SetupError
from reflexion.report.text import one_line, plain
from reflexion.run import Run

LONGEST_QUESTION = 20_000
_EARLIER_TURNS = 6
_TURN_CHARS = 600


def clean_question(text: str) -> str:
    if len(text) > LONGEST_QUESTION:
        raise SetupError(
            f"The question is longer than {LONGEST_QUESTION:,} characters. "
            "Shorten it, and pass long material with --docs."
        )
    return unicodedata.normalize("NFC", plain(text)).replace("\xa0", " ").strip("\ufeff \t\r\n")


def read_question(messages: Sequence[AnyMessage]) -> tuple[str, str]:
    """The user's last message, and the turns before it as text."""
    turns = [m for m in messages if isinstance(m, HumanMessage | AIMessage) and m.text.strip()]
    while turns and not isinstance(turns[-1], HumanMessage):
        turns.pop()
    if not turns:
        return "", ""
    earlier = [
        # An earlier answer's markers would pass for this question's passage numbers.
        f"{'User' if isinstance(turn, HumanMessage) else 'Assistant'}: "
        + one_line(re.sub(r"(?m)^\[\d+\].*| ?\[\d+\]", "", turn.text), _TURN_CHARS)
        for turn in turns[:-1][-_EARLIER_TURNS:]
    ]
    return clean_question(turns[-1].text), "\n".join(earlier)


def reply_messages(messages: Sequence[AnyMessage], run: Run) -> list[AnyMessage]:
    """The answer, after a reply to each open tool call: without those, the next request fails."""
    history = list(messages)
    answered = set()
    while history and isinstance(last := history[-1], ToolMessage):
        answered.add(last.tool_call_id)
        history.pop()
    asker = history[-1] if history else None
    calls = [*asker.tool_calls, *asker.invalid_tool_calls] if isinstance(asker, AIMessage) else []
    replies: list[AnyMessage] = [
        ToolMessage("The research follows.", tool_call_id=call["id"], id=f"{run.id}-{at}")
        for at, call in enumerate(calls)
        if call["id"] and call["id"] not in answered
    ]
    text = str(run) if run.answer else "The research stopped at a limit before it had an answer."
    return [*replies, AIMessage(text, id=f"research-{run.id}")]
