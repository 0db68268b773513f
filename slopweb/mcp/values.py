"""What is known of an MCP server: how to reach it, its tools, and what a call of one gave."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Self

import httpx
from pydantic import BaseModel

from slopweb.backend.app_secrets import Mask
from slopweb.errors import SlopwebError

_SETTING = re.compile(r"(?:export )?([A-Za-z_][\w-]*) *[:=] *([^\0]*)", re.ASCII)
_KEY_SHAPED = re.compile(r"(?=[\w.~+-]*\d)[\w.~+-]{20,}")
_NAMED_AS_KEY = re.compile(r"(?i)(?:key|token|secret|password|auth)[= ]([^\s&]+)")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/]+)@")
_SHORTEST_KEY = 8


class McpError(SlopwebError):
    """A server could not be reached, or did not answer. The message holds none of its keys."""


class Target(BaseModel, frozen=True, hide_input_in_errors=True):
    """A URL with its headers, or a command with its variables. Any part of it can be a key."""

    url: str = ""
    command: tuple[str, ...] = ()
    settings: tuple[tuple[str, str], ...] = ()

    @classmethod
    def typed(cls, address: str, settings: str, token: str) -> Self:
        """Reads a URL or a command line, and its `NAME: VALUE` or `NAME=VALUE` lines."""
        given = [
            _setting(n, line) for n, line in enumerate(settings.splitlines(), 1) if line.strip()
        ]
        if not re.match(r"(?i)[a-z]+://", address):
            if token:
                raise SlopwebError("A command gets its key as a variable, such as API_KEY=….")
            return cls(command=_words(address), settings=tuple(given))
        if token:
            given.append(("Authorization", f"Bearer {token.removeprefix('Bearer ')}"))
        if not all(value.isascii() and value.isprintable() for _, value in given):
            raise SlopwebError("A token or a header can have only plain ASCII characters.")
        return cls(url=_url(address), settings=tuple(given))

    @property
    def shown(self) -> str:
        if self.command:
            return PurePath(self.command[0]).name
        url = httpx.URL(self.url)
        return f"{url.scheme}://{url.netloc.decode()}"

    def mask(self) -> Mask:
        """Returns what takes its keys out of a text, as servers repeat them in their errors."""
        values = [word for _, value in self.settings for word in (value, *value.split()[-1:])]
        line = " ".join([self.url.removeprefix(self.shown), *self.command])
        inline = [
            *_KEY_SHAPED.findall(line),
            *_NAMED_AS_KEY.findall(line),
            *_URL_PASSWORD.findall(" ".join([line, *values])),
        ]
        return Mask(value for value in (*values, *inline) if len(value) >= _SHORTEST_KEY)


class ListedTool(BaseModel, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
    is_read_only: bool


@dataclass(frozen=True)
class Result:
    text: str
    ok: bool
    pictures: list[bytes]


def _setting(number: int, line: str) -> tuple[str, str]:
    if (found := _SETTING.fullmatch(line.strip())) is None:
        raise SlopwebError(f"Line {number} is neither NAME: VALUE nor NAME=VALUE.")
    name, value = found.groups()
    return name, re.sub(r"""^(["'])(.*)\1$""", r"\2", value)


def _words(line: str) -> tuple[str, ...]:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise SlopwebError(f"The command cannot be read: {error}.") from None
    if not words or "\0" in line:
        raise SlopwebError("Give the server's URL, or the command that starts it.")
    if "=" in words[0]:
        raise SlopwebError("Put variables in their own field, and not before the command.")
    return tuple(words)


def _url(address: str) -> str:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise SlopwebError("The URL must be like https://example.com/mcp.")
    if url.userinfo:
        raise SlopwebError("Give the key as the token or as a header, and not before the host.")
    return str(url)
