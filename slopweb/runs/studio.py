"""Everything that can be done to a project. The browser and the CLI both come through here."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext

from sqlmodel import Session

from slopweb.demo import scripted
from slopweb.preview import starter
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Progress, Toolchain
from slopweb.runs import briefing
from slopweb.runs.dispatch import Dispatcher
from slopweb.runs.feed import Feed
from slopweb.runs.importing import Importing
from slopweb.runs.messages import Message, as_typed, compose
from slopweb.runs.models import Models
from slopweb.runs.publishing import Publishing
from slopweb.runs.runner import Runner
from slopweb.runs.sharing import Sharing
from slopweb.runs.shelf import Shelf
from slopweb.runs.team import Team
from slopweb.runs.upkeep import Sweeper, persist
from slopweb.runs.watcher import Snapshot
from slopweb.runs.workbench import Workbench
from slopweb.settings import Settings
from slopweb.store import (
    access,
    backups,
    branches,
    comms,
    pending,
    projects,
    queue,
    spending,
    turns,
)
from slopweb.store.access import Reader, Role, Standing
from slopweb.store.database import Database
from slopweb.store.places import database_of
from slopweb.store.tables import Project
from slopweb.store.turns import Lease
from slopweb.trajectory.events import TurnStarted
from slopweb.trajectory.transcript import Entry
from slopweb.trajectory.wording import gist


class Studio:
    """Making one does no I/O. It works inside `async with studio.open()`."""

    def __init__(self, settings: Settings, progress: Progress = nullcontext) -> None:
        self.settings = settings
        self.db = database_of(settings)
        self.models = Models(settings, self.db.vault)
        self.feed = Feed(self.db)
        self.toolchain = Toolchain(settings.cache, progress)
        self.bundler = Bundler(self.toolchain, install_timeout=settings.install_timeout)
        self._runner = Runner(self.db, self.feed, self.bundler, self.models, settings.max_steps)
        self.dispatcher = _dispatcher_for(self.db, self.feed, self._runner, settings)
        self.workbench = Workbench(self.db, self.feed, self._runner)
        self.shelf = Shelf(self.db, self.feed)
        self.sharing = Sharing(self.db, self.feed)
        self.publishing = Publishing(self.db, self.bundler)
        self.importing = Importing(self.db, self.feed, self.bundler, self.models)
        self.team = Team(self.db)

    @asynccontextmanager
    async def open(self, *, stays: bool = True, works: bool = True) -> AsyncIterator["Studio"]:
        """A process that `stays` also sees to queued turns and waiting messages, and purges.

        One that does not `work` leaves turns to the workers, where the database allows for any.
        """
        chores: list[asyncio.Task[None]] = []
        try:
            await asyncio.to_thread(backups.migrate, self.db, self.settings.home)
            await self.models.learn_keys()
            wanted = await self.dispatcher.open(serves=stays, works=works)
            if not stays:
                await self.dispatcher.adopt_orphans()
            sweeper = Sweeper(self.db, self.dispatcher, self._runner.wants_sweep, self.send_pending)
            chores = [asyncio.create_task(persist(one)) for one in (*wanted, sweeper.keep_sweeping)]
            yield self
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)
            await self.close()

    async def close(self) -> None:
        await self.dispatcher.close()
        await self.bundler.close()
        await self.models.close()
        self.db.close()

    async def projects(self, account_id: str, limit: int, search: str = "") -> Sequence[Standing]:
        return await self.db.read(projects.recent, account_id, limit, search)

    async def snapshot(self, account_id: str, project_id: str, last: int | None = None) -> Snapshot:
        with self.feed.watch(account_id, project_id) as watcher:
            return await watcher.look(last)

    async def comms(self, reader: Reader, project_id: str, skip: int = 0) -> comms.Page:
        return await self.db.read(comms.page, reader, project_id, skip)

    async def send(
        self,
        account_id: str,
        prompt: str | Message,
        project_id: str | None = None,
        *,
        model_id: str | None = None,
        instead_of: str | None = None,
    ) -> Lease:
        """Start a turn, in a new project unless one is named. It is stored when this returns.

        Without a `model_id`, a project goes on with the model that it last used. The turn can
        take the place of an earlier one, which stays reachable on a branch of its own.
        """
        message = prompt if isinstance(prompt, Message) else Message(text=prompt)
        message.check()
        model_id = await self._model(account_id, project_id, model_id)

        def begin(session: Session) -> Lease:
            if project_id is None:
                spending.require_room_for_turn(session, account_id)
                words = self.models.redactor.text(message.text.strip() or message.uploads[0].name)
                title = gist(" ".join(words.split()), 60) or "An image"
                project = projects.create(session, account_id, title, starter.files())
            else:
                project = _to_prompt(session, account_id, project_id)
            if not self.dispatcher.serves:
                queue.give_way(session, project.id)
            turns.require_idle(session, project.id)
            if instead_of:
                branches.rewind(session, project, instead_of)
            project.model_id = model_id
            news = briefing.for_new_turn(session, project, message.mode)
            shown, entry = compose(session, account_id, project, message)
            return turns.begin(session, project.id, self.models.redactor.event(shown), *news, entry)

        return await self.dispatcher.submit(model_id, begin)

    async def send_or_queue(
        self, account_id: str, message: Message, project_id: str, model_id: str | None = None
    ) -> Lease | None:
        """While a turn runs, the message waits for its next step, and this returns None."""

        def queue(session: Session) -> bool:
            project = _to_prompt(session, account_id, project_id)
            if is_busy := turns.running(session, project_id) is not None:
                shown, entry = compose(session, account_id, project, message)
                pending.add(session, project, self.models.redactor.event(shown), entry)
            return is_busy

        message.check()
        if await self.db.write(queue):
            self.feed.logged(project_id)
            return None
        return await self.send(account_id, message, project_id, model_id=model_id)

    async def resend(self, account_id: str, project_id: str, turn_id: str, text: str) -> None:
        """Send an earlier prompt again in other words, with all else that it had."""
        await self.db.read(access.project, account_id, project_id, Role.EDITOR)
        old = await self.db.read(branches.prompt_of, project_id, turn_id)
        await self.send(account_id, Message.again(old, text), project_id, instead_of=turn_id)

    async def send_pending(self, account_id: str, project_id: str, pending_id: int | None) -> None:
        """Start a turn with a message that no turn took up."""

        def begin(session: Session) -> Lease:
            project = _to_prompt(session, account_id, project_id)
            shown, entry = pending.take(session, project_id, pending_id)
            news = briefing.for_new_turn(session, project, shown.mode)
            lease = turns.begin(session, project_id, shown, *news, entry)
            turns.held(session, lease).payer_id = account_id
            pending.hand_over(session, lease)
            return lease

        await self.dispatcher.submit(await self._model(account_id, project_id), begin)

    async def withdraw(self, account_id: str, project_id: str, pending_id: int) -> Message:
        project = await self.db.read(access.project, account_id, project_id, Role.EDITOR)
        shown, entry = await self.db.write(pending.take, project_id, pending_id)
        self.feed.logged(project_id)
        return Message.again(shown, as_typed(shown, entry, account_id, project))

    async def prompt_to_edit(self, account_id: str, project_id: str, turn_id: str) -> str:
        def read(session: Session) -> str:
            project = access.project(session, account_id, project_id, Role.EDITOR)
            shown = branches.prompt_of(session, project_id, turn_id)
            entry = branches.prompt_entry(session, project_id, turn_id)
            return as_typed(shown, entry, account_id, project)

        return await self.db.read(read)

    async def start_demo(self, account_id: str) -> Lease:
        """The scripted model only ever answers its own prompt, in a project of its own."""

        def begin(session: Session) -> Lease:
            spending.require_room_for_turn(session, account_id)
            project = projects.create(session, account_id, scripted.TITLE, starter.files())
            started = TurnStarted(prompt=scripted.PROMPT, source="demo")
            return turns.begin(
                session, project.id, started, Entry(type="prompt", text=started.prompt)
            )

        return await self.dispatcher.submit(None, begin)

    async def retry(self, account_id: str, project_id: str, turn_id: str) -> None:
        """Take a failed turn up again from its last finished step."""

        def resume(session: Session) -> Lease:
            news = briefing.for_retry(session, _to_prompt(session, account_id, project_id))
            return turns.resume(session, project_id, turn_id, account_id, *news)

        latest = (await self.snapshot(account_id, project_id, last=1)).turns[-1:]
        if any(turn.id == turn_id and turn.is_under_way for turn in latest):
            return  # A second click, or a second tab.
        is_demo = any(turn.source == "demo" for turn in latest)
        model_id = None if is_demo else await self._model(account_id, project_id)
        await self.dispatcher.submit(model_id, resume)

    async def switch_model(self, account_id: str, project_id: str, model_id: str) -> None:
        """It holds from the next prompt or Retry. A running turn keeps its model."""
        await self.db.read(access.project, account_id, project_id, Role.EDITOR)
        (await self.models.catalog()).endpoint(model_id)
        await self.db.write(projects.update, account_id, project_id, model_id=model_id)
        self.feed.logged(project_id)

    async def stop(self, account_id: str, project_id: str) -> None:
        await self.db.read(access.project, account_id, project_id, Role.EDITOR)
        if turn_id := await self.db.write(turns.request_stop, project_id):
            self._runner.stop(turn_id)
            self._runner.build_later(project_id)
            self.feed.logged(project_id)

    async def _model(
        self, account_id: str, project_id: str | None, model_id: str | None = None
    ) -> str:
        """The id of the model that is to work, which is refused now if it could not."""
        last_used = None
        if project_id:
            project = await self.db.read(access.project, account_id, project_id, Role.EDITOR)
            last_used = project.model_id
        catalog = await self.models.catalog()
        model_id = model_id or catalog.available(last_used)
        self.models.crew(catalog, model_id)
        return model_id


def _dispatcher_for(db: Database, feed: Feed, runner: Runner, settings: Settings) -> Dispatcher:
    if settings.database_url is None:
        return Dispatcher(db, feed, runner, settings)
    from slopweb.runs.cluster import Cluster

    return Cluster(db, feed, runner, settings)


def _to_prompt(session: Session, account_id: str, project_id: str) -> Project:
    project = access.project(session, account_id, project_id, Role.EDITOR)
    spending.require_room_for_turn(session, account_id, project_id)
    return project
