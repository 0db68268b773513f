"""One model at one address, and how to speak to it."""

import functools
import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import httpx
from pydantic import BaseModel, Field

from slopweb.providers.items import Request
from slopweb.providers.presets import CUSTOM, Preset, Rule
from slopweb.settings import Protocol
from slopweb.trajectory.replay import PORTABLE_ID, Reader, latest_summary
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


class Places(NamedTuple):
    """Where the user set each thing, so that an error can say where to mend it."""

    url: str = "Settings"
    key: str = "Settings"
    model: str = "Settings"
    effort: str = "Settings"
    protocol: str = "Settings"


class Prices(BaseModel, frozen=True):
    """A model's prices, in US dollars for a million tokens. The cache's default to `input`."""

    input: Decimal | None = Field(None, ge=0)
    cached: Decimal | None = Field(None, ge=0)
    cache_written: Decimal | None = Field(None, ge=0)
    output: Decimal | None = Field(None, ge=0)
    picture: Decimal | None = Field(None, ge=0)
    """The price of one picture, in place of its tokens'."""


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
    """The rules that were learnt from the provider's refusals."""
    max_output_tokens: int | None = None
    """The user's output limit, in place of the preset's."""
    prices: Prices | None = None
    """The prices that the server's owner has typed."""

    @functools.cached_property
    def dialect(self) -> Rule:
        limit = self.preset.dialect(self.protocol, self.model).limit
        if limit and self.context_tokens:
            limit = min(limit, self.context_tokens // 2)
        chosen = Rule(limit=self.max_output_tokens or limit)
        return self.preset.dialect(self.protocol, self.model, (chosen, *self.learnt))

    @property
    def api(self) -> Api:
        return APIS[self.protocol]

    @property
    def provider(self) -> str:
        return f"{self.protocol}-compatible" if self.preset is CUSTOM else self.preset.name

    @property
    def address(self) -> str:
        """Returns the base URL without anything that could be a credential."""
        return str(httpx.URL(self.base_url).copy_with(userinfo=b"", query=None))

    @property
    def price_key(self) -> str:
        return f"{self.model or self.protocol} at {self.address}"

    @property
    def origin(self) -> Origin:
        return Origin(self.protocol, self.address, self.model)

    def origin_of_reply(self, request: Request) -> Origin:
        """Returns the origin to record on the reply to a request.

        Claude signs all that came before a thought. If that changes, the thought counts as foreign.
        """
        if self.protocol != "anthropic":
            return self.origin
        summary = latest_summary(request.transcript)
        tools = [vars(tool) | self.dialect.tool_options for tool in request.tools]
        start = [request.instructions, tools, summary and summary.covers]
        digest = hashlib.sha256(json.dumps(start).encode()).hexdigest()
        return replace(self.origin, binding=digest[:12])

    def conversation(self, request: Request) -> list[Entry]:
        quirks = self.dialect.quirks
        reader = Reader(
            self.origin_of_reply(request),
            reads_siblings="reads_siblings" in quirks,
            call_id=_SHORT_ID if "short_call_ids" in quirks else PORTABLE_ID,
            takes_result_images="images_in_results" in quirks,
        )
        return request.replayed_for(reader)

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
        """Returns the request's optional fields, which come from the preset and the user alone."""
        dialect, body = self.dialect, dict[str, Any]()
        options = dialect.without_effort | dialect.options
        if self.effort and dialect.effort_field:
            options = dialect.with_effort | dialect.options | {dialect.effort_field: self.effort}
        for path, value in options.items():
            if value != "{conversation}":
                _set_path(body, path, value)
            elif cache_key:
                _set_path(body, path, cache_key)
        if dialect.limit:
            body[dialect.limit_field] = dialect.limit
            # Claude's budget for thinking must be below the limit, and is never below 1,024.
            if (thinking := body.get("thinking", {})).get("budget_tokens", 0) > dialect.limit // 2:
                body["thinking"] = thinking | {"budget_tokens": max(1024, dialect.limit // 2)}
        return body


def same_server(one: httpx.URL | str, other: httpx.URL | str) -> bool:
    one, other = httpx.URL(one), httpx.URL(other)
    return (one.scheme, one.netloc) == (other.scheme, other.netloc)


def _set_path(body: dict[str, Any], path: str, value: Any) -> None:
    *parents, name = path.split(".")
    for parent in parents:
        body = body.setdefault(parent, {})
    body[name] = value
