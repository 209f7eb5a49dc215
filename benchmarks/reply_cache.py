"""Keep a deterministic model's replies on disk, so that only changed prompts cost time."""

import hashlib
import json
import re
from pathlib import Path

from langchain_core.caches import BaseCache
from langchain_core.globals import set_llm_cache
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration


class ReplyCache(BaseCache):
    """Use one folder for one model: the key holds the prompt and the request's options alone."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def _path(self, prompt: str, llm_string: str) -> Path:
        # The embedded model has a new port each time.
        request = prompt + re.sub(r"127\.0\.0\.1:\d+|0x[0-9a-f]+", "", llm_string)
        return self._folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"

    def lookup(self, prompt: str, llm_string: str) -> list[ChatGeneration] | None:
        path = self._path(prompt, llm_string)
        if not path.exists():
            return None
        return [ChatGeneration(message=AIMessage(**json.loads(path.read_bytes())))]

    def update(self, prompt: str, llm_string: str, return_val: list[ChatGeneration]) -> None:
        message = return_val[0].message.model_dump_json()
        self._path(prompt, llm_string).write_text(message, encoding="utf-8")

    def clear(self, **options: object) -> None:
        for path in self._folder.glob("*.json"):
            path.unlink()


def cache_replies(folder: Path) -> None:
    set_llm_cache(ReplyCache(folder))
