"""Everything that the environment configures."""

from pathlib import Path

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from slopweb.errors import SlopwebError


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
    protocol: str = "responses"
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    deepseek_api_key: SecretStr | None = Field(None, validation_alias="DEEPSEEK_API_KEY")

    max_steps: int = Field(60, ge=1)

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        # The server changes its working directory after it has read the settings.
        return path.expanduser().resolve()

    @property
    def database(self) -> Path:
        return self.home / "slopweb.db"

    @property
    def secrets(self) -> list[str]:
        """Every configured key, whether in use or not."""
        return [
            value.get_secret_value().strip() for _, value in self if isinstance(value, SecretStr)
        ]


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise SlopwebError(f"SLOPWEB_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
