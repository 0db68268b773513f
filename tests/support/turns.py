"""Driving a studio in the test's own process."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from slopweb.runs.messages import Message
from slopweb.store.apps import files, versions
from slopweb.store.chat import log
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.wires import WIRES


def speaking(*protocols):
    return pytest.mark.parametrize("protocol", protocols)


on_every_protocol = speaking(*WIRES)
on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"])


@asynccontextmanager
async def opened(settings, project=None, **changes):
    """A project, or a new one, as a process with other settings has it."""
    async with Studio(settings.model_copy(update=changes)).open() as studio:
        yield Project(studio, project and project.id)


class Project:
    def __init__(self, studio, project_id=None, account_id=OWNER):
        self.studio = studio
        self.account_id = account_id
        self.id = project_id

    async def begin(self, prompt="Build it", **fields):
        message = Message(text=prompt, **fields)
        self.id = (await self.studio.prompts.send(self.account_id, message, self.id)).project_id

    async def add(self, prompt, **fields):
        await self.studio.prompts.send_or_queue(
            self.account_id, Message(text=prompt, **fields), self.id
        )

    async def snapshot(self):
        return await self.studio.feed.snapshot(self.account_id, self.id)

    async def send(self, prompt="Build it", **options):
        await self.begin(prompt, **options)
        return await self.ended()

    async def retry(self, turn):
        await self.studio.prompts.retry(self.account_id, self.id, turn.id)
        return await self.ended()

    async def stop(self):
        await self.studio.prompts.stop(self.account_id, self.id)
        return await self.ended()

    async def ended(self):
        # Following a turn step by step would cost a fifth of what running it does.
        running = self.studio._runner._work
        async with asyncio.timeout(120):
            for lease, work in list(running.items()):
                if lease.project_id == self.id:
                    await asyncio.wait([work.task])
                    while lease in running:  # noqa: ASYNC110 - Its ending is being written.
                        await asyncio.sleep(0.005)
        return await self.until(lambda turn: not turn.is_under_way)

    async def until(self, condition):
        with self.studio.feed.watch(self.account_id, self.id) as watcher:
            async with asyncio.timeout(120):
                while not condition(turn := (await watcher.look()).turns[-1]):
                    await watcher.wait()
        return turn

    async def files(self):
        return await self.studio.db.read(files.current, self.id)

    async def previewed(self):
        return await self.studio.db.read(files.previewed, self.id)

    async def versions(self):
        return await self.studio.db.read(versions.newest, self.id)

    async def events(self):
        return await self.studio.db.read(log.events_after, self.id, 0)

    async def transcript(self):
        return await self.studio.db.read(log.transcript, self.id)


def kinds(turn):
    return [part.type for part in turn.parts]
