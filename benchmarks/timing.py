"""A bare HTTP client, and a clock for short requests."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any, TypeVar

import psutil

from tests.support.server import Server

T = TypeVar("T")
Side = Callable[[], Awaitable[object]]
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def run(work: Coroutine[Any, Any, T]) -> T:
    """Runs on another thread, as Playwright has this one's event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


def megabytes(server: Server) -> float:
    """Returns the memory of a server and its children, with shared pages counted once."""
    root = psutil.Process(server.process.pid)
    return sum(one.memory_full_info().pss for one in [root, *root.children(True)]) / 10**6


async def client(
    port: int, origin: str, path: str, headers: dict[str, Any], body: str = ""
) -> Side:
    """Returns a bare client on a kept connection, as a library's own time would count too."""
    return request_on(await asyncio.open_connection("127.0.0.1", port), origin, path, headers, body)


def request_on(
    connection: Connection, origin: str, path: str, headers: dict[str, Any], body: str = ""
) -> Side:
    reader, writer = connection
    fields = {"host": origin.removeprefix("http://"), "content-length": len(body), **headers}
    lines = [
        f"{'POST' if body else 'GET'} {path} HTTP/1.1",
        *(f"{name}: {value}" for name, value in fields.items()),
    ]

    async def ask() -> None:
        writer.write("\r\n".join([*lines, "", body]).encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 20"), head
        length = re.search(rb"content-length: (\d+)", head)
        await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"0\r\n\r\n"))

    return ask


async def alternating(rounds: int, ours: Side, beside: Side) -> tuple[float, float]:
    """Returns each side's median, in microseconds. The first third of the rounds warms them up."""

    async def timed(side: Side) -> float:
        began = time.perf_counter()
        await side()
        return (time.perf_counter() - began) * 10**6

    table = [(await timed(ours), await timed(beside)) for _ in range(rounds)][rounds // 3 :]
    return median(row[0] for row in table), median(row[1] for row in table)
