"""On PostgreSQL, a long write holds up its own project and nothing else."""

import asyncio
import threading
from contextlib import asynccontextmanager, closing

import pytest
from sqlmodel import text

from slopweb.errors import SlopwebError
from slopweb.images import read_picture
from slopweb.store.apps import images, projects, purging
from slopweb.store.chat import turns
from slopweb.store.engine.connect import database_of
from slopweb.store.engine.database import BusyError, allow_long_transaction
from slopweb.store.people import accounts, spending
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Account, Project
from slopweb.trajectory.events import BuildStarted, TurnStarted
from tests.support.provider import picture

WAITING = text(
    "SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)"
    " WHERE NOT granted AND datname = current_database()"
)


@pytest.fixture
def database():
    return "postgres"


@pytest.fixture
def processes(settings):
    with closing(database_of(settings)) as one, closing(database_of(settings)) as other:
        yield one, other


def begin(session, files=None):
    project = projects.create(session, OWNER, "An app", files or {})
    spending.require_room_for_turn(session, OWNER)
    return turns.begin(session, project.id, TurnStarted(prompt="Go"))


def step(session, lease):
    turns.record(session, lease, [BuildStarted()])


def last_seq(session, project_id):
    return session.get_one(Project, project_id).last_seq


@asynccontextmanager
async def held_open(db, project_id, change):
    """Makes a change, and commits it only when the block ends."""

    def hold(session):
        allow_long_transaction(session)
        change(session)
        session.flush()
        is_made.set()
        may_commit.wait(60)

    is_made, may_commit = threading.Event(), threading.Event()
    writing = asyncio.create_task(db.write_to(project_id, hold))
    try:
        assert await asyncio.to_thread(is_made.wait, 60)
        yield
        assert not writing.done()
    finally:
        may_commit.set()
        await writing


async def blocked(db, write):
    """Begins a write, and returns its task once it waits for a lock."""
    task = asyncio.create_task(write)
    while not await db.read(lambda session: session.scalar(WAITING)):
        assert not task.done()
    return task


async def test_others_write_and_beat_during_a_long_write(processes):
    db, other = processes
    busy, free = await db.write_to(None, begin), await db.write_to(None, begin)
    async with held_open(db, busy.project_id, lambda session: step(session, busy)):
        behind = [asyncio.create_task(db.write_to(busy.project_id, step, busy)) for _ in range(20)]
        for process in processes:
            await process.write_to(free.project_id, step, free)
            await process.write(accounts.sign_out_everywhere, OWNER)
            assert await process.write_at_once(turns.heartbeat, {busy: None, free: None}) == set()
        with pytest.raises(BusyError):
            await other.write_alone(purging.purge)
    await asyncio.gather(*behind)
    assert await db.read(last_seq, busy.project_id) == 22
    await other.write_alone(purging.purge)


@pytest.mark.parametrize("scope", ["project", "server"])
async def test_a_write_to_the_same_project_waits_and_then_sees_the_first(processes, scope):
    db, other = processes
    lease = await db.write_to(None, begin)
    async with held_open(db, lease.project_id, lambda session: step(session, lease)):
        second = await blocked(
            db,
            other.write_to(lease.project_id, last_seq, lease.project_id)
            if scope == "project"
            else other.write(last_seq, lease.project_id),
        )
    assert await second == 2


async def test_a_write_to_the_server_that_waits_for_a_project_lets_others_through(processes):
    db, other = processes
    lease = await db.write_to(None, begin)
    async with held_open(db, lease.project_id, lambda session: step(session, lease)):
        waiting = await blocked(db, other.write(last_seq, lease.project_id))
        for process in processes:
            await process.write(accounts.sign_out_everywhere, OWNER)
        assert not waiting.done()
    assert await waiting == 2


async def test_two_projects_store_the_same_file_and_picture_and_both_spend(processes):
    def store(session):
        lease = begin(session, {"same.txt": b"The same"})
        images.keep_for_project(session, lease.project_id, read_picture(picture()))
        spending.add(session, OWNER, 5)

    db, other = processes
    async with held_open(db, None, store):
        second = await blocked(db, other.write_to(None, store))
    await second
    assert await db.read(spending.today, OWNER) == 10


async def test_a_capped_account_cannot_begin_two_turns_at_once(processes):
    db, other = processes
    await db.write(
        lambda session: accounts.get(session, OWNER).sqlmodel_update({"daily_tokens": 9})
    )
    async with held_open(db, None, begin):
        second = await blocked(db, other.write_to(None, begin))
    with pytest.raises(SlopwebError, match="one turn at a time"):
        await second


async def test_two_new_projects_that_are_offered_one_key_both_begin(processes):
    def create(session):
        project = projects.create(session, OWNER, "An app", {})
        projects.give_key(session, project, "offered")
        return project.preview_key

    db, other = processes
    async with held_open(db, None, create):
        second = await blocked(db, other.write_to(None, create))
    assert await second != "offered"


async def test_removing_a_member_leaves_their_account_free_while_it_waits_for_a_project(processes):
    def join(session):
        session.add(Account(id="ann", name="Ann", login="ann"))
        session.flush()
        return projects.create(session, "ann", "Her app", {}).id

    db, other = processes
    project_id = await db.write(join)
    async with held_open(db, project_id, lambda _session: None):
        removal = await blocked(db, other.write(accounts.remove, "ann"))
        its_row = text("SELECT id FROM account WHERE id = 'ann' FOR UPDATE SKIP LOCKED")
        assert await db.write_at_once(lambda session: session.scalar(its_row)) == "ann"
    await removal
