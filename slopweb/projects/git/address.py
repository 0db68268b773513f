"""Reads the address of a git remote, and the name of a branch."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import unquote, urlsplit

from dulwich.refs import Ref, check_ref_format

from slopweb.errors import SlopwebError

MAX_URL = 500

_SCP = re.compile(r"(?P<user>\w[\w.-]*)@(?P<host>\w[\w.-]*):(?P<path>[^-].*)")
# An address can hold a token, so no message repeats it.
_UNREADABLE = (
    "That is not the address of a git repository. It looks like https://host/you/app.git or "
    "git@host:you/app.git."
)


@dataclass(frozen=True)
class Address:
    kind: Literal["http", "ssh", "path"]
    url: str
    """The address without its credentials, which may be stored and shown."""
    path: str
    host: str = ""
    port: int = 0
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        """Returns what messages call the remote."""
        return self.host or self.path


def parse(text: str) -> Address:
    if not (0 < len(text := text.strip()) <= MAX_URL and text.isprintable()):
        raise SlopwebError(_UNREADABLE)
    if text.startswith(("/", "file:///")):
        path = str(Path(text if text[0] == "/" else unquote(text.removeprefix("file://"))))
        if not path.isprintable():
            raise SlopwebError(_UNREADABLE)
        return Address("path", path, path)
    if "://" not in text and (scp := _SCP.fullmatch(text)):
        return Address("ssh", text, scp["path"], scp["host"].lower(), 22, scp["user"])
    try:
        parts = urlsplit(text)
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        raise SlopwebError(_UNREADABLE) from None
    path, place = parts.path.rstrip("/"), parts.netloc.rpartition("@")[2].lower()
    if not host or parts.query or parts.fragment or " " in place or "@" in path:
        raise SlopwebError(_UNREADABLE)
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if parts.scheme in ("http", "https"):
        url = f"{parts.scheme}://{place}{path}"
        return Address("http", url, path, host, user=user, password=password)
    if parts.scheme == "ssh" and path and not password and re.fullmatch(r"[\w.-]*", user):
        user = user or "git"
        return Address("ssh", f"ssh://{user}@{place}{path}", path, host, port or 22, user)
    raise SlopwebError(_UNREADABLE)


def branch_ref(branch: str) -> Ref:
    ref = Ref(f"refs/heads/{branch}".encode(errors="replace"))
    if not (0 < len(branch) <= 200 and branch.isprintable() and check_ref_format(ref)):
        raise SlopwebError(f"{branch[:200]!r} is not a name that a branch can have.")
    return ref
