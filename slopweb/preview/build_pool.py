"""The bundler's processes, and the limits on one build."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from slopweb import fairness
from slopweb.preview.bundle import BuildError
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Child, Command, Supervisor, resident_bytes

PROCESSES = 3
MOST_GROWTH = 1_500_000_000
"""The bytes that one build may add to its process."""
IDLE = 180.0
"""Seconds without a build after which a process ends, unless it is the first and still small."""
LARGE = 1_000_000_000

_TAILWIND_CONFIG = re.compile(r"tailwind\.config\.[cm]?[jt]s")
_SASS = re.compile(r".*\.s[ac]ss")
_SUSPECTS = (
    (
        _TAILWIND_CONFIG,
        re.compile(rb"\bpattern[\"']?\s*:"),
        "this `safelist` pattern, as Tailwind makes every class that it matches, for each variant. "
        "Narrow it, or list the classes",
    ),
    (
        re.compile(r".*\.css"),
        re.compile(rb"@source\s+inline\("),
        "this `@source inline()`, as Tailwind makes every class that it expands to. Narrow it",
    ),
    (_SASS, re.compile(rb"@(while|for)\b"), "this Sass loop. See that it ends, and soon"),
)


class BuildPool:
    def __init__(self, tools: Toolchain, supervisor: Supervisor, size: int = PROCESSES) -> None:
        self._tools = tools
        self._pool = fairness.Pool[Child](
            "bundler",
            size,
            lambda name: supervisor.child(name, self._command),
            lambda child: child.process is not None,
        )
        self._idling: dict[Child, asyncio.Task[None]] = {}

    def child_of(self, project_id: str) -> Child | None:
        """Returns the process that last built for a project, and so has its caches."""
        return self._pool.home_of(project_id)

    async def ask(self, request: bytes, seconds: float) -> dict[str, Any] | None:
        """Returns the reply, or None if the process died. Waiting for a process is not timed."""
        async with self._pool.lend() as child:
            if idling := self._idling.pop(child, None):
                idling.cancel()
            try:
                return await child.ask(request, seconds, MOST_GROWTH)
            except (TimeoutError, asyncio.CancelledError):
                await child.stop()
                raise
            finally:
                self._idling[child] = asyncio.create_task(self._stop_when_idle(child))

    async def close(self) -> None:
        for idling in self._idling.values():
            idling.cancel()
        await asyncio.gather(*(child.stop() for child in self._pool.members))

    async def _stop_when_idle(self, child: Child) -> None:
        await asyncio.sleep(IDLE)
        if (process := child.process) is None:
            return
        is_first = child is self._pool.members[0]
        if not is_first or await asyncio.to_thread(resident_bytes, process) > LARGE:
            await asyncio.shield(child.stop())

    async def _command(self) -> Command:
        tools = self._tools
        bun, folder = await asyncio.to_thread(lambda: (tools.bun(), tools.bundler()))
        return Command([bun, "--no-install", "main.js"], folder)


def with_likely_cause(error: BuildError, files: Mapping[str, bytes]) -> BuildError:
    """Adds to the error of a build that went past a limit what in the app may have caused that."""
    for paths, sign, cause in _SUSPECTS:
        for path in filter(paths.fullmatch, files):
            if found := sign.search(files[path]):
                line = files[path].count(b"\n", 0, found.start()) + 1
                message = f"{error.message} The likely cause is {cause}."
                return replace(error, message=message, file=path, line=line)
    cause = "a very large source file or package. Undo the last change, or import less"
    return replace(error, message=f"{error.message} The likely cause is {cause}.")
