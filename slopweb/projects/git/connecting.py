"""Connects a project to a remote, or imports one. Nothing is stored until the remote answers."""

import asyncio
import functools
import logging
import tempfile
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from typing import TypeVar

from dulwich.objects import ObjectID
from dulwich.repo import Repo
from pydantic import BaseModel, Field
from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.exchange import apps, archives
from slopweb.exchange.archives import Member
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.preview.dependencies import MANIFEST
from slopweb.projects.git import address, credentials
from slopweb.projects.git.address import Address
from slopweb.projects.git.bridge import Bridge, on_thread
from slopweb.projects.git.credentials import Credentials
from slopweb.projects.git.outcomes import GitError, Outcome
from slopweb.projects.git.remote import Remote
from slopweb.projects.git.status import Status
from slopweb.projects.git.syncing import GitSync, unreadable
from slopweb.projects.git.trees import Trees
from slopweb.projects.importing import Importing, Summary
from slopweb.settings import Settings
from slopweb.store.apps import remotes
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.tables import DeployKey, GitRemote, now_ms

T = TypeVar("T")

MAX_TOKEN = 4000

logger = logging.getLogger(__name__)


class Target(BaseModel, frozen=True, hide_input_in_errors=True):
    """A remote, as someone has typed it."""

    url: str = Field(repr=False)
    branch: str = ""
    """Default: the branch that a clone would check out."""
    user: str = Field("", repr=False)
    token: str = Field("", repr=False)


