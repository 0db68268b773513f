"""Has 200 visitors load a published page at once, beside Starlette's `StaticFiles`."""

import asyncio
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import psutil
import uvicorn
from starlette.staticfiles import StaticFiles

from benchmarks import timing
from benchmarks.rig import Result, Rig
from tests.support.server import slopweb

VISITORS, LOADS, ROUNDS = 200, 3, 5
_OPENING = {"accept": "text/html", "sec-fetch-dest": "document"}


def published_page(rig: Rig) -> Iterator[Result]:
    """No visitor takes gzip, which `StaticFiles` lacks, so both servers send the same bytes."""
    project_id, folder = rig.project(), rig.folder / "static"
    with rig.server() as server:
        origin = slopweb("publish", project_id, "--yes", env=server.env, check=True).stdout.strip()
        page = server.request(origin).text
        paths = ["/index.html", *re.findall(r'(?:src|href)="(/[^"]+)"', page)]
        (folder / "_assets").mkdir(parents=True)
        for path in paths:
            (folder / path[1:]).write_bytes(server.request(origin + path).content)

        with _static_files(folder) as beside:
            sides = (server.port, server.process.pid), beside
            table = [
                [timing.run(_crowd(*side, origin, paths)) for side in sides] for _ in range(ROUNDS)
            ]
    measures = ("A published page, with 200 visitors at once", "The server's CPU time for it")
    for index, measure in enumerate(measures):
        ours, theirs = (median(row[side][index] for row in table) for side in (0, 1))
        yield Result(measure, ours, theirs, ("ms", "µs")[index], 1.5)


async def _crowd(port: int, pid: int, origin: str, paths: Sequence[str]) -> tuple[float, float]:
    """Returns how long the page took with all its files, and the server's CPU time for each."""

    async def visit(number: int) -> None:
        connection = await asyncio.open_connection("127.0.0.1", port)
        # As a proxy names it, so that the visitor's rate is counted.
        headers = {"x-forwarded-for": f"192.0.2.{number}"}
        for path in [*paths] * LOADS:
            more = _OPENING if path == paths[0] else {}
            await timing.request_on(connection, origin, path, headers | more)()
        connection[1].close()

    def cpu() -> float:
        return float(sum(psutil.Process(pid).cpu_times()[:2]))

    began, cpu_before = time.perf_counter(), cpu()
    await asyncio.gather(*map(visit, range(VISITORS)))
    took, cpu_used = time.perf_counter() - began, cpu() - cpu_before
    return took / LOADS * 1000, cpu_used / (VISITORS * LOADS) * 10**6


@contextmanager
def _static_files(folder: Path) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id of the same uvicorn, with nothing but `StaticFiles`."""
    command = [sys.executable, "-m", __name__, str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline()), process.pid
        finally:
            process.terminate()


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(StaticFiles(directory=sys.argv[1]), log_level="error", lifespan="off")
    uvicorn.Server(config).run([listener])
