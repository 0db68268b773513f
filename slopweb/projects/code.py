"""What the Code pane does besides editing a text: adding, moving, deleting and searching files."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from sqlmodel import Session

from slopweb.app_files import AppFiles
from slopweb.errors import SlopwebError
from slopweb.exchange.apps import MAX_ASSET
from slopweb.preview import environment
from slopweb.projects.editing import ProjectEditor
from slopweb.store.apps import files
from slopweb.store.apps.paths import app_path
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role

MOST_MATCHES = 200

_ENV = ".env"
_AROUND = 60


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    """0 if it is the path that matches."""
    text: str


class Code:
    def __init__(self, db: Database, editor: ProjectEditor) -> None:
        self._db = db
        self._editor = editor

    async def add(
        self, account_id: str, project_id: str, given: str, content: bytes, base: str | None = None
    ) -> str:
        """Adds a file, and returns its path. It replaces only one whose hash is `base`."""
        await self._db.read(access.require, account_id, project_id, Role.EDITOR)
        path = app_path(given)
        if given.endswith("/"):
            raise SlopwebError(f"Name a file in {given}. A folder is there while it has one.")
        if len(content) > MAX_ASSET:
            raise SlopwebError(f"{path} is larger than {MAX_ASSET // 10**6} MB.")
        if environment.is_env_file(path) and environment.public_part(content)[1]:
            raise SlopwebError(
                f"{path} has values other than VITE_*. Keep those as secrets, under Data."
            )
        if base is None and path in await self._db.read(files.listing, project_id):
            raise SlopwebError(f"{path} already exists.")
        title = f"{'Replaced' if base else 'Added'} {path} by hand"
        await self._editor.save_files(account_id, project_id, {path: content}, {path: base}, title)
        return path

    async def move(self, account_id: str, project_id: str, path: str, given: str) -> str:
        """Moves a file or a folder, and returns its new path. Imports of it stay as they are."""
        moving, others = await self._db.read(_under, account_id, project_id, path)
        path, target = path.rstrip("/"), app_path(given)
        if given.endswith("/") and path in moving:
            target = posixpath.join(target, posixpath.basename(path))
        moved = {target + old.removeprefix(path): one for old, one in moving.entries.items()}
        if taken := moved.keys() & others:
            raise SlopwebError(f"{min(taken)} already exists.")
        changes = dict.fromkeys(moving) | moved
        bases = dict.fromkeys(moved) | moving.manifest()
        title = f"Renamed {path} to {target}"
        await self._editor.save_files(account_id, project_id, changes, bases, title)
        return target

    async def delete(self, account_id: str, project_id: str, path: str) -> None:
        """Deletes a file or a folder."""
        gone, _ = await self._db.read(_under, account_id, project_id, path)
        bases, title = gone.manifest(), f"Deleted {path} by hand"
        await self._editor.save_files(account_id, project_id, dict.fromkeys(gone), bases, title)

    async def search(self, reader: Reader, project_id: str, words: str) -> list[Match]:
        """Returns the paths and lines with these words in any case, up to one past the limit."""

        def search(session: Session) -> list[Match]:
            app = _app(session, reader, project_id, Role.VIEWER).sources()
            return list(islice(_matches(app, words.lower()), MOST_MATCHES + 1)) if words else []

        return await self._db.read(search)

    async def unset_variables(self, reader: Reader, project_id: str) -> list[str]:
        def unset(session: Session) -> list[str]:
            access.require(session, reader, project_id, Role.VIEWER)
            return environment.unset(files.current(session, project_id))

        return await self._db.read(unset)

    async def set_variables(
        self, account_id: str, project_id: str, values: Mapping[str, str]
    ) -> None:
        await self._db.read(access.require, account_id, project_id, Role.EDITOR)
        old = await self._db.read(files.read, project_id, _ENV)
        new, base = (
            environment.with_values(old or b"", values),
            None if old is None else files.blob_hash(old),
        )
        title = f"Set {', '.join(values)}"[:200]
        await self._editor.save_files(account_id, project_id, {_ENV: new}, {_ENV: base}, title)


def _app(session: Session, reader: Reader, project_id: str, least: Role) -> AppFiles:
    access.require(session, reader, project_id, least)
    return files.current(session, project_id)


def _under(
    session: Session, account_id: str, project_id: str, path: str
) -> tuple[AppFiles, set[str]]:
    """Returns a file or a folder's files, and the paths of all others."""
    access.require(session, account_id, project_id, Role.EDITOR)
    listing, folder = files.listing(session, project_id), f"{path.rstrip('/')}/"
    found = {one: listing[one] for one in listing if one == path or one.startswith(folder)}
    if not found:
        raise SlopwebError(f"The app has no {path!r}.")
    return files.app(session, found), listing.keys() - found.keys()


def _matches(app: Mapping[str, bytes], words: str) -> Iterator[Match]:
    yield from (Match(path, 0, "") for path in app if words in path.lower())
    for path in sorted(app, key=lambda path: (not path.startswith("src/"), path)):
        text = "" if b"\0" in app[path] else app[path].decode("utf-8-sig", "replace")
        for number, line in enumerate(text.split("\n") if words in text.lower() else (), 1):
            if (at := line.lower().find(words)) >= 0:
                yield Match(path, number, line[max(0, at - 20) : at + len(words) + _AROUND].strip())
