"""Builds slopweb's services, and closes them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext

from slopweb.accounts.admission import Admission
from slopweb.accounts.mail_settings import MailSettings
from slopweb.accounts.sign_ins import SignIns
from slopweb.accounts.team import Team
from slopweb.backend.backends import Backends
from slopweb.backend.scheduler import Scheduler
from slopweb.fetching.fetcher import Fetcher
from slopweb.inspection.inspector import Inspector
from slopweb.mcp.connections import McpConnections
from slopweb.mcp.servers import McpServers
from slopweb.models.app_ai import AppAi
from slopweb.models.registry import Models
from slopweb.preview.bundler import Bundler
from slopweb.preview.direct_edits import SourceEditor
from slopweb.preview.toolchain import Progress, Toolchain
from slopweb.processes import Supervisor
from slopweb.projects.app_settings import AppSettings
from slopweb.projects.checks import Checks
from slopweb.projects.code import Code
from slopweb.projects.costs import Costs
from slopweb.projects.data import Data
from slopweb.projects.direct_edits import DirectEdits
from slopweb.projects.downloads import Downloads
from slopweb.projects.editing import ProjectEditor
from slopweb.projects.git.connecting import GitConnections
from slopweb.projects.git.syncing import GitSync
from slopweb.projects.importing import Importing
from slopweb.projects.library import ProjectLibrary
from slopweb.projects.moving_in import MovingIn
from slopweb.projects.pruning import Pruning
from slopweb.projects.publishing import Publishing
from slopweb.projects.sharing import Sharing
from slopweb.projects.sites.live import LiveSites
from slopweb.projects.sites.reports import SiteReports
from slopweb.projects.sites.settings import SiteSettings
from slopweb.projects.sites.tally import Tally
from slopweb.projects.space import Space
from slopweb.projects.why import Why
from slopweb.runs.answers import Answers
from slopweb.runs.dispatch import Dispatcher
from slopweb.runs.feed import Feed
from slopweb.runs.prompts import Prompts
from slopweb.runs.runner import Runner
from slopweb.runs.upkeep import Sweeper, running
from slopweb.settings import Settings
from slopweb.store.engine import backups
from slopweb.store.engine.connect import database_of
from slopweb.store.engine.database import Database
from slopweb.store.people.disk import DiskShares


class Studio:
    """Holds slopweb's services.

    Making one does no I/O: use it inside `async with studio.open()`.
    """

    def __init__(self, settings: Settings, progress: Progress = nullcontext) -> None:
        self.settings = settings
        self.db = database_of(settings)
        self.supervisor = Supervisor()
        self.models = Models(settings, self.db.vault)
        self.feed = Feed(self.db)
        self.toolchain = Toolchain(settings.cache, progress)
        self.bundler = Bundler(
            self.toolchain, install_timeout=settings.install_timeout, supervisor=self.supervisor
        )
        self.app_ai = AppAi(self.db, self.models)
        self.backends = Backends(
            settings, self.db, self.toolchain, self.supervisor, self.bundler, self.app_ai.respond
        )
        self.inspector = (
            Inspector(
                self.toolchain, self.bundler, self.supervisor, settings.chromium, self.backends
            )
            if settings.checks
            else None
        )
        self._mcp = McpConnections(self.db, self.supervisor, settings.allowed_hosts)
        self.mcp_servers = McpServers(self.db, self._mcp)
        self._runner = Runner(
            self.db,
            self.feed,
            self.bundler,
            self.models,
            settings.max_steps,
            self.inspector,
            self.backends,
            Fetcher(settings.allowed_hosts, self.inspector.browser if self.inspector else None),
            self._mcp,
        )
        self.dispatcher = _dispatcher_for(self.db, self.feed, self._runner, settings)
        self.disk = DiskShares(self.db, settings.member_disk_mb, self.backends.bytes_of)
        self.space = Space(settings, self.db, self.backends, self.disk)
        self.pruning = Pruning(settings, self.backends)
        self.prompts = Prompts(
            self.db, self.feed, self.models, self._runner, self.dispatcher, self.disk
        )
        self.answers = Answers(self.db, self.models, self.prompts)
        self.editor = ProjectEditor(self.db, self.feed, self._runner, self.backends)
        source_editor = SourceEditor(self.bundler)
        self.direct_edits = DirectEdits(self.db, self.editor, source_editor, self.models)
        self.downloads = Downloads(self.db, self.bundler)
        self.costs = Costs(self.db, self.models)
        self.code = Code(self.db, self.editor)
        self.why = Why(self.db, self.models, source_editor)
        self.library = ProjectLibrary(self.db, self.feed, self.backends, self.disk)
        self.sharing = Sharing(self.db, self.feed)
        self.checks = Checks(self.db, self.inspector, self.editor, self.models)
        self.live_sites = LiveSites(self.db)
        self.publishing = Publishing(
            self.db,
            self.bundler,
            self.checks if self.inspector else None,
            self.backends,
            self.live_sites,
        )
        self.site_settings = SiteSettings(settings, self.db, self.live_sites)
        self.site_tally = Tally(self.db)
        self.site_reports = SiteReports(self.db, self.site_tally)
        self.data = Data(self.db, self.backends)
        self.app_settings = AppSettings(self.db, self.backends, self.answers)
        self.moving_in = MovingIn(self.db, self.feed, self.bundler, self.models, self.backends)
        self.importing = Importing(self.db, self.feed, self.bundler, self.models, self.moving_in)
        self.git_sync = GitSync(
            settings, self.db, self.feed, self.models, self.backends, self.prompts, self.editor
        )
        self.git = GitConnections(settings, self.db, self.git_sync, self.importing)
        self.mail_settings = MailSettings(self.backends.mailer.accounts)
        self.team = Team(self.db)
        self.sign_ins = SignIns(self.db)
        self.admission = Admission(self.db, settings.oidc_domains)

    @asynccontextmanager
    async def open(self, *, stays: bool = True, works: bool = True) -> AsyncIterator["Studio"]:
        """Migrates the database and runs the background work, until the block ends.

        A process that `stays` also handles queued turns and waiting messages, and purges. Without
        `works`, it leaves turns to the workers, where the database allows for any.
        """
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.close)
            await asyncio.to_thread(backups.migrate, self.db, self.settings.home)
            await self.models.current_redactor()
            chores = await self.dispatcher.open(serves=stays, works=works)
            if not stays:
                await self.dispatcher.adopt_orphans()
            wanted, send_pending = self._runner.wants_sweep, self.prompts.send_pending
            sweeper = Sweeper(self.db, self.dispatcher, wanted, send_pending, self.backends)
            scheduler = Scheduler(self.db, self.backends)
            ticking = [scheduler.keep_ticking, self.git_sync.keep_syncing] if stays else []
            ticking.append(self.site_tally.keep_storing)
            chores += [self.pruning.keep_pruning] if stays else []
            await stack.enter_async_context(running(*chores, *ticking, sweeper.keep_sweeping))
            yield self

    async def close(self) -> None:
        """Closes every service, even if one fails, and each before those that it uses."""
        async with AsyncExitStack() as stack:
            stack.callback(self.db.close)
            services = (
                self.site_tally,
                self.supervisor,
                self.models,
                self.bundler,
                self.backends,
                self.inspector,
                self._mcp,
                self.dispatcher,
            )
            for service in services:
                if service:
                    stack.push_async_callback(service.close)


def _dispatcher_for(db: Database, feed: Feed, runner: Runner, settings: Settings) -> Dispatcher:
    if settings.database_url is None:
        return Dispatcher(db, feed, runner, settings)
    from slopweb.runs.cluster import Cluster

    return Cluster(db, feed, runner, settings)
