"""The questions that `--review` puts to the user."""

import sys
from collections.abc import Callable
from typing import Any

from reflexion.cli.running import say

_CHOICES = "Enter to go on, q to edit the queries, c to add a critique, a to accept: "


def terminal_reviewer(progress: Any) -> Callable[[dict[str, Any]], dict[str, Any]]:
    def review(pause: dict[str, Any]) -> dict[str, Any]:
        reply: dict[str, Any] = {}
        with progress.paused():
            if pause["answer"]:
                say(f"\n{pause['answer']}")
            say(f"\nNext searches: {'; '.join(pause['queries']) or 'none'}")
            while choice := _read(_CHOICES).lower()[:1]:
                if choice == "a":
                    return {"accept": True}
                if choice == "q":
                    typed = _read("Queries, with ; between them: ")
                    reply["queries"] = [
                        query.strip() for query in typed.split(";") if query.strip()
                    ]
                elif choice == "c":
                    reply["critique"] = _read("Your critique: ")
        return reply

    return review


def _read(prompt: str) -> str:
    """One line. At the end of the input it is empty, and the run goes on."""
    print(prompt, end="", file=sys.stderr, flush=True)
    # Unbuffered, because a thread left waiting on buffered input would abort the exit after Ctrl-C.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    return stream.readline().decode(sys.stdin.encoding, errors="replace").strip()
