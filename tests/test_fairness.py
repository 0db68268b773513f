import asyncio
import sys
from pathlib import Path

import pytest

from slopweb import fairness, processes
from slopweb.fairness import FairQueue, Pool, working_for
from slopweb.processes import Child, Command, TooMuchMemoryError


async def test_projects_take_turns_however_many_jobs_one_has_queued():
    queue, order = FairQueue(1), []

    async def job(name):
        async with queue.place(name[0]):
            order.append(name)
            await asyncio.sleep(0)

    await asyncio.gather(*map(job, ["a1", "a2", "a3", "b1", "b2", "c1"]))
    assert order == ["a1", "b1", "c1", "a2", "b2", "a3"]


async def test_one_project_cannot_take_every_place():
    queue, entered, never = FairQueue(3, each=2), [], asyncio.Event()

    async def job(project):
        async with queue.place(project):
            entered.append(project)
            await never.wait()

    jobs = [asyncio.create_task(job(project)) for project in "aaab"]
    await asyncio.sleep(0)
    assert entered == ["a", "a", "b"]
    for one in jobs:
        one.cancel()
    await asyncio.wait(jobs)


@pytest.mark.parametrize("is_admitted", [False, True])
async def test_a_job_that_is_cancelled_while_it_waits_keeps_no_place(is_admitted):
    queue = FairQueue(1)

    async def job():
        async with queue.place("b"):
            return "ran"

    async with queue.place("a"):
        waiting = asyncio.create_task(job())
        await asyncio.sleep(0)
        if not is_admitted:
            waiting.cancel()
            await asyncio.wait([waiting])
    waiting.cancel()
    assert await asyncio.wait_for(job(), 30) == "ran"


async def borrowed(pool, project):
    with working_for(project):
        async with pool.lend() as member:
            return member


async def test_a_project_waits_a_moment_for_a_warm_process(monkeypatch):
    monkeypatch.setattr(fairness, "PATIENCE", 600)
    pool = Pool("p", 2, str, lambda _: True)
    async with pool.lend():
        waiting = asyncio.create_task(borrowed(pool, "b"))
        await asyncio.sleep(0)
    assert (await waiting, pool.members) == ("p", ["p"])


async def test_a_project_that_had_to_move_stays_with_its_new_process(monkeypatch):
    monkeypatch.setattr(fairness, "PATIENCE", 0)
    pool = Pool("p", 2, str, lambda _: True)
    async with pool.lend():
        assert await borrowed(pool, "b") == "p-2"
    assert [await borrowed(pool, project) for project in "bc"] == ["p-2", "p"]


async def test_a_request_that_grows_past_its_limit_ends_the_process(monkeypatch):
    grows = "import time\nkept = []\nwhile len(kept) < 200:\n"
    grows += "  kept.append(b'x' * 2_000_000); time.sleep(0.01)\ntime.sleep(600)"

    async def command():
        return Command([sys.executable, "-Sc", grows], Path("/"))

    monkeypatch.setattr(processes, "WEIGHING", 0.02)
    child = Child("child", command)
    with pytest.raises(TooMuchMemoryError):
        await child.ask(b"", 60, most_growth=20_000_000)
    assert child.state == "idle"
