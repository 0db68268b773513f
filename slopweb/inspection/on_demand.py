"""Child processes that each answer one request at a time, and exit when they are idle."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from slopweb import fairness
from slopweb.errors import SlopwebError
from slopweb.processes import Command, Supervisor, TooMuchMemoryError

IDLE = 180.0
"""Seconds without a request after which the process exits."""
PROCESSES = 2
MOST_GROWTH = 3_000_000_000
"""The bytes that one request may add. Chromium's processes each count what they share."""


class OnDemand:
    def __init__(
        self, supervisor: Supervisor, name: str, command: Callable[[], Command], timeout: float
    ) -> None:
        """`command` may block, and may raise a `SlopwebError` that says what is missing."""
        self.child = supervisor.child(name, self._command_with_scratch)
        self._command = command
        self._timeout = timeout
        self._turn_taking = asyncio.Lock()
        self._idling: asyncio.Task[None] | None = None
        self._scratch: str | None = None

    async def ask(self, request: Mapping[str, object]) -> dict[str, Any]:
        """Returns the reply. A request that fails is made once more, in case a process had died."""
        async with self._turn_taking:
            if self._idling:
                self._idling.cancel()
            try:
                line = json.dumps(request).encode()
                reply = await self._ask(line)
                reply = await self._ask(line) if "failure" in reply else reply
            finally:
                self._idling = asyncio.create_task(self._stop_when_idle())
        if "failure" in reply:
            cause = reply["failure"].partition("\n")[0]
            raise SlopwebError(f"The {self.child.name} failed: {cause}")
        return reply

    async def close(self) -> None:
        if self._idling:
            self._idling.cancel()
        await self._stop()

    async def _ask(self, line: bytes) -> dict[str, Any]:
        try:
            reply = await self.child.ask(line, self._timeout, MOST_GROWTH)
            return reply or {"failure": "its process died."}
        except TooMuchMemoryError:
            await self._stop()
            large = f"The {self.child.name} needed over {MOST_GROWTH / 1e9:g} GB of memory."
            raise SlopwebError(large) from None
        except TimeoutError:
            await self._stop()
            late = f"The {self.child.name} did not finish within {self._timeout:g} seconds."
            raise SlopwebError(late) from None
        except OSError as error:
            return {"failure": str(error)}
        except asyncio.CancelledError:
            await self._stop()
            raise

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(IDLE)
        async with self._turn_taking:
            await self._stop()

    async def _stop(self) -> None:
        await self.child.stop()
        scratch, self._scratch = self._scratch, None
        if scratch:
            await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)

    async def _command_with_scratch(self) -> Command:
        """Gives the process a home of its own, so that nothing it writes outlives it."""
        command = await asyncio.to_thread(self._command)
        self._scratch = self._scratch or tempfile.mkdtemp(prefix="slopweb-")
        return replace(command, env={"HOME": self._scratch, "TMPDIR": self._scratch})


class OnDemandPool:
    """A few such processes, so that one project's slow check holds up no other project's."""

    def __init__(
        self, supervisor: Supervisor, name: str, command: Callable[[], Command], timeout: float
    ) -> None:
        self._pool = fairness.Pool[OnDemand](
            name,
            PROCESSES,
            lambda numbered: OnDemand(supervisor, numbered, command, timeout),
            lambda member: member.child.process is not None,
        )
        self.first = self._pool.members[0]

    async def ask(self, request: Mapping[str, object]) -> dict[str, Any]:
        async with self._pool.lend() as member:
            return await member.ask(request)

    async def close(self) -> None:
        await asyncio.gather(*(member.close() for member in self._pool.members))
