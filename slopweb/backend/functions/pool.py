"""The functions' processes that are running, and the limits on how many there are."""

import asyncio
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from slopweb.backend import limits
from slopweb.backend.functions import deno
from slopweb.backend.functions.instance import Instance
from slopweb.backend.names import AppDatabase
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Command, Supervisor


@dataclass(frozen=True, repr=False)
class Key:
    database: AppDatabase
    trial: Hashable
    rest: tuple[object, ...]
    """Its script, its secrets and its reach. A process serves only calls with the same."""


class Pool:
    def __init__(
        self, tools: Toolchain, supervisor: Supervisor, allowed_hosts: Sequence[str]
    ) -> None:
        self._tools = tools
        self._supervisor = supervisor
        self._allowed_hosts = allowed_hosts
        self._deno: Path | None = None
        self._instances: dict[Key, Instance] = {}
        self._running: dict[Instance, asyncio.Task[None]] = {}

    @property
    def needs_install(self) -> bool:
        return not deno.is_installed(self._tools)

    def find(self, key: Key) -> Instance | None:
        found = self._instances.get(key)
        return found if found and not found.has_ended else None

    def start(self, key: Key, instance: Instance, script: bytes, env: Mapping[str, str]) -> bool:
        """Returns False if too many are busy."""
        if has_room := self._make_room(key.database):
            self._instances[key] = instance
            self._running[instance] = asyncio.create_task(self._run(key, instance, script, env))
        return has_room

    async def stop(self, is_meant: Callable[[Key], bool]) -> None:
        meant = [instance for key, instance in self._instances.items() if is_meant(key)]
        for instance in meant:
            instance.end()
        await asyncio.gather(*(self._running[instance] for instance in meant))

    async def close(self) -> None:
        await self.stop(lambda _: True)
        await asyncio.gather(*self._running.values())

    def _make_room(self, database: AppDatabase) -> bool:
        """Ends the process that has been idle longest, if the app or the server has too many."""
        every = {key: one for key, one in self._instances.items() if not one.has_ended}
        busy = [key.database.project_id for key, one in every.items() if one.is_busy]
        is_crowded = len(busy) >= limits.FUNCTIONS - limits.FUNCTIONS_KEPT_FREE
        if is_crowded and database.project_id in busy:
            return False
        its = [one for key, one in every.items() if key.database == database]
        if len(its) < limits.FUNCTIONS_OF_APP and len(every) < limits.FUNCTIONS:
            return True
        rivals = its if len(its) >= limits.FUNCTIONS_OF_APP else every.values()
        idle = [one for one in rivals if not one.is_busy]
        if oldest := min(idle, key=lambda one: one.called_at, default=None):
            oldest.end()
        return oldest is not None

    async def _run(
        self, key: Key, instance: Instance, script: bytes, env: Mapping[str, str]
    ) -> None:
        child = self._supervisor.child("function", self._command, restarts=False)
        try:
            await instance.run(child.running(), script, env)
        finally:
            if self._instances.get(key) is instance:
                del self._instances[key]
            await self._supervisor.remove(child)
            del self._running[instance]

    async def installed(self) -> Path:
        self._deno = self._deno or await asyncio.to_thread(deno.program, self._tools)
        return self._deno

    async def _command(self) -> Command:
        return deno.command(await self.installed(), self._allowed_hosts)
