"""Tidies and checks base URLs and keys, as people paste them."""

import re
from typing import NamedTuple

import httpx

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import APIS, ApiName, same_server
from slopweb.providers.presets import CUSTOM, PRESETS, Preset

_INVISIBLE = re.compile(r"[\u200b-\u200d\u2060\ufeff]")


class Location(NamedTuple):
    preset: Preset
    base_url: str
    protocol: ApiName


def locate(text: str, place: str, preset: Preset = CUSTOM, api: ApiName | None = None) -> Location:
    """Parses a base URL, recognising a hosted provider by server and a protocol by path."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise SlopwebError(f"{place} must be an address such as http://localhost:8080/v1.")

    path = url.path.rstrip("/").removesuffix("/models")
    for name, known in APIS.items():
        if path.endswith(known.path):
            path, api = path.removesuffix(known.path), api or name
    if preset is CUSTOM:
        preset = next((p for p in PRESETS.values() if hosts(p, url)), CUSTOM)
    api = api or ("responses" if preset is CUSTOM else preset.protocols[0])

    usual = httpx.URL(preset.dialect(api, "").base_url or preset.base_url).path.rstrip("/")
    if f"{usual}/".startswith(f"{path}/"):
        path = usual
    return Location(preset, str(url.copy_with(path=path, fragment=None)), api)


def hosts(preset: Preset, url: httpx.URL | str) -> bool:
    """Returns whether `url` is on the hosted provider's server, which alone may get its key."""
    return bool(preset.key_variable) and same_server(preset.base_url, url)


def tidy_key(text: str) -> str:
    """Returns a key without what copying it adds: spaces around it, and breaks inside it."""
    lines = _INVISIBLE.sub("", text).splitlines()
    return "".join(line.strip() for line in lines).removeprefix("Bearer ")


def checked_key(text: str, place: str) -> str:
    key = tidy_key(text)
    if not (key.isascii() and key.isprintable()):
        raise SlopwebError(f"{place} holds a character that no key has. Copy the key again.")
    return key
