"""Decides when projects are synced, and runs each sync under a lease, in one process at a time."""

import asyncio
import logging
import time
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress

from sqlmodel import Session

from slopweb.backend.app_secrets import AppSecrets
from slopweb.backend.backends import Backends
from slopweb.errors import SlopwebError
from slopweb.models.registry import Models
from slopweb.projects.editing import ProjectEditor
from slopweb.projects.git import address, credentials, lines, status
from slopweb.projects.git.bridge import Bridge, on_thread
from slopweb.projects.git.cache import Cache
from slopweb.projects.git.outcomes import Choice, GitError, Outcome, OvertakenError
from slopweb.projects.git.remote import Remote
from slopweb.projects.git.run import SyncRun
from slopweb.projects.git.status import Status
from slopweb.runs.feed import Feed
from slopweb.runs.prompts import Prompts
from slopweb.runs.upkeep import running
from slopweb.settings import Settings
from slopweb.store.apps import remotes, versions
from slopweb.store.apps.remotes import SyncEndedError
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database, StorageError
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import GitRemote, Project, now_ms

LOOK = 1
"""Seconds between looks for projects that are due."""
POLL_MS = 30_000
"""How often the remote of a project that someone has open is asked for new commits."""
RETRY_MS = 60_000
AT_ONCE = 8
"""The most syncs that one process starts by itself at a time."""

_TIDY = 3600
_SETTLE = (
    "Settle the git merge conflicts in {paths}. In each, the lines between `{ours}` and "
    "`{between}` were written here, and those from there to `{theirs}` came from the remote. An "
    "empty side deleted them. Keep what both sides meant to do, and remove every marker."
)

logger = logging.getLogger(__name__)