class GitConnections:
    def __init__(
        self, settings: Settings, db: Database, sync: GitSync, importing: Importing
    ) -> None:
        self._settings = settings
        self._db = db
        self._sync = sync
        self._importing = importing

    async def connect(self, account_id: str, project_id: str, target: Target) -> Status:
        """Connects a project and syncs it. For its present remote, this changes the token."""
        await self._db.read(access.require, account_id, project_id, Role.OWNER)
        place = address.parse(target.url)
        old = await self._db.read(lambda session: session.get(GitRemote, project_id))
        if old and old.url != place.url:
            raise SlopwebError("This project has another remote. Disconnect that one first.")
        secret = await self._credentials(account_id, place, target, old)

        def look(remote: Remote) -> GitRemote:
            branch = target.branch.strip() or (old.branch if old else remote.default_branch())
            tip = remote.tip(branch)
            remote.require_writable()
            if old and old.branch == branch:
                return _row(account_id, place, remote, branch, old.folder)
            with self._sync.cache.open(project_id) as cache:
                if tip:
                    remote.fetch(cache, branch, tip)
                else:
                    tip = _branch_off(remote, cache, branch)
                folder = Trees(cache.object_store).app_folder(tip) if tip else ""
            return _row(account_id, place, remote, branch, folder)

        row = await self._ask(account_id, place, secret, old.host_key if old else "", look)
        await self._store(project_id, row, secret)
        return await self._sync.sync(account_id, project_id)

    async def bring_in(self, account_id: str, target: Target) -> Summary:
        """Imports the app at a branch's last commit, as a project that is connected to it."""
        place, parsed = address.parse(target.url), ParsedImport()
        secret = await self._credentials(account_id, place, target, None)

        def read(remote: Remote) -> GitRemote:
            branch = target.branch.strip() or remote.default_branch()
            if (tip := remote.tip(branch)) is None:
                raise GitError("missing", f"The repository has no commit on a branch {branch}.")
            copy = cleanup.enter_context(Repo.init_bare(scratch))
            remote.fetch(copy, branch, tip)
            folder = Trees(copy.object_store).app_folder(tip)
            row = _row(account_id, place, remote, branch, folder)
            row.left_out = _read_app(Trees(copy.object_store, folder), tip, parsed)
            row.commit, row.version, row.tried_version = tip.decode(), 0, 0
            row.outcome, row.tried_at_ms = Outcome(state="synced").model_dump(), now_ms()
            return row

        # The app's assets are read from the copy as they are stored.
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
            row = await self._ask(account_id, place, secret, "", read)
            summary = await self._importing.store(account_id, parsed)
        await self._store(summary.project, row, secret)
        connected = f"It is connected to the branch {row.branch}, where new versions are pushed."
        return replace(summary, remarks=[connected, *summary.remarks])

    async def disconnect(self, account_id: str, project_id: str) -> None:
        """Forgets the remote and its credentials. The project and the repository stay as is."""

        def forget(session: Session) -> None:
            access.project(session, account_id, project_id, Role.OWNER).revision += 1
            session.delete(remotes.get(session, project_id))

        await self._db.write_to(project_id, forget)
        await asyncio.to_thread(self._sync.cache.drop, project_id)

    async def _ask(
        self,
        account_id: str,
        place: Address,
        secret: Credentials,
        host_key: str,
        ask: Callable[[Remote], T],
    ) -> T:
        def work(bridge: Bridge) -> T:
            try:
                return ask(Remote(place, secret, account_id, self._settings, bridge, host_key))
            except (SlopwebError, CancelledError):
                raise
            except Exception as error:
                logger.exception("A repository could not be read.")
                raise unreadable(error) from None

        return await on_thread(work)

    async def _credentials(
        self, account_id: str, place: Address, target: Target, old: GitRemote | None
    ) -> Credentials:
        user, token = target.user.strip() or place.user, target.token.strip() or place.password
        if len(user + token) > MAX_TOKEN or not (user + token).isprintable():
            raise SlopwebError(f"A token is one line, of up to {MAX_TOKEN:,} characters.")
        if token and place.kind != "http":
            raise SlopwebError("Only an address that begins with https:// takes a token.")
        if old and old.connected_by == account_id and not token:
            opening = (self._db, old.sealed, old.project_id, old.url)
            if kept := await asyncio.to_thread(credentials.unseal, *opening):
                return kept
        if place.kind == "ssh":
            return await self._deploy_key(account_id, place.url)
        return Credentials(user=user, token=token)

    async def _deploy_key(self, account_id: str, url: str) -> Credentials:
        """Returns the same new key on every try, as its owner adds it to the remote in between."""
        if row := await self._db.read(lambda session: session.get(DeployKey, (account_id, url))):
            opening = (self._db, row.sealed, account_id, url)
            if kept := await asyncio.to_thread(credentials.unseal, *opening):
                return kept
        new = Credentials.with_new_key()
        sealed = await asyncio.to_thread(credentials.seal, self._db, new, account_id, url)
        row = DeployKey(account_id=account_id, url=url, sealed=sealed)
        await self._db.write(lambda session: session.merge(row))
        return new

    async def _store(self, project_id: str, row: GitRemote, secret: Credentials) -> None:
        def store(session: Session) -> None:
            access.project(session, row.connected_by, project_id, Role.OWNER).revision += 1
            old = session.get(GitRemote, project_id)
            if old and (old.url, old.branch) == (row.url, row.branch):
                old.sealed, old.connected_by = row.sealed, row.connected_by
            else:
                session.merge(row)
            if waiting := session.get(DeployKey, (row.connected_by, row.url)):
                session.delete(waiting)

        row.project_id = project_id
        row.sealed = await asyncio.to_thread(
            credentials.seal, self._db, secret, project_id, row.url
        )
        await self._db.write(store)


def _row(account_id: str, place: Address, remote: Remote, branch: str, folder: str) -> GitRemote:
    return GitRemote(
        project_id="",
        url=place.url,
        branch=branch,
        folder=folder,
        connected_by=account_id,
        sealed=b"",
        host_key=remote.host_key,
    )


def _branch_off(remote: Remote, cache: Repo, branch: str) -> ObjectID | None:
    """Starts a new branch at the default one, if there is one, so that it can be merged back."""
    if start := remote.tip(default := remote.default_branch()):
        remote.fetch(cache, default, start)
        remote.push(cache, branch, None, start)
    return start


def _read_app(trees: Trees, tip: ObjectID, parsed: ParsedImport) -> list[str]:
    """Reads a commit's app into `parsed`, as from a folder. Returns what was left out."""
    view = trees.view(tip)
    if MANIFEST not in view.manifest:
        raise UnreadableError(f"The repository has no app: there is no {MANIFEST} in it.")
    listing = (
        Member(path, trees.size([digest]), functools.partial(trees.content, digest))
        for path, digest in view.manifest.items()
    )
    apps.read(archives.checked(listing, parsed), parsed)
    parsed.skipped.update(dict.fromkeys(left_out := view.left_out[:100], 0))
    return left_out
