"""Turn a model's name, or a LangChain chat model, into a Model."""

import difflib
import os
import warnings
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from reflexion.errors import SetupError
from reflexion.events import Listener, ignore
from reflexion.limits import Price
from reflexion.models.endpoint import Endpoint
from reflexion.models.model import Model
from reflexion.models.usage import Tariff, parse_price
from reflexion.settings import Settings, dotenv, load_settings

DEFAULT_HOSTED = "gpt-6-luna"
TIMEOUT_SECONDS = 120.0
_OLLAMA_PORT = 11434


def open_model(
    model: Any = None,
    settings: Settings | None = None,
    *,
    price: str | Sequence[float] | None = None,
    max_cost: float | None = None,
    on_event: Listener = ignore,
) -> Model:
    """`max_cost` is here to be refused if the model's price is unknown."""
    settings = settings or load_settings()
    opened = _open(model, settings, parse_price(price), on_event)
    if max_cost is not None and opened.endpoint.tariff.price() is None:
        raise SetupError(
            f"--max-cost needs the price of {opened.name}, which is unknown. "
            "State it in dollars a million tokens, as in --price 0.5,2."
        )
    return opened


def _open(model: Any, settings: Settings, price: Price | None, on_event: Listener) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        hosted = settings.openai_api_key or settings.openai_base_url
        model = settings.reflexion_model or (DEFAULT_HOSTED if hosted else "local")
    if not isinstance(model, str):
        return _wrap(model, settings, price)
    name = model.strip()
    prefix, colon, rest = name.partition(":")
    if prefix == "local":
        from reflexion.models.embedded import open_embedded

        return open_embedded(rest, settings, on_event)
    if prefix == "openai" and rest:
        return _open_openai(rest, settings, price, any_name=True)
    if colon and (chat := _from_provider(prefix, rest)) is not None:
        return _wrap(chat, settings, price, name)
    return _open_openai(name, settings, price, any_name=bool(name and settings.openai_base_url))


def _wrap(chat: Any, settings: Settings, price: Price | None, name: str | None = None) -> Model:
    if not hasattr(chat, "ainvoke"):
        raise SetupError(
            f"model is a {type(chat).__name__}. Pass a name or a LangChain chat model."
        )
    own_name = getattr(chat, "model_name", None) or getattr(chat, "model", None)
    own_name = own_name if isinstance(own_name, str) else type(chat).__name__
    keys = [v.get_secret_value() for v in vars(chat).values() if isinstance(v, SecretStr)]
    endpoint = Endpoint(
        chat,
        name or own_name,
        Tariff(own_name, stated=price),
        settings.reflexion_timeout or TIMEOUT_SECONDS,
        secrets=[key for key in keys if len(key) > 3],
        own_client=name is not None,
    )
    return Model(endpoint)


def _from_provider(provider: str, name: str) -> Any:
    """LangChain's model for `provider:name`, or None where the colon is part of a name."""
    from langchain_classic.chat_models.base import init_chat_model

    # Providers read only the environment, so a key that lives in .env is handed over.
    variable = f"{provider.split('_')[0].upper()}_API_KEY"
    key = None if os.environ.get(variable) else dotenv().get(variable)
    keywords: dict[str, Any] = {"api_key": key} if key else {}
    try:
        with warnings.catch_warnings(action="ignore"):
            return init_chat_model(name, model_provider=provider, **keywords)
    except Exception as error:
        if str(error).startswith("Unsupported"):
            return None
        said = " ".join(str(error).split("[type=")[0].split())
        raise SetupError(f"The model {provider}:{name} cannot be used. {said}") from None


def _open_openai(name: str, settings: Settings, price: Price | None, *, any_name: bool) -> Model:
    from langchain_openai.data._profiles import _PROFILES

    tariff = Tariff(name, "openai", price)
    if not any_name and name not in _PROFILES and Tariff(name, "openai").price() is None:
        nearest = difflib.get_close_matches(name, _PROFILES, n=1) or [DEFAULT_HOSTED]
        raise SetupError(
            f'Unknown model "{name}". Try {nearest[0]}, local, or provider:name; '
            "for a server of your own, set OPENAI_BASE_URL."
        )
    base_url, key = settings.openai_base_url, settings.openai_api_key
    if not base_url and not key:
        raise SetupError(f"{name} needs an API key. Set OPENAI_API_KEY, or try --model local.")
    address = urlsplit(base_url or "https://api.openai.com/v1")
    api = settings.reflexion_openai_api
    responses = api == "responses" if api else address.hostname == "api.openai.com"
    options: dict[str, Any] = {"store": False} if responses else {}
    # On Chat Completions, current models reject tools unless reasoning is off.
    effort = "low" if responses else "none"
    if effort in _PROFILES.get(name, {}).get("reasoning_effort_levels", ()):
        options["reasoning_effort"] = effort
    secret = key.get_secret_value() if key else "no-key"
    endpoint = Endpoint(
        openai_chat(name, address.geturl(), secret, use_responses_api=responses, **options),
        name,
        tariff,
        settings.reflexion_timeout or TIMEOUT_SECONDS,
        key_name="OPENAI_API_KEY",
        secrets=[secret] if len(secret) > 3 else [],
        own_client=True,
        legacy_max_tokens=address.port == _OLLAMA_PORT,
    )
    return Model(endpoint)


def openai_chat(name: str, url: str, key: str, *, use_proxy: bool = True, **options: Any) -> Any:
    import openai
    from langchain_openai import ChatOpenAI

    async def async_only_key() -> str:
        return key

    return ChatOpenAI(
        model=name,
        base_url=url,
        # Given an async key, LangChain skips building the sync client that we never use.
        api_key=async_only_key,
        # The SDK's own retries would repeat a spent quota and overrun a deadline.
        max_retries=0,
        # LangChain's default client is shared with the user's models, on other event loops.
        http_async_client=openai.DefaultAsyncHttpxClient(trust_env=use_proxy),
        **options,
    )
