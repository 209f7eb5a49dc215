"""The embedded model: llama.cpp in this process, reached on a private loopback port."""

import functools
import os
import secrets
from pathlib import Path
from typing import Any

from reflexion.errors import SetupError, require_extra
from reflexion.events import Listener
from reflexion.limits import Price
from reflexion.models.choose import openai_chat
from reflexion.models.endpoint import Endpoint
from reflexion.models.model import Model
from reflexion.models.usage import Tariff
from reflexion.models.weights import DEFAULT_REPOSITORY, find_weights
from reflexion.settings import Settings

CONTEXT_TOKENS = 8192
TIMEOUT_SECONDS = 900.0
# Up to about three billion parameters, which need short prompts and a worked example.
SMALL_BYTES = 2_200_000_000


def open_embedded(name: str, settings: Settings, on_event: Listener) -> Model:
    purpose = "Without OPENAI_API_KEY or OPENAI_BASE_URL, the embedded model answers, and it"
    if name or settings.openai_api_key or settings.openai_base_url:
        purpose = "The embedded model"
    require_extra("local", purpose, "xllamacpp", "gguf", "huggingface_hub")
    name = name or DEFAULT_REPOSITORY
    weights = find_weights(name, on_event)
    server, key = _start(weights, settings.reflexion_threads or _usable_cores())
    chat = openai_chat(
        "embedded",
        f"{server.listening_address}/v1",
        key,
        use_proxy=False,
        use_responses_api=False,
        temperature=0,
        extra_body={"chat_template_kwargs": {"enable_thinking": False}},
    )
    endpoint = Endpoint(
        chat,
        f"local:{name}",
        Tariff(name, stated=Price(0, 0)),
        settings.reflexion_timeout or TIMEOUT_SECONDS,
        secrets=[key],
        own_client=True,
    )
    # llama.cpp can ignore `tool_choice`, but holds its output to a JSON schema.
    return Model(endpoint, small=weights.stat().st_size < SMALL_BYTES, first_way="schema")


@functools.cache
def _start(weights: Path, threads: int) -> tuple[Any, str]:
    # By default its threads spin while they wait, which is many times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp

    key = secrets.token_urlsafe(24)
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.hostnames, params.port, params.api_keys, params.ui = ["127.0.0.1"], 0, [key], False
    params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT_TOKENS, 1, 1024
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # On a CPU, flash attention writes a quarter slower.
    params.flash_attn_type = 0
    params.verbosity, params.warmup = -1, False
    try:
        return xllamacpp.Server(params), key
    except RuntimeError:
        raise SetupError(
            f"{weights} could not be loaded. It may be damaged, or too large for this machine's "
            "memory: fetch it again, or choose a smaller model."
        ) from None


def _usable_cores() -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    )
    # Larger machines count each core twice, and llama.cpp slows down on the second halves.
    return cores if cores <= 4 else min(cores // 2, 16)
