"""What users do to a project themselves, between turns. Each change to its files is a version."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext

from sqlmodel import Session

from slopweb.agent.attachments import assets
from slopweb.agent.outcomes import MAX_FILE_BYTES
from slopweb.app_files import hash_of
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.runs.feed import Feed
from slopweb.runs.runner import Runner
from slopweb.store.apps import files, versions
from slopweb.store.apps.migration_files import refusing_to_cross
from slopweb.store.apps.paths import require_new_path
from slopweb.store.chat import branches, turns
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import Project, Version
from slopweb.supabase_layout import MARKER

MAX_INSTRUCTIONS = 10_000

_OPPOSITES = {"Undid": "Redid", "Redid": "Undid"}


class StaleError(SlopwebError):
    def __init__(self, path: str, current: str | None) -> None:
        verb = "has changed" if current else "was deleted"
        super().__init__(f"{path} {verb} since you opened it, so it was not saved.")
        self.current = current
        """The file's current hash. A save that names it overwrites the file."""


class ProjectEditor:
    def __init__(
        self, db: Database, feed: Feed, runner: Runner, backends: Backends | None = None
    ) -> None:
        self._backends = backends
        self._db = db
        self._feed = feed
        self._runner = runner

    async def history(self, reader: Reader, project_id: str, limit: int) -> Sequence[Version]:
        await self._db.read(access.project, reader, project_id, Role.VIEWER)
        return await self._db.read(versions.newest, project_id, limit)

    def catch_up(self, project_id: str) -> None:
        """Starts any build that is still due, as a process can die between a save and its build."""
        self._runner.build_later(project_id)

    async def restore(
        self, account_id: str, project_id: str, number: int, *, asks: bool = False
    ) -> None:
        """Restores a version. If it `asks`, it refuses to cross a migration, as do those below."""

        def restore(session: Session, _: Project) -> None:
            title = f"Restored version {number}"
            versions.check_out(session, project_id, number, "restore", title)

        await self._change(account_id, project_id, restore, asks=asks)

    async def undo(
        self, account_id: str, project_id: str, number: int, *, asks: bool = False
    ) -> None:
        """Undoes the latest version.

        `number` names it, so that a second click does not undo the undo.
        """

        def undo(session: Session, _: Project) -> None:
            latest = versions.latest(session, project_id)
            if latest.number == number > 0:
                earlier = versions.before(session, latest)
                versions.check_out(session, project_id, earlier, "restore", _undo_title(latest))

        await self._change(account_id, project_id, undo, asks=asks)

    async def switch_branch(
        self, account_id: str, project_id: str, turn_id: str, *, asks: bool = False
    ) -> None:
        await self._change(
            account_id, project_id, lambda s, p: branches.switch(s, p, turn_id), asks=asks
        )

    async def save_file(
        self, account_id: str, project_id: str, path: str, text: str, base: str | None
    ) -> str:
        """Replaces the content whose hash is `base`, and returns the new hash.

        With no `base`, it brings back a file that has been deleted since it was opened.
        """
        content = text.encode(errors="replace")
        if len(content) > MAX_FILE_BYTES:
            raise SlopwebError(f"A file can have at most {MAX_FILE_BYTES:,} bytes.")
        title = f"Edited {path} by hand"
        await self.save_files(account_id, project_id, {path: content}, {path: base}, title)
        return files.blob_hash(content)

    async def save_files(
        self,
        account_id: str,
        project_id: str,
        contents: files.Changes,
        bases: Mapping[str, str | None],
        title: str,
    ) -> None:
        """Saves files as one version, unless one no longer has the hash that `bases` names."""

        def save(session: Session, _: Project) -> None:
            listing = files.listing(session, project_id)
            paths = {path for path in listing if contents.get(path, b"") is not None}
            for path, content in contents.items():
                wanted = None if content is None else hash_of(content)
                if listing.get(path) not in (bases[path], wanted):
                    raise StaleError(path, listing.get(path))
                if content is not None and path not in listing:
                    require_new_path(path, paths)
                    paths.add(path)
            files.change(session, project_id, {**used, **contents})
            versions.save(session, project_id, "edit", title)

        await self._db.read(access.require, account_id, project_id, Role.EDITOR)
        present = await self._db.read(files.listing, project_id)
        used = await assets.newly_used(self._db, project_id, present, contents)
        if self._backends and any(path == MARKER or path.endswith(".sql") for path in contents):
            await self._backends.require_unapplied(project_id, contents)
        await self._change(account_id, project_id, save)

    async def delete_file(self, account_id: str, project_id: str, path: str, title: str) -> None:
        def delete(session: Session, _: Project) -> None:
            files.change(session, project_id, {path: None})
            versions.save(session, project_id, "edit", title)

        await self._change(account_id, project_id, delete)

    async def set_instructions(
        self, account_id: str, project_id: str, text: str, base: str | None = None
    ) -> None:
        """Saves the instructions, unless they have changed since `base` was read."""
        if len(text) > MAX_INSTRUCTIONS:
            raise SlopwebError(f"Instructions can have at most {MAX_INSTRUCTIONS:,} characters.")

        def save(session: Session) -> None:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            if base is not None and project.instructions not in (base, text.strip()):
                raise SlopwebError(
                    "The instructions have changed since you opened them, so yours were not saved."
                )
            project.instructions = text.strip()

        await self._db.write_to(project_id, save)
        self._feed.logged(project_id)

    async def _change(
        self,
        account_id: str,
        project_id: str,
        change: Callable[[Session, Project], None],
        *,
        asks: bool = False,
    ) -> None:
        def when_idle(session: Session) -> None:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            turns.require_idle(session, project_id)
            with refusing_to_cross(session, project_id) if asks else nullcontext():
                change(session, project)

        await self._db.write_to(project_id, when_idle)
        self._runner.announce_and_build(project_id)


def _undo_title(undone: Version) -> str:
    """Names the version that takes another back. Taking back an undo redoes the same change."""
    if undone.kind == "turn":
        return f"Undid “{undone.title}”"
    verb, _, change = undone.title.removesuffix(versions.KEEPING_MIGRATIONS).partition(" ")
    if undone.kind == "restore" and verb in _OPPOSITES:
        return f"{_OPPOSITES[verb]} {change}"
    return f"Undid version {undone.number}"
