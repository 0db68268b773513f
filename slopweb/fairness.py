"""Shares builds, checks and SQL between projects, so that no project holds up another."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from typing import Generic, TypeVar

from cachetools import LRUCache

PATIENCE = 0.5
"""Seconds that a job may run before the projects that wait for its process go to another."""

T = TypeVar("T")

_REMEMBERED = 10_000
_project = ContextVar("project", default="")


@contextmanager
def working_for(project_id: str) -> Iterator[None]:
    """Counts the block's work, and that of the tasks that it starts, as one project's."""
    token = _project.set(project_id or _project.get())
    try:
        yield
    finally:
        _project.reset(token)


def current_project() -> str:
    """Returns the project that this task works for. All work for none shares the empty id."""
    return _project.get()


class FairQueue:
    """Lets `places` jobs run at once, and at most `each` of one project.

    A free place goes to the project with the fewest jobs running, and then to the one that has gone
    longest without a place. A project's own jobs run in the order in which they came.
    """

    def __init__(self, places: int, each: int = 1) -> None:
        self._places = places
        self._each = each
        self._running = Counter[str]()
        self._waiting: dict[asyncio.Event, str] = {}
        self._served_at = LRUCache[str, int](_REMEMBERED)
        self._served = 0

    @asynccontextmanager
    async def place(self, project_id: str) -> AsyncIterator[None]:
        admitted = asyncio.Event()
        self._waiting[admitted] = project_id
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            if self._waiting.pop(admitted, None) is None:
                self._running -= {project_id: 1}
                self._admit()

    def _admit(self) -> None:
        def claim(job: asyncio.Event) -> tuple[int, int]:
            project_id = self._waiting[job]
            return self._running[project_id], self._served_at.get(project_id, 0)

        while self._waiting and self._running.total() < self._places:
            first = min(self._waiting, key=claim)
            if self._running[self._waiting[first]] >= self._each:
                return
            project_id = self._waiting.pop(first)
            self._running[project_id] += 1
            self._served = self._served_at[project_id] = self._served + 1
            first.set()


class Pool(Generic[T]):
    """Lends a few processes to projects, one at a time to each, through a `FairQueue`.

    A project goes back to the process that has its caches. Another is made only when all are busy.
    """

    def __init__(
        self, name: str, size: int, make: Callable[[str], T], is_running: Callable[[T], bool]
    ) -> None:
        """`make` is given a name for the process, and starts nothing."""
        self.members = [make(name)]
        self._name = name
        self._make = make
        self._is_running = is_running
        self._queue = FairQueue(size)
        self._homes = LRUCache[str, T](_REMEMBERED)
        self._lent: dict[T, tuple[float, asyncio.Event]] = {}

    def home_of(self, project_id: str) -> T | None:
        return self._homes.get(project_id)

    @asynccontextmanager
    async def lend(self) -> AsyncIterator[T]:
        project_id = current_project()
        async with self._queue.place(project_id):
            member = self._homes[project_id] = await self._choose(self.home_of(project_id))
            returned = asyncio.Event()
            self._lent[member] = time.monotonic(), returned
            try:
                yield member
            finally:
                del self._lent[member]
                returned.set()

    async def _choose(self, home: T | None) -> T:
        def warmth(member: T) -> tuple[bool, bool]:
            return member in self._lent or self._is_running(member), member is home

        # Most jobs end sooner than another process could fill its caches.
        wanted = max(self.members, key=warmth)
        has_choice = home is None and any(map(self._is_running, self._free()))
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while wanted in self._lent and not has_choice:
                    since, returned = self._lent[wanted]
                    await asyncio.wait_for(returned.wait(), since + PATIENCE - time.monotonic())
        if not self._free():
            self.members.append(self._make(f"{self._name}-{len(self.members) + 1}"))
        return max(self._free(), key=warmth)

    def _free(self) -> list[T]:
        return [member for member in self.members if member not in self._lent]
