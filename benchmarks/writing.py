"""Steps a second on a PostgreSQL that is 5 ms away, for 16 projects beside one."""

import asyncio
import itertools
import multiprocessing
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sqlmodel import Session

from benchmarks.rig import Result, Rig
from benchmarks.timing import run
from slopweb.agent.journal import Journal
from slopweb.preview import starter
from slopweb.runs.feed import Feed
from slopweb.store.apps import projects
from slopweb.store.chat import turns
from slopweb.store.engine.postgres import Postgres
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.events import ToolFinished, TurnStarted
from slopweb.trajectory.redaction import Redactor
from slopweb.trajectory.transcript import Entry
from tests.support import services

ROUND_TRIP = 0.005
SECONDS = 6


def writing(rig: Rig) -> Iterator[Result]:
    with services.Postgres() as server, _far_from(server.port) as port:
        url = server.new_database().replace(f":{server.port}/", f":{port}/")
        with closing(Postgres(url)) as db:
            _, one, many = (run(_microseconds_a_step(db, count)) for count in (16, 1, 16))
    yield Result("Time a step on PostgreSQL, 16 projects writing beside 1", many, one, "µs", 1 / 6)


async def _microseconds_a_step(db: Postgres, count: int) -> float:
    """Each step logs an event and a result and writes a new file, while the heartbeat runs."""

    def begin(session: Session) -> turns.Lease:
        project = projects.create(session, OWNER, "Measured", starter.files())
        return turns.begin(session, project.id, TurnStarted(prompt="Write"))

    async def work(lease: turns.Lease) -> int:
        journal = Journal(db, lease, Redactor(), Feed(db))
        step = ToolFinished(name="write_file", arguments={}, ok=True, result="Written.")
        entries = [Entry(type="tool_result", text=step.result)]
        for done in itertools.count():
            if time.monotonic() > until:
                break
            content = f"// {lease.turn_id} {done}\n".encode() * 100
            await journal.record(step, entries=entries, writes={"src/App.tsx": content})
        return done

    async def beat() -> None:
        while time.monotonic() < until:
            await db.write_at_once(turns.heartbeat, dict.fromkeys(leases))
            await asyncio.sleep(0.1)

    leases = [await db.write_to(None, begin) for _ in range(count)]
    until = (began := time.monotonic()) + SECONDS
    steps, _ = await asyncio.gather(asyncio.gather(*map(work, leases)), beat())
    return (time.monotonic() - began) * 10**6 / sum(steps)


@contextmanager
def _far_from(port: int) -> Iterator[int]:
    """Yields the port of a relay, in a process of its own, that delays each answer."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = multiprocessing.get_context("fork").Process(target=_relay, args=(listener, port))
        relay.start()
        try:
            yield listener.getsockname()[1]
        finally:
            relay.kill()


def _relay(listener: socket.socket, port: int) -> None:
    async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
        with closing(sink), suppress(ConnectionError):
            while chunk := await source.read(2**16):
                await asyncio.sleep(delay)
                sink.write(chunk)

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer, 0), carry(far_reader, writer, ROUND_TRIP))

    async def serve() -> None:
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    run(serve())
