"""What apps' backends cost: the gate, many apps, a large table, and many listeners."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.rig import Result, Rig
from benchmarks.timing import Side, alternating, client, megabytes, run
from slopweb.backend.names import AppDatabase
from slopweb.settings import Settings
from slopweb.studio import Studio
from tests.support.backends import NOTES, App
from tests.support.server import Server

_ROWS = "insert into notes (body) select 'Note ' || n from generate_series(1, {}) n; analyze notes"
_LIVE = "alter publication supabase_realtime add table notes"
_READ = "/rest/v1/notes?select=*&limit=20"


def backends(rig: Rig) -> Iterator[Result]:
    async def measure() -> list[Result]:
        with rig.server() as server:
            async with Studio(Settings(home=rig.folder / "home", checks=False)).open(
                stays=False
            ) as studio:
                app = partial(App, studio, server.port)
                return [
                    await _memory(server, app),
                    await _gate(app()),
                    *await _pages(server, app),
                    await _listeners(app),
                ]

    yield from run(measure())


async def _memory(server: Server, new_app: Callable[[], App]) -> Result:
    async def use(app: App) -> None:
        for _ in range(10):
            (await app.request(_READ)).raise_for_status()

    apps = [await new_app().create(NOTES, _ROWS.format(100)) for _ in range(20)]
    await use(apps[0])
    one = megabytes(server)
    for app in [*apps, *apps]:
        await use(app)
    return Result("Memory with 20 apps with backends, beside one", megabytes(server), one, "MB", 2)


async def _gate(app: App) -> Result:
    await (await app.create(NOTES, _ROWS.format(100))).publish()
    database, origin = AppDatabase(app.id, "published"), await app.origin("published")
    headers = {"apikey": (await app.keys("published")).publishable}
    request = {"method": "GET", "url": origin + _READ, "headers": [*headers.items()], "source": ""}

    async def alone() -> None:
        assert (await app.studio.backends.sidecar.fetch(database, request, b"")).status == 200

    times = await alternating(1500, await client(app.port, origin, _READ, headers), alone)
    return Result("A read through the gate, beside the sidecar alone", *times, "µs", 1.5)


async def _pages(server: Server, new_app: Callable[[], App]) -> list[Result]:
    cookie = {"cookie": server.cookie()}
    apps = {rows: await new_app().create(NOTES, _ROWS.format(rows)) for rows in (10**6, 1000)}

    async def times(query: Callable[[int], str]) -> tuple[float, float]:
        paths = (
            f"/api/projects/{app.id}/data/rows?table=notes{query(rows)}"
            for rows, app in apps.items()
        )
        sides = [await client(server.port, server.origin, path, cookie) for path in paths]
        return await alternating(40, *sides)

    first, late = await times(lambda _: ""), await times(lambda rows: f"&after={rows - 100}")
    return [
        Result("The Data pane's first page of 1,000,000 rows, beside 1,000", *first, "µs", 2),
        Result("A late page of those", *late, "µs", 2),
    ]


async def _listeners(new_app: Callable[[], App]) -> Result:
    async def listener(other: App) -> ClientConnection:
        origin, key = await other.origin("published"), (await other.keys("published")).publishable
        url = f"{origin.replace('http', 'ws')}/realtime/v1/websocket?vsn=2.0.0&apikey={key}"
        socket = await stack.enter_async_context(connect(url, host="127.0.0.1", proxy=None))
        wanted = {"config": {"postgres_changes": [{"event": "*", "table": "notes"}]}}
        await socket.send(json.dumps(["1", "1", "realtime:notes", "phx_join", wanted]))
        while "Subscribed" not in str(await socket.recv()):
            pass
        return socket

    async def change(write: Side, sockets: Sequence[ClientConnection]) -> None:
        await write()
        for socket in sockets:
            assert "INSERT" in str(await socket.recv())

    async with AsyncExitStack() as stack:
        sides = []
        for count in (100, 1):
            await (other := await new_app().create(NOTES, _LIVE)).publish()
            key = {"apikey": (await other.keys("published")).publishable}
            place = other.port, await other.origin("published"), "/rest/v1/notes"
            write = await client(
                *place, key | {"content-type": "application/json"}, '{"body": "A"}'
            )
            sides.append(partial(change, write, [await listener(other) for _ in range(count)]))
        times = await alternating(100, *sides)
    return Result("A change reaching 100 listeners, beside one", *times, "µs", 3)
