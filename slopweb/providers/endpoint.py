"""One model at one address, and how to speak to it."""

import functools
import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import httpx

from slopweb.errors import SlopwebError
from slopweb.providers.items import Request
from slopweb.providers.presets import CUSTOM, PRESETS, Preset, Rule
from slopweb.settings import Protocol
from slopweb.trajectory.replay import PORTABLE_ID, Reader, latest_summary, replay
from slopweb.trajectory.transcript import Entry, Origin


class Api(NamedTuple):
    title: str
    path: str


ApiName = Protocol | Literal["images"]
APIS: dict[ApiName, Api] = {
    "responses": Api("Responses", "/responses"),
    "chat": Api("Chat Completions", "/chat/completions"),
    "anthropic": Api("Anthropic Messages", "/messages"),
    "images": Api("Images", "/images/generations"),
}

_SHORT_ID = re.compile(r"[A-Za-z0-9]{9}")
_STRAY_SPACE = re.compile(r"[\u200b-\u200d\u2060\ufeff]")


class Places(NamedTuple):
    """Where the user set each thing, so that an error can say where to mend it."""

    url: str = "Settings"
    key: str = "Settings"
    model: str = "Settings"
    effort: str = "Settings"


@dataclass(frozen=True)
class Endpoint:
    preset: Preset
    base_url: str
    model: str
    key: str = field(default="", repr=False)
    protocol: ApiName = "responses"
    effort: str = ""
    context_tokens: int | None = None
    places: Places = Places()  # noqa: RUF009
    learnt: tuple[Rule, ...] = ()
    """What the provider's own refusals have taught."""

    @functools.cached_property
    def dialect(self) -> Rule:
        return self.preset.dialect(self.protocol, self.model, self.learnt)

    @property
    def api(self) -> Api:
        return APIS[self.protocol]

    @property
    def provider(self) -> str:
        return f"{self.protocol}-compatible" if self.preset is CUSTOM else self.preset.name

    @property
    def address(self) -> str:
        """The base URL without anything that could be a credential."""
        return str(httpx.URL(self.base_url).copy_with(userinfo=b"", query=None))

    @property
    def origin(self) -> Origin:
        return Origin(self.protocol, self.address, self.model)

    def origin_of_reply(self, request: Request) -> Origin:
        """Claude signs all that came before a thought. If that changes, it is foreign."""
        if self.protocol != "anthropic":
            return self.origin
        summary = latest_summary(request.transcript)
        start = [request.instructions, list(map(vars, request.tools)), summary and summary.covers]
        digest = hashlib.sha256(json.dumps(start).encode()).hexdigest()
        return replace(self.origin, binding=digest[:12])

    def conversation(self, request: Request) -> list[Entry]:
        quirks = self.dialect.quirks
        reader = Reader(
            self.origin_of_reply(request),
            reads_siblings="reads_siblings" in quirks,
            call_id=_SHORT_ID if "short_call_ids" in quirks else PORTABLE_ID,
        )
        return replay(request.transcript, reader)

    def url(self, path: str) -> httpx.URL:
        base = httpx.URL(self.base_url)
        return base.copy_with(path=base.path.rstrip("/") + path)

    @property
    def headers(self) -> dict[str, str]:
        return {
            name: value.format(key=self.key)
            for name, value in self.dialect.headers.items()
            if self.key or "{key}" not in value
        }

    def options(self, cache_key: str = "") -> dict[str, Any]:
        """The request's optional fields. They come from the preset and the user alone."""
        dialect, body = self.dialect, dict[str, Any]()
        options = dialect.options
        if self.effort and dialect.effort_field:
            options = dialect.with_effort | options | {dialect.effort_field: self.effort}
        for path, value in options.items():
            *parents, name = path.split(".")
            if value != "{conversation}" or (value := cache_key):
                functools.reduce(lambda at, key: at.setdefault(key, {}), parents, body)[name] = (
                    value
                )
        return body


class Location(NamedTuple):
    preset: Preset
    base_url: str
    protocol: ApiName


def locate(text: str, place: str, preset: Preset = CUSTOM, api: ApiName | None = None) -> Location:
    """Read a base URL as people paste it. A hosted provider is recognised by its server."""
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
    """Whether `url` is on the hosted provider's own server, the only one that may get its key."""
    known, url = httpx.URL(preset.base_url), httpx.URL(url)
    return bool(preset.key_variable) and (known.scheme, known.netloc) == (url.scheme, url.netloc)


def tidy_key(text: str) -> str:
    """A key without what copying it adds: spaces around it, and breaks inside it."""
    return "".join(line.strip() for line in _STRAY_SPACE.sub("", text).splitlines())


def checked_key(text: str, place: str) -> str:
    key = tidy_key(text)
    if not (key.isascii() and key.isprintable()):
        raise SlopwebError(f"{place} holds a character that no key has. Copy the key again.")
    return key
