"""Everything that the environment configures."""

import ipaddress
import re
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from slopweb.amounts import read_tokens
from slopweb.errors import SlopwebError

Protocol = Literal["responses", "chat", "anthropic"]

SMALLEST_CONTEXT = 4000
"""The smallest context allowed, in tokens. The system prompt and the tools take most of it."""

PROTECTED_URL = re.compile(
    r"(https://[^/\s]+|http://(([\w-]+\.)*localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?"
)
"""An address whose traffic is encrypted, or stays on this machine."""

_DOMAIN = r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]*(?::[0-9]{1,5})?"


class Settings(BaseSettings):
    """slopweb's settings.

    Each field reads `SLOPWEB_<NAME>`, except the providers' key variables.
    """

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
    max_output_tokens: int | None = Field(None, ge=1)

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

    public_url: str | None = None
    preview_domain: str | None = None
    """The domain under which each app has a name. Default: the public URL's host."""
    dns_server: str | None = None
    """The resolver that is asked for the proof of an app's domain. Default: the system's."""

    oidc_issuer: str | None = None
    """The OpenID Connect provider that people may sign in through."""
    oidc_client_id: str | None = Field(None, validate_default=True)
    oidc_client_secret: SecretStr | None = None
    oidc_name: str | None = None
    """The provider's name on buttons. Default: the issuer's host."""
    oidc_domains: str = ""
    """The e-mail domains whose people join without an invitation, with commas between them."""

    database_url: SecretStr | None = None
    database_connections: int = Field(20, ge=3, le=200)
    """How many reads and writes one process can have under way in PostgreSQL."""
    redis_url: SecretStr | None = None
    log_format: Literal["text", "json"] | None = None
    """The log's format. Default: JSON with PostgreSQL, and text without."""

    max_turns: int = Field(32, ge=1)
    """The most turns that run at once, in a home or in one worker. More wait in the queue."""
    lease: float = Field(10, ge=1, allow_inf_nan=False)
    """Seconds of silence after which a turn's process is taken for dead."""
    max_steps: int = Field(60, ge=1)
    timeout: float = Field(300, gt=0, allow_inf_nan=False)
    """Seconds that a provider may send nothing."""

    requests_a_minute: int = Field(12_000, ge=1)
    sockets_an_address: int = Field(1000, ge=1)
    """What one address may ask of a process without signing in. Both have room for 200 people."""
    member_disk_mb: int = Field(5000, ge=1)
    """What the projects of each account but the server's owner may take."""

    install_timeout: float = Field(120, gt=0, allow_inf_nan=False)

    checks: bool = True
    """Whether apps are opened and checked. Without it, a turn completes once its app builds."""
    chromium: str | None = None
    """The browser for checks. Default: one on the PATH, or else Playwright's."""

    apps_database_url: SecretStr | None = None
    """The PostgreSQL for apps' data. Default: one that slopweb runs, in the home."""

    secret_key: SecretStr | None = Field(None, min_length=32)
    """Encrypts the key that encrypts the secrets in PostgreSQL."""
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    allow_hosts: str = ""
    """Each `host:port` that apps may reach although it is private, with commas between them."""

    @field_validator("allow_hosts")
    @classmethod
    def _hosts(cls, hosts: str) -> str:
        places = hosts.lower().replace(",", " ").split()
        if not all(re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+\]):\d{1,5}", place) for place in places):
            raise ValueError("it is like 127.0.0.1:8025,api.internal:443")
        return ",".join(places)

    @field_validator("dns_server")
    @classmethod
    def _resolver(cls, place: str | None) -> str | None:
        found = re.fullmatch(r"([\d.]+|\[[0-9a-f:]+\])(:\d{1,5})?", place or "")
        if place and not found:
            raise ValueError("it is like 192.0.2.1, 192.0.2.1:53 or [2001:db8::1]")
        if found:
            ipaddress.ip_address(found[1].strip("[]"))
        return place

    @field_validator("protocol", "log_format", mode="before")
    @classmethod
    def _tidy(cls, name: object) -> object:
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("context_tokens", "max_output_tokens", mode="before")
    @classmethod
    def _tokens(cls, amount: object) -> object:
        return read_tokens(amount) if isinstance(amount, str) else amount

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        if url is None:
            return None
        found = re.fullmatch(rf"(https?)://({_DOMAIN})/?", url.strip().lower())
        if found is None:
            raise ValueError("it is like https://build.example.com: a domain name, and no path")
        scheme, host = found[1], found[2]
        if scheme == "http" and not host.partition(":")[0].endswith(".localhost"):
            raise ValueError("it needs https://, or passwords and links would travel in the open")
        return f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"

    @field_validator("preview_domain")
    @classmethod
    def _domain(cls, domain: str | None, others: ValidationInfo) -> str | None:
        if domain is None:
            return None
        found = re.fullmatch(rf"(?:https?://)?(?:\*?\.)?({_DOMAIN})/?", domain.strip().lower())
        if found is None:
            raise ValueError("it is a domain name, like apps.example.com")
        if not others.data.get("public_url"):
            raise ValueError("it needs SLOPWEB_PUBLIC_URL too")
        return found[1].removesuffix(":443")

    @field_validator("oidc_issuer")
    @classmethod
    def _issuer(cls, url: str | None) -> str | None:
        if url and not PROTECTED_URL.fullmatch(url.strip()):
            raise ValueError("it is like https://login.example.com. Only loopback may use http://")
        return url and url.strip()

    @field_validator("oidc_client_id")
    @classmethod
    def _client(cls, client_id: str | None, others: ValidationInfo) -> str | None:
        if bool(client_id) != bool(others.data.get("oidc_issuer")):
            raise ValueError("it and SLOPWEB_OIDC_ISSUER need each other")
        return client_id

    @field_validator("oidc_domains")
    @classmethod
    def _mail_domains(cls, domains: str) -> str:
        names = [name.removeprefix("@") for name in domains.lower().replace(",", " ").split()]
        if names != ["*"] and not all(re.fullmatch(_DOMAIN, name) for name in names):
            raise ValueError("it is like example.com,example.org, or * for everyone")
        return ",".join(names)

    @field_validator("database_url", "apps_database_url")
    @classmethod
    def _postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        # Hosts hand out `postgres://`, and SQLAlchemy's users name a driver.
        found = re.fullmatch(r"postgres(?:ql)?(?:\+\w+)?(://.*)", url.get_secret_value().strip())
        if found is None:
            raise ValueError("it is like postgresql://user:password@host/database")
        return SecretStr(f"postgresql{found[1]}")

    @field_validator("redis_url")
    @classmethod
    def _redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it is like redis://:password@host:6379")
        return url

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
    def last_port(self) -> Path:
        """The file in which `serve` notes its port, for commands that print an address."""
        return self.home / "port"

    @property
    def provider_name(self) -> str:
        """The name of the provider that people may sign in through. Empty if there is none."""
        return (self.oidc_name or urlsplit(self.oidc_issuer).netloc) if self.oidc_issuer else ""

    @property
    def allowed_hosts(self) -> list[str]:
        return self.allow_hosts.split(",") if self.allow_hosts else []

    @property
    def secrets(self) -> list[str]:
        """Every configured key, whether in use or not."""
        return [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        name, cause = str(problem["loc"][0]).upper(), problem["msg"].removeprefix("Value error, ")
        raise SlopwebError(f"SLOPWEB_{name}: {cause}.") from None