class GitSync:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        feed: Feed,
        models: Models,
        backends: Backends,
        prompts: Prompts,
        editor: ProjectEditor,
    ) -> None:
        self.cache = Cache(settings.home)
        self._settings = settings
        self._db = db
        self._feed = feed
        self._models = models
        self._backends = backends
        self._prompts = prompts
        self._editor = editor
        self._lease_ms = int(settings.lease * 1000)

    async def status(self, reader: Reader, project_id: str) -> Status | None:
        return await self._db.read(status.read, reader, project_id)

    async def sync(
        self,
        account_id: str,
        project_id: str,
        choices: Mapping[str, Choice] | None = None,
        *,
        rejoins: bool = False,
    ) -> Status:
        """Syncs now, after any sync that is under way. A failure is part of the status.

        `choices` settle conflicts, by their ids. If it `rejoins`, it forgets what the sides had in
        common, as after the branch was moved.
        """

        def claim(session: Session) -> GitRemote | None:
            access.require(session, account_id, project_id, Role.OWNER if rejoins else Role.EDITOR)
            if choices:
                turns.require_idle(session, project_id)
            row = remotes.claim(session, project_id, self._lease_ms)
            if row and rejoins:
                row.commit, row.version, row.merges, row.pushing = None, -1, [], None
            return row

        if to_model := "model" in (choices or {}).values():
            await self._prompts.require_ready(account_id, project_id)
        while True:
            if row := await self._db.write_to(project_id, claim):
                break
            await asyncio.sleep(0.1)
        pulled, pushed = await self._run(row, choices or {})
        if (found := await self.status(account_id, project_id)) is None:
            raise SyncEndedError
        if to_model and found.marked:
            await self.hand_over(account_id, project_id)
        return found.model_copy(update={"pulled": pulled, "pushed": pushed})

    async def hand_over(self, account_id: str, project_id: str) -> None:
        """Starts a turn that settles the files with conflict markers."""
        await self._db.read(access.require, account_id, project_id, Role.EDITOR)
        found = await self.status(account_id, project_id)
        if not (found and found.marked):
            raise SlopwebError("No file has conflict markers.")
        prompt = _SETTLE.format(
            paths=", ".join(found.marked[:100]),
            ours=lines.OURS,
            between=lines.BETWEEN,
            theirs=lines.THEIRS,
        )
        await self._prompts.send(account_id, prompt, project_id)

    async def keep_syncing(self) -> None:
        tidy_at, started = 0.0, dict[str, asyncio.Task[None]]()
        async with asyncio.TaskGroup() as group:
            while True:
                await asyncio.sleep(LOOK)
                started = {key: task for key, task in started.items() if not task.done()}
                with suppress(StorageError):  # The sweeper reports it.
                    due = await self._db.read(remotes.due, self._feed.watched, POLL_MS)
                    for one in [key for key in due if key not in started][: AT_ONCE - len(started)]:
                        started[one] = group.create_task(self._sync_if_due(one))
                    if time.monotonic() >= tidy_at:
                        tidy_at = time.monotonic() + _TIDY
                        await self.tidy()

    async def tidy(self) -> None:
        """Drops the copies of remotes whose projects were deleted or disconnected."""
        copies = await asyncio.to_thread(self.cache.projects)
        for project_id in set(copies) - set(await self._db.read(remotes.connected)):
            await asyncio.to_thread(self.cache.drop, project_id)

    async def _sync_if_due(self, project_id: str) -> None:
        def claim(session: Session) -> GitRemote | None:
            is_due = project_id in remotes.due(session, watched, POLL_MS)
            return remotes.claim(session, project_id, self._lease_ms) if is_due else None

        watched = self._feed.watched
        with suppress(SlopwebError):  # It is still due, or no longer connected.
            if row := await self._db.write_to(project_id, claim):
                await self._run(row, {})

    async def _run(self, row: GitRemote, choices: Mapping[str, Choice]) -> tuple[int, int]:
        """Syncs a claimed remote, and records how that ended. Returns the counts in and out."""
        project_id, runs = row.project_id, list[SyncRun]()
        redactor = await self._models.current_redactor()
        mask = await AppSecrets(self._db).mask(project_id)
        latest = await self._db.read(versions.latest_number, project_id)
        owner_id = await self._db.read(lambda s: s.get_one(Project, project_id).owner_id)

        def work(bridge: Bridge) -> Outcome:
            remote = self._remote(row, owner_id, bridge)
            run = SyncRun(self._db, self._backends, bridge, remote, row, redactor, mask, choices)
            runs.append(run)
            return self._with_retries(run)

        try:
            async with running(lambda: self._keep_lease(row)):
                outcome = await on_thread(work)
        except (SyncEndedError, StorageError):
            raise
        except SlopwebError as error:
            cause = error.cause if isinstance(error, GitError) else "other"
            outcome = Outcome(state="failed", cause=cause, message=str(error))
        pulled, pushed = (runs[0].pulled, runs[0].pushed) if runs else (0, 0)
        await self._db.write_to(
            project_id, _finish, row, outcome, max([latest, *(run.latest for run in runs)])
        )
        self._feed.logged(project_id)
        if pulled:
            self._editor.catch_up(project_id)
        return pulled, pushed

    async def _keep_lease(self, row: GitRemote) -> None:
        while True:
            await asyncio.sleep(self._lease_ms / 3000)
            with suppress(SyncEndedError):  # The sync finds that out with its own next write.
                await self._db.write_to(
                    row.project_id, remotes.update, row, leased_until_ms=now_ms() + self._lease_ms
                )

    def _remote(self, row: GitRemote, owner_id: str, bridge: Bridge) -> Remote:
        if row.connected_by != owner_id:
            gone = "Whoever connected this remote has left, and their credentials are not used."
            raise GitError("credentials", f"{gone} Connect again.")
        opened = credentials.unseal(self._db, row.sealed, row.project_id, row.url)
        if opened is None:
            lost = "The key that sealed this remote's credentials has been lost."
            raise GitError("credentials", f"{lost} Connect again.")
        place = address.parse(row.url)
        return Remote(place, opened, row.connected_by, self._settings, bridge, row.host_key)

    def _with_retries(self, run: SyncRun) -> Outcome:
        project_id, has_fresh_cache = run.row.project_id, False
        for _ in range(4):
            try:
                return run.sync(lambda: self.cache.open(project_id))
            except OvertakenError:
                continue
            except (SlopwebError, CancelledError):
                raise
            except Exception as error:
                # dulwich raises all kinds of errors for damaged objects, in the cache or as sent.
                self.cache.drop(project_id)
                if has_fresh_cache:
                    logger.exception("A sync failed.", extra={"project": project_id})
                    raise unreadable(error) from None
                has_fresh_cache = True
        raise OvertakenError


def unreadable(error: Exception) -> GitError:
    return GitError("other", f"The repository could not be read ({type(error).__name__}).")


def _finish(session: Session, claimed: GitRemote, outcome: Outcome, tried: int) -> None:
    row, now = remotes.update(session, claimed), now_ms()
    if row.outcome != (told := outcome.model_dump()) or row.commit != claimed.commit:
        session.get_one(Project, row.project_id).revision += 1
    row.outcome, row.tried_version, row.tried_at_ms = told, tried, now
    row.lease_token, row.leased_until_ms = None, 0
    if outcome.state == "waiting":
        row.retry_at_ms = now
    else:
        row.retry_at_ms = now + RETRY_MS if outcome.cause == "unreachable" else None
