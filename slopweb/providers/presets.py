"""The providers that slopweb knows by name, and which endpoint the settings select."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx
from pydantic import SecretStr

from slopweb.errors import SlopwebError
from slopweb.settings import Settings
from slopweb.trajectory.transcript import Origin

_STATELESS = {"store": False, "include": ["reasoning.encrypted_content"]}
"""The provider keeps nothing, so it must hand over its reasoning for us to send back."""


@dataclass(frozen=True)
class Preset:
    name: str
    base_url: str = ""
    model: str = ""
    key_variable: str = "SLOPWEB_API_KEY"
    options: Mapping[str, Any] = field(default_factory=dict)
    """Extra fields of each request. Reasoning options come from here and nowhere else."""


COMPATIBLE = Preset("responses-compatible", options=_STATELESS)
PRESETS = (
    Preset(
        "openai",
        "https://api.openai.com/v1",
        "gpt-6.2-sol",
        "OPENAI_API_KEY",
        {**_STATELESS, "reasoning": {"summary": "auto"}},
    ),
    Preset("deepseek", "https://api.deepseek.com", "deepseek-v4-pro", "DEEPSEEK_API_KEY"),
)


class NoProviderError(SlopwebError):
    def __init__(self) -> None:
        super().__init__(
            "No model is set up. Set OPENAI_API_KEY or DEEPSEEK_API_KEY, or SLOPWEB_BASE_URL and "
            "SLOPWEB_MODEL for any other server, then start slopweb again."
        )


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    base_url: str
    model: str
    key: str = field(default="", repr=False)
    key_variable: str = "SLOPWEB_API_KEY"

    @property
    def address(self) -> str:
        """The base URL without anything that could be a credential."""
        return str(httpx.URL(self.base_url).copy_with(userinfo=b"", query=None))

    @property
    def origin(self) -> Origin:
        return Origin("responses", self.address, self.model)

    def url(self, path: str) -> httpx.URL:
        base = httpx.URL(self.base_url)
        return base.copy_with(path=base.path.rstrip("/") + path)


def configured_endpoint(settings: Settings) -> Endpoint:
    """The endpoint that turns use. A provider's own key is only ever sent to that provider."""
    if settings.protocol != "responses":
        raise SlopwebError(
            f"SLOPWEB_PROTOCOL is {settings.protocol!r}, but this version speaks only the "
            "Responses protocol. Set it to 'responses', or unset it."
        )
    if settings.base_url:
        url = _base_url(settings.base_url)
        preset = next((p for p in PRESETS if _same_server(p.base_url, url)), COMPATIBLE)
    elif keyed := [preset for preset in PRESETS if _key(settings, preset.key_variable)]:
        preset, url = keyed[0], httpx.URL(keyed[0].base_url)
    else:
        raise NoProviderError

    model = (settings.model or "").strip() or preset.model
    if not model:
        raise SlopwebError("SLOPWEB_BASE_URL is set. Set SLOPWEB_MODEL to the model's name too.")
    variable = "SLOPWEB_API_KEY" if settings.api_key else preset.key_variable
    key = _key(settings, variable)
    if not (key.isascii() and key.isprintable()):
        raise SlopwebError(f"{variable} holds a character that no key has. Copy the key again.")
    return Endpoint(preset, str(url), model, key, variable)


def _key(settings: Settings, variable: str) -> str:
    key: SecretStr | None = getattr(settings, variable.lower().removeprefix("slopweb_"))
    return key.get_secret_value().strip() if key else ""


def _base_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise SlopwebError("SLOPWEB_BASE_URL must be an address such as http://localhost:8080/v1.")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/responses"))


def _same_server(base_url: str, url: httpx.URL) -> bool:
    known = httpx.URL(base_url)
    return (known.scheme, known.netloc) == (url.scheme, url.netloc)
