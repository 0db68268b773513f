"""Runs dulwich, which blocks, on a thread whose network and database work stays on the loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import TypeVar

from slopweb.projects.git.outcomes import GitError

T = TypeVar("T")

LONGEST = 600
"""Seconds that one sync or import may take, so that a remote that trickles holds no thread."""

_THREADS = ThreadPoolExecutor(16, "git")
"""Slow remotes must not use up the threads that database reads run on."""


class Bridge:
    def __init__(self) -> None:
        self.stack = AsyncExitStack()
        """It is closed on the loop, after the thread has ended."""
        self._loop = asyncio.get_running_loop()
        self._is_stopped = False
        self._waiting: asyncio.Task[object] | None = None

    def __call__(self, work: Callable[[], Awaitable[T]]) -> T:
        """Awaits `work` on the loop, and blocks the calling thread until it is done."""

        async def run() -> T:
            if self._is_stopped:
                raise asyncio.CancelledError
            self._waiting = asyncio.current_task()
            return await work()

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def soon(self, callback: Callable[[], None]) -> None:
        """Calls back on the loop without waiting, unless the work is over."""
        if not self._is_stopped:
            self._loop.call_soon_threadsafe(callback)

    def stop(self) -> None:
        self._is_stopped = True
        if self._waiting:
            self._waiting.cancel()


async def on_thread(work: Callable[[Bridge], T]) -> T:
    """Runs `work`. Its thread has ended by the time this returns, raises or is cancelled."""
    bridge = Bridge()
    async with bridge.stack:
        running = asyncio.wrap_future(_THREADS.submit(work, bridge))
        try:
            done, _ = await asyncio.wait([running], timeout=LONGEST)
        finally:
            bridge.stop()
            await asyncio.gather(running, return_exceptions=True)
    if not done:
        raise GitError("unreachable", f"The remote took over {LONGEST // 60} minutes.")
    return running.result()
