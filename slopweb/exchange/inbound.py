"""Reads an imported file or folder: a chat, an app, or both in one archive."""

import io
import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from slopweb.exchange import apps, archives, chats
from slopweb.exchange.archives import Member
from slopweb.exchange.history import schema
from slopweb.exchange.parsed import (
    MAX_BYTES,
    MAX_ZIP_BYTES,
    ParsedImport,
    UnreadableError,
    too_large,
)
from slopweb.preview.dependencies import MANIFEST
from slopweb.store.engine import backups

_SQLITE = b"SQLite format 3\0"


def from_path(path: Path) -> ParsedImport:
    try:
        # A backup is often larger than an import may be, and its size is not what is wrong.
        if path.is_file() and path.stat().st_size > MAX_BYTES and backups.is_backup(path):
            raise _backup()
        if path.is_dir():
            _refuse_backup({entry.name for entry in path.iterdir()})
            return _from_members(archives.in_folder(path))
        with path.open("rb") as file:
            if path.is_file() and archives.is_zip(file.peek()):
                return _from_zip(path.name, path.stat().st_size, path)
            return from_bytes(path.name, file.read(MAX_BYTES + 1))
    except OSError as error:
        raise UnreadableError(f"Cannot read {error.filename}: {error.strerror}.") from None


def from_file(name: str, file: IO[bytes]) -> ParsedImport:
    """Reads a file that stays open until the import has been stored."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if archives.is_zip(file.read(4)):
        return _from_zip(name, size, file)
    if size > MAX_BYTES:
        raise too_large(name, MAX_BYTES)
    file.seek(0)
    return from_bytes(name, file.read())


def from_bytes(name: str, content: bytes) -> ParsedImport:
    if len(content) > MAX_BYTES:
        raise too_large(name, MAX_BYTES)
    if archives.is_zip(content):
        return _from_zip(name, len(content), io.BytesIO(content))
    if content.startswith(_SQLITE):
        raise UnreadableError(
            f"{name} is a SQLite database, not a project. To bring over a whole server, run "
            "`slopweb backup` there and `slopweb restore FILE` here."
        )
    parsed = ParsedImport()
    chats.read({name: content}, parsed)
    return _unless_empty(parsed)


def _from_zip(name: str, size: int, source: Path | IO[bytes]) -> ParsedImport:
    if size > MAX_ZIP_BYTES:
        raise too_large(name, MAX_ZIP_BYTES)
    listing = list(archives.in_zip(source))
    _refuse_backup({posixpath.basename(member.path) for member in listing})
    return _from_members(iter(listing))


def _refuse_backup(names: set[str]) -> None:
    if backups.DATABASE in names and MANIFEST not in names:
        raise _backup()


def _backup() -> UnreadableError:
    return UnreadableError(
        "That is a backup of a whole server, not a project. `slopweb restore FILE` takes its ZIP, "
        "and replaces everything here with it. To bring over one project, export that instead."
    )


def _from_members(listing: Iterator[Member]) -> ParsedImport:
    parsed = ParsedImport()
    members = archives.checked(listing, parsed)
    if (root := apps.root_of(members)) is None:
        chats.read({path: members[path].read() for path in _chat_files(members)}, parsed)
        return _unless_empty(parsed)

    histories = _histories(members, root)
    for path in histories[1:]:
        parsed.skipped[f"{path}, a second history"] = 0
    history = members[histories[0]] if histories else None
    members = {path: member for path, member in members.items() if path not in histories}
    inside = {
        path[len(root) :]: member for path, member in members.items() if path.startswith(root)
    }
    if outside := len(members) - len(inside):
        parsed.skipped[f"files outside {root}"] = outside
    apps.read(inside, parsed)
    if history:
        chats.read({history.path: (content := history.read())}, parsed)
        if parsed.contents and content.endswith(schema.mark_of(parsed.app)):
            parsed.app = {}  # The last version has it, without what the export added for npm.
    return parsed


def _chat_files(members: dict[str, Member]) -> list[str]:
    """Returns the paths of the files that hold the chat.

    A dump's raw/ folder, with one file for each message, wins over the copies in other forms.
    """
    json_files = [path for path in members if path.lower().endswith((".json", ".jsonl", ".har"))]
    raw = [path for path in json_files if _folder(path).endswith("raw/")]
    only = list(members) if len(members) == 1 else []
    if found := raw or only or _histories(members, None)[:1] or json_files:
        return found
    raise UnreadableError("It has neither an app, with a package.json, nor a chat.")


def _histories(members: dict[str, Member], root: str | None) -> list[str]:
    """Returns the paths of history files, slopweb's own first.

    They lie beside or above the app's `root`, or anywhere if there is no app.
    """
    near = (path for path in members if root is None or root.startswith(_folder(path)))
    found = (p for p in near if p.lower().endswith(".toml") and chats.is_history(members[p].read()))
    return sorted(found, key=lambda path: "project_history" not in path.lower())


def _folder(path: str) -> str:
    return posixpath.join(posixpath.dirname(path), "")


def _unless_empty(parsed: ParsedImport) -> ParsedImport:
    if not (any(parsed.branches) or parsed.contents):
        raise UnreadableError(f"It is {parsed.sources[0]}, but has no messages.")
    return parsed
