"""What people do about an app whose backend is elsewhere: connect its preview, or move it in."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from sqlmodel import Session

from slopweb.agent import backend_files
from slopweb.agent.steps import find_problems
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.models.registry import Models
from slopweb.moving import client, functions, outside, schema
from slopweb.moving.addresses import Addresses
from slopweb.moving.changes import Changes
from slopweb.moving.outside import Files
from slopweb.preview.bundler import Bundler
from slopweb.preview.dependencies import MANIFEST
from slopweb.runs.feed import Feed
from slopweb.store.apps import files, paths, versions
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import Manifest
from slopweb.supabase_layout import FUNCTIONS, MARKER
from slopweb.trajectory.events import Problem

TITLE = "Moved the backend in"
REPORT = "supabase/moving-in.md"

_NO_ROWS = "Its rows and users are not here yet. Import a SQL dump or CSV files in Data."
_SIGN_IN_ELSEWHERE = {
    b"signInWithOAuth": "Sign-in through Google or another provider has to be set up again here.",
    b"@lovable.dev/cloud-auth-js": "Sign-in through Lovable's own package does not work here.",
}


@dataclass(frozen=True)
class OutsideBackend:
    hosts: list[str]
    can_move_in: bool
    is_connected: bool
    """Whether the preview may reach it."""


@dataclass(frozen=True)
class Move:
    changes: Changes
    problems: tuple[Problem, ...]
    """The build errors of the app once it has moved."""

    def store(self, session: Session, project_id: str) -> None:
        files.change(session, project_id, self.changes.files)
        versions.save(session, project_id, "edit", TITLE)
        files.record_build(session, project_id, self.problems)


class MovingIn:
    def __init__(
        self, db: Database, feed: Feed, bundler: Bundler, models: Models, backends: Backends
    ) -> None:
        self._db = db
        self._feed = feed
        self._bundler = bundler
        self._models = models
        self._backends = backends

    async def status(self, reader: Reader, project_id: str) -> OutsideBackend:
        def read(session: Session) -> tuple[Files | None, bool]:
            project = access.project(session, reader, project_id, Role.VIEWER)
            sources = sources_naming_hosts(session, files.listing(session, project_id))
            return sources, project.reaches_outside_backend

        sources, is_connected = await self._db.read(read)
        hosts = await asyncio.to_thread(outside.hosts, sources) if sources else []
        return OutsideBackend(hosts, sources is not None, is_connected)

    async def connect(self, account_id: str, project_id: str) -> None:
        """Lets everyone's preview of a project reach the app's backend elsewhere."""

        def connect(session: Session) -> None:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            project.reaches_outside_backend = True
            project.preview_revision += project.preview_revision > 0  # Open previews load again.

        await self._db.write_to(project_id, connect)
        self._feed.logged(project_id)

    async def move_in(self, account_id: str, project_id: str) -> Changes:
        """Moves a project's backend in, as a version of its own."""

        def listing(session: Session) -> Manifest:
            access.require(session, account_id, project_id, Role.EDITOR)
            turns.require_idle(session, project_id)
            return files.listing(session, project_id)

        before = await self._db.read(listing)
        app = await self._db.read(files.app, before)
        if not outside.can_move_in(app):
            raise SlopwebError("This app has no Supabase backend elsewhere.")
        move = await self.prepare(app)

        def store(session: Session) -> None:
            if listing(session) != before:
                raise SlopwebError("The app's files changed meanwhile. Try again.")
            move.store(session, project_id)

        await self._db.write_to(project_id, store)
        self._feed.logged(project_id)
        move.changes.remarks += [
            f"The app does not build yet. {p.headline}" for p in move.problems[:1]
        ]
        return move.changes

    async def prepare(self, app: Files) -> Move:
        """Works out how an app's files must change. It stores nothing."""
        changes = await schema.rebuild(app, self._backends.databases)
        changes += await asyncio.to_thread(_rewritten, app)
        moved = changes.applied_to(app)
        problems = await find_problems(self._bundler, moved)
        if problems and (faulty := await functions.unbuildable(moved, self._bundler)):
            changes += functions.turn_off(moved, faulty)
            moved = changes.applied_to(app)
            problems = await find_problems(self._bundler, moved)
        changes += functions.needs(moved) + Changes(remarks=[*_sign_in_remarks(moved), _NO_ROWS])

        redactor = await self._models.current_redactor()
        changes.skipped = list(map(redactor.text, changes.skipped))
        report = "".join(f"- {line}\n" for line in changes.lines)
        changes.files[REPORT] = f"# When the backend moved in\n\n{report}".encode(errors="replace")
        paths.require_all_fit(changes.applied_to(app))
        return Move(changes, tuple(map(redactor.event, problems)))


def sources_naming_hosts(session: Session, manifest: Manifest) -> Files | None:
    """Returns the files that can name an app's backend elsewhere, or None if it has none."""
    packages = files.blob(session, manifest[MANIFEST]) if MANIFEST in manifest else b""
    if not outside.uses_supabase(manifest, packages):
        return None
    wanted = {path: digest for path, digest in manifest.items() if outside.can_name_hosts(path)}
    return files.contents(session, wanted)


def kept_remarks(app: Files) -> list[str]:
    """Warns of an imported app's backend that stays where it is."""
    remarks = []
    if hosts := outside.hosts(app):
        remarks.append(
            f"The app talks to its live Supabase project, {' and '.join(hosts)}, so using it reads "
            "and changes real data. The preview asks before it connects."
        )
    if any(path.startswith(FUNCTIONS) for path in app):
        remarks.append("Its Supabase functions are kept as files. They do not run here.")
    return remarks


def _rewritten(app: Files) -> Changes:
    addresses = Addresses(outside.hosts(app))
    changes = client.point_here(app, addresses) + functions.fit(app, addresses)
    changes.files[MARKER] = backend_files.missing({})[MARKER]
    return changes


def _sign_in_remarks(app: Mapping[str, bytes]) -> list[str]:
    code = b"".join(
        app[path] for path in app if path.startswith("src/") and outside.SCRIPT.fullmatch(path)
    )
    return [remark for sign, remark in _SIGN_IN_ELSEWHERE.items() if sign in code]
