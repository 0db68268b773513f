import asyncio
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from slopweb import processes
from slopweb.processes import Command, Supervisor

# It ignores its input, as a process that spins does, and has a child of its own.
STUBBORN = "sleep 600 & echo $$ $!; exec sleep 600"


@pytest.fixture
async def supervisor():
    yield (supervisor := Supervisor())
    await supervisor.close()


def shell(supervisor, script):
    async def command():
        return Command(["sh", "-c", script], Path("/"))

    return supervisor.child("shell", command)


def require_ended(pids):
    def is_alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_alive, map(int, pids))):
        assert time.monotonic() < deadline
        time.sleep(0.005)


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)


async def test_a_child_that_dies_is_started_again_without_its_own_children(supervisor):
    child = shell(supervisor, STUBBORN)
    assert supervisor.states() == {"shell": "idle"}
    first = await child.running()
    pids = (await first.stdout.readline()).split()
    first.kill()
    await until(lambda: child.process not in (None, first))
    require_ended(pids)
    assert supervisor.states() == {"shell": "running"}


async def test_a_child_that_keeps_dying_is_started_ever_later_and_then_left(
    supervisor, monkeypatch, tmp_path
):
    waits, sleep = [], asyncio.sleep

    def noted(seconds):
        waits.extend([round(seconds, -2)] * (seconds > 1))
        return sleep(min(seconds, 0.005))

    monkeypatch.setattr(processes, "BACK_OFF", (100, 200, 400))
    monkeypatch.setattr(asyncio, "sleep", noted)
    await (child := shell(supervisor, f"echo >> {tmp_path}/starts")).running()
    await until(lambda: child.state == "failing")
    assert waits == [100, 200, 400]
    assert (tmp_path / "starts").read_text() == "\n" * 4


async def test_a_child_is_not_given_our_environment(supervisor, monkeypatch):
    monkeypatch.setenv("SLOPWEB_API_KEY", "secret")
    process = await shell(supervisor, 'echo "[$SLOPWEB_API_KEY]"; read _').running()
    assert await process.stdout.readline() == b"[]\n"


async def test_closing_ends_a_child_and_its_children_for_good(supervisor):
    process = await shell(supervisor, STUBBORN).running()
    pids = (await process.stdout.readline()).split()
    await supervisor.close()
    require_ended(pids)
    assert supervisor.states() == {"shell": "idle"}


def test_nothing_is_left_after_kill_9():
    program = f"""
import asyncio
from slopweb.processes import Command, Supervisor

async def command():
    return Command(["sh", "-c", {STUBBORN!r}], "/")

async def main():
    process = await Supervisor().child("shell", command).running()
    print((await process.stdout.readline()).decode(), flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        pids = parent.stdout.readline().split()
        assert len(pids) == 2
        parent.kill()
    require_ended(pids)
