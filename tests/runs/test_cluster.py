"""Several studios on one PostgreSQL. tests/ui/test_cluster.py has real processes."""

import asyncio
import threading

import pytest
from sqlmodel import text

from slopweb.errors import SlopwebError
from slopweb.runs import feed
from slopweb.runs.cluster import CHANNEL, JOBS_SCHEMA
from slopweb.runs.upkeep import persist
from slopweb.store.engine import postgres
from slopweb.store.engine.database import StorageError
from slopweb.store.people import spending
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.provider import Pause, say
from tests.support.turns import Project


@pytest.fixture
def database():
    return "postgres"


async def until_true(db, query):
    async with asyncio.timeout(60):
        while not await db.read(lambda session: session.scalar(text(query))):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def test_news_reaches_another_process_without_its_poll(settings, provider, monkeypatch):
    monkeypatch.setattr(feed, "POLL", 3600)
    async with Studio(settings).open(works=False) as web, Studio(settings).open():
        listeners = f"query = 'LISTEN {CHANNEL}' AND datname = current_database()"
        await until_true(web.db, f"SELECT count(*) = 2 FROM pg_stat_activity WHERE {listeners}")
        provider.reply(say("One ", first := Pause(), "two ", second := Pause()))
        await (project := Project(web)).begin()
        await project.until(lambda turn: "One" in turn.answer)
        first.release()
        await project.until(lambda turn: "two" in turn.answer)
        second.release()
        assert (await project.ended()).status == "completed"


async def test_a_job_that_a_worker_took_to_its_grave_is_made_again(settings, provider):
    provider.reply(say("Done."))
    async with Studio(settings).open(works=False) as web:
        await (project := Project(web)).begin()
        jobs = f"{JOBS_SCHEMA}.procrastinate_jobs"
        await until_true(web.db, f"SELECT count(*) FROM {jobs}")
        taken = f"SET LOCAL search_path = {JOBS_SCHEMA}; UPDATE {jobs} SET status = 'doing'"
        await web.db.write(lambda session: session.connection().exec_driver_sql(taken))
        async with Studio(settings).open():
            assert (await project.ended()).answer == "Done."
            await until_true(web.db, f"SELECT count(*) = 0 FROM {jobs}")


async def test_a_process_that_freezes_inside_a_write_is_cut_off(settings, monkeypatch):
    def freeze(session):
        spending.add(session, OWNER, 100)
        session.flush()
        has_the_lock.set()
        thaw.wait(60)

    monkeypatch.setattr(postgres, "_LONGEST_PAUSE", "500ms")
    has_the_lock, thaw = threading.Event(), threading.Event()
    async with Studio(settings).open(stays=False) as one, Studio(settings).open(stays=False) as two:
        frozen = asyncio.create_task(one.db.write(freeze))
        await asyncio.to_thread(has_the_lock.wait, 60)
        await two.db.write(spending.add, OWNER, 1)
        thaw.set()
        with pytest.raises(StorageError):
            await frozen
        assert await one.db.read(spending.today, OWNER) == 1


async def test_a_chore_whose_clean_up_fails_still_ends_when_it_is_cancelled():
    async def chore():
        try:
            begun.set()
            await asyncio.Event().wait()
        finally:
            raise StorageError("The database is away.")

    begun = asyncio.Event()
    task = asyncio.create_task(persist(chore))
    await begun.wait()
    task.cancel()
    assert (await asyncio.wait([task], timeout=10))[0]


@pytest.mark.parametrize("password", ["a@secret", "a/secret", "a%secret", "1/secret"])
def test_a_password_that_is_not_encoded_is_refused_and_not_repeated(password):
    with pytest.raises(SlopwebError, match="Percent-encode") as caught:
        postgres.Postgres(f"postgresql://user:{password}@127.0.0.1/db")
    assert "secret" not in str(caught.value)
