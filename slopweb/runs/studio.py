"""Everything that can be done to a project. The browser and the CLI both come through here."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext

from sqlmodel import Session

from slopweb.agent.journal import Journal
from slopweb.agent.loop import Crew
from slopweb.demo import scripted
from slopweb.errors import SlopwebError
from slopweb.preview import starter
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Progress, Toolchain
from slopweb.runs import attachments
from slopweb.runs.attachments import Upload
from slopweb.runs.feed import Feed, Snapshot
from slopweb.runs.models import Models
from slopweb.runs.runner import Runner
from slopweb.settings import Settings
from slopweb.store import comms, projects, turns
from slopweb.store.database import Database
from slopweb.store.tables import Project
from slopweb.store.turns import Lease
from slopweb.trajectory.events import Source, TurnStarted
from slopweb.trajectory.wording import gist

MAX_PROMPT = 100_000
SWEEP = 2
"""Seconds between looks for turns whose process has died."""

logger = logging.getLogger(__name__)


class Studio:
    """Making one does no I/O. It works inside `async with studio.open()`."""

    def __init__(self, settings: Settings, progress: Progress = nullcontext) -> None:
        self.settings = settings
        self.models = Models(settings)
        self.db = Database(settings.database)
        self.feed = Feed(self.db)
        self.toolchain = Toolchain(settings.cache, progress)
        self.bundler = Bundler(self.toolchain)
        self._runner = Runner(self.db, self.feed, self.bundler, settings.max_steps)

    @asynccontextmanager
    async def open(self) -> AsyncIterator["Studio"]:
        await asyncio.to_thread(self.db.migrate)
        await self._sweep()
        sweeper = asyncio.create_task(self._keep_sweeping())
        try:
            yield self
        finally:
            sweeper.cancel()
            await asyncio.gather(sweeper, return_exceptions=True)
            await self.close()

    async def close(self) -> None:
        await self._runner.close()
        await self.bundler.close()
        await self.models.close()
        self.db.close()

    async def projects(self, account_id: str, limit: int) -> Sequence[Project]:
        return await self.db.read(projects.recent, account_id, limit)

    async def snapshot(self, account_id: str, project_id: str, last: int | None = None) -> Snapshot:
        with self.feed.watch(account_id, project_id) as watcher:
            return await watcher.look(last)

    async def comms(self, account_id: str, project_id: str, skip: int = 0) -> comms.Page:
        return await self.db.read(comms.page, account_id, project_id, skip)

    async def send(
        self,
        account_id: str,
        prompt: str,
        project_id: str | None = None,
        *,
        model_id: str | None = None,
        uploads: Sequence[Upload] = (),
    ) -> Lease:
        """Start a turn, in a new project unless one is named. It is stored when this returns.

        Without a `model_id`, a project goes on with the model that it last used.
        """
        prompt = prompt.strip()
        if not (prompt or uploads):
            raise SlopwebError("The prompt is empty. Describe what to build.")
        if len(prompt) > MAX_PROMPT:
            raise SlopwebError(f"A prompt can have at most {MAX_PROMPT:,} characters.")
        model_id, crew = await self._crew(account_id, project_id, model_id)
        return await self._begin(account_id, project_id, prompt, crew, model_id, uploads)

    async def start_demo(self, account_id: str) -> Lease:
        """The scripted model only ever answers its own prompt, in a project of its own."""
        crew = Crew(scripted.model())
        return await self._begin(account_id, None, scripted.PROMPT, crew, source="demo")

    async def retry(self, account_id: str, project_id: str, turn_id: str) -> None:
        """Take a failed turn up again from its last finished step."""
        latest = (await self.snapshot(account_id, project_id, last=1)).turns[-1]
        if (latest.id, latest.status) == (turn_id, "running"):
            return  # A second click, or a second tab.
        if latest.source == "demo":
            crew = Crew(scripted.model())
        else:
            _, crew = await self._crew(account_id, project_id)
        await self._launch(crew, lambda session: turns.resume(session, project_id, turn_id))

    async def switch_model(self, account_id: str, project_id: str, model_id: str) -> None:
        """It holds from the next prompt or Retry. A running turn keeps its model."""
        (await self.models.catalog()).endpoint(model_id)
        await self.db.write(projects.set_model, account_id, project_id, model_id)
        self.feed.logged(project_id)

    async def stop(self, account_id: str, project_id: str) -> None:
        await self.db.read(projects.get, account_id, project_id)
        if turn_id := await self.db.write(turns.request_stop, project_id):
            self._runner.stop(turn_id)

    async def _crew(
        self, account_id: str, project_id: str | None, model_id: str | None = None
    ) -> tuple[str, Crew]:
        catalog = await self.models.catalog()
        if project_id and not model_id:
            project = await self.db.read(projects.get, account_id, project_id)
            model_id = catalog.available(project.model_id)
        model_id = model_id or catalog.available()
        return model_id, self.models.crew(catalog, model_id)

    async def _begin(
        self,
        account_id: str,
        project_id: str | None,
        prompt: str,
        crew: Crew,
        model_id: str | None = None,
        uploads: Sequence[Upload] = (),
        source: Source = "model",
    ) -> Lease:
        redactor = self.models.redactor

        def begin(session: Session) -> Lease:
            if project_id is None:
                words = scripted.TITLE if source == "demo" else prompt or uploads[0].name
                title = gist(" ".join(redactor.text(words).split()), 60) or "An image"
                project = projects.create(session, account_id, title, starter.files())
            else:
                project = projects.get(session, account_id, project_id)
            project.model_id = model_id
            entry, images = attachments.attach(session, account_id, project.id, prompt, uploads)
            started = TurnStarted(prompt=prompt, source=source, images=images)
            return turns.begin(session, project.id, redactor.event(started), entry)

        return await self._launch(crew, begin)

    async def _launch(self, crew: Crew, take_lease: Callable[[Session], Lease]) -> Lease:
        lease = await self.db.write(take_lease)
        self._runner.launch(self._journal(lease), crew)
        self.feed.logged(lease.project_id)
        return lease

    def _journal(self, lease: Lease) -> Journal:
        return Journal(self.db, lease, self.models.redactor, self.feed)

    async def _sweep(self) -> None:
        for orphan in await self.db.write(turns.adopt_orphans, self._runner.turn_ids):
            await self._runner.bury(self._journal(orphan.lease), orphan)

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(SWEEP)
            try:
                await self._sweep()
            except Exception:
                logger.exception("Could not end an abandoned turn.")
