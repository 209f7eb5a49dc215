"""Settings from the environment, then from `.env` in the working folder."""

import io
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from reflexion.errors import SetupError


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it must start with http:// or https:// and name a host")
    return url.strip().rstrip("/")


def _header_safe(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it holds a character that no key has")
    return SecretStr(text)


Url = Annotated[str, AfterValidator(_web_address)]
Key = Annotated[SecretStr, AfterValidator(_header_safe)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(extra="ignore", env_ignore_empty=True)

    openai_api_key: Key | None = None
    openai_base_url: Url | None = None
    openai_api_base: Url | None = None
    tavily_api_key: Key | None = None
    tavily_base_url: Url | None = None
    wikipedia_base_url: Url | None = None
    pubmed_base_url: Url | None = None
    searxng_base_url: Url | None = None
    arxiv_base_url: Url | None = None
    reflexion_home: Path = Path("~/.reflexion")
    reflexion_database_url: SecretStr | None = None
    reflexion_model: str | None = None
    reflexion_checker: str | None = None
    reflexion_openai_api: Literal["chat", "responses"] | None = None
    reflexion_timeout: PositiveFloat | None = None
    reflexion_threads: PositiveInt | None = None

    @model_validator(mode="after")
    def _accept_langchains_name(self) -> Self:
        # Otherwise a key meant for that server would be sent to OpenAI.
        if self.openai_api_base and not self.openai_base_url:
            vars(self)["openai_base_url"] = self.openai_api_base
        return self

    @property
    def home(self) -> Path:
        return self.reflexion_home.expanduser()


def dotenv() -> dict[str, str]:
    """The values in `.env`, in whatever encoding it was saved."""
    if not Path(".env").is_file():
        return {}
    from dotenv import dotenv_values

    from reflexion.files import read_text

    values = dotenv_values(stream=io.StringIO(read_text(Path(".env"))))
    return {name.upper(): value for name, value in values.items() if value}


def load_settings(**given: Any) -> Settings:
    """`given` wins over the environment, which wins over `.env`."""
    try:
        in_environment = Settings().model_fields_set
        in_file = {name.lower(): value for name, value in dotenv().items()}
        values: dict[str, Any] = {k: v for k, v in in_file.items() if k not in in_environment}
        return Settings(**values | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        issue = error.errors()[0]
        problem = issue["msg"].removeprefix("Value error, ")
        raise SetupError(
            f"{str(issue['loc'][0]).upper()} is not valid: {problem}. "
            "Correct it in the environment or in .env."
        ) from None
