"""Everything that the environment configures."""

from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from slopweb.errors import SlopwebError

Protocol = Literal["responses", "chat", "anthropic"]

SMALLEST_CONTEXT = 4000
"""The system prompt and the tools take most of that."""


class Settings(BaseSettings):
    """Each field reads `SLOPWEB_<NAME>`, but for the providers' own key variables."""

    model_config = SettingsConfigDict(
        env_prefix="SLOPWEB_", env_ignore_empty=True, populate_by_name=True, frozen=True
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("slopweb"))
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("slopweb"))

    base_url: str | None = None
    api_key: SecretStr | None = None
    model: str | None = None
    protocol: Protocol | None = None
    effort: str | None = None
    context_tokens: int | None = Field(None, ge=SMALLEST_CONTEXT)

    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    deepseek_api_key: SecretStr | None = Field(None, validation_alias="DEEPSEEK_API_KEY")
    openrouter_api_key: SecretStr | None = Field(None, validation_alias="OPENROUTER_API_KEY")
    gemini_api_key: SecretStr | None = Field(None, validation_alias="GEMINI_API_KEY")
    groq_api_key: SecretStr | None = Field(None, validation_alias="GROQ_API_KEY")
    mistral_api_key: SecretStr | None = Field(None, validation_alias="MISTRAL_API_KEY")

    image_base_url: str | None = None
    image_api_key: SecretStr | None = None
    image_model: str | None = None

    max_steps: int = Field(60, ge=1)
    timeout: float = Field(300, gt=0, allow_inf_nan=False)
    """Seconds that a provider may send nothing."""

    install_timeout: float = Field(120, gt=0, allow_inf_nan=False)

    @field_validator("protocol", mode="before")
    @classmethod
    def _tidy(cls, name: object) -> object:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        # The server changes its working directory after it has read the settings.
        return path.expanduser().resolve()

    @property
    def database(self) -> Path:
        return self.home / "slopweb.db"

    @property
    def saved_models(self) -> Path:
        return self.home / "models.json"

    @property
    def secrets(self) -> list[str]:
        """Every configured key, whether in use or not."""
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise SlopwebError(f"SLOPWEB_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
