"""Settings from the environment, then from `.env` in the working folder."""

from pathlib import Path

from pydantic import SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=".env", extra="ignore", env_ignore_empty=True)

    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    tavily_api_key: SecretStr | None = None
    tavily_base_url: str | None = None
    wikipedia_base_url: str | None = None
    pubmed_base_url: str | None = None
    searxng_base_url: str | None = None
    arxiv_base_url: str | None = None
    reflexion_home: Path = Path("~/.reflexion")
    reflexion_model: str | None = None
    reflexion_checker: str | None = None

    @property
    def home(self) -> Path:
        return self.reflexion_home.expanduser()
