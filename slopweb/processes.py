"""Starts, watches, restarts and ends slopweb's child processes, and leaves none of them behind."""

import asyncio
import json
import logging
import os
import pwd
import signal
import subprocess
import time
from asyncio.subprocess import PIPE, Process, SubprocessStreamProtocol
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import psutil

BACK_OFF = (0, 0.25, 1, 3, 10)
"""Seconds before each restart after crashes in a row. After the last, it starts only on demand."""
STEADY = 30
"""Seconds of life after which a crash counts as the first again."""
STOPPING = 15
WEIGHING = 0.25
"""Seconds between looks at the memory of a process that is working on a request."""
_LONGEST_LINE = 256 * 2**20

State = Literal["idle", "running", "restarting", "failing"]

logger = logging.getLogger(__name__)


class TooMuchMemoryError(Exception):
    """A request made a child's memory grow past its limit, and the child was killed."""


class ProcessGroup:
    """A process group that is killed when it is closed, or when this process dies in any way.

    Its leader is a shell that waits on a pipe from us. Even `kill -9` closes that pipe. A group of
    its own also keeps Ctrl-C from a child that slopweb needs while it shuts down.
    """

    def __init__(self) -> None:
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=PIPE, process_group=0, env={}
        )
        self.id = self._leader.pid

    def close(self) -> None:
        # Until the leader has been waited for, no other group can have its id.
        if self._leader.returncode is None:
            os.killpg(self.id, signal.SIGKILL)
            self._leader.communicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    """A child gets only these variables and the PATH, so it cannot read slopweb's keys."""
    user: pwd.struct_passwd | None = None
    log: Path | None = None
    """The file for its error output, in place of slopweb's own."""
    pipes_errors: bool = False
    """Whether its error output is a pipe instead, which the caller must keep reading."""
    stop_signal: signal.Signals = signal.SIGKILL
    """What asks it to end. It is killed if that takes more than `STOPPING` seconds."""
    buffer_bytes: int = _LONGEST_LINE
    """How far its output is read ahead, which is also the longest line that can be read."""


def as_user(user: pwd.struct_passwd | None) -> dict[str, Any]:
    """Returns the options of `subprocess` that run a program as a user, and in no other group."""
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}


class _Pipes(SubprocessStreamProtocol):
    """Kills a process's group when it exits. Its children would keep its pipes open otherwise."""

    def __init__(self, group: ProcessGroup, buffer_bytes: int) -> None:
        super().__init__(buffer_bytes, asyncio.get_running_loop())
        self._group = group

    def process_exited(self) -> None:
        self._group.close()
        super().process_exited()


class Child:
    """One long-lived process with pipes, started when it is first needed."""

    def __init__(
        self, name: str, command: Callable[[], Awaitable[Command]], *, restarts: bool = True
    ) -> None:
        """Without `restarts`, a process that has crashed starts again only on demand."""
        self.name = name
        self._restarts = restarts
        self._stop_signal = signal.SIGKILL
        self.process: Process | None = None
        self._command = command
        self._starting = asyncio.Lock()
        self._watchers: set[asyncio.Task[None]] = set()
        self._crashes = 0
        self._not_before = 0.0

    @property
    def state(self) -> State:
        if self.process:
            return "running"
        return (
            "failing"
            if self._crashes > len(BACK_OFF)
            else "restarting"
            if self._crashes
            else "idle"
        )

    async def running(self) -> Process:
        """Returns the process, after starting it if need be. Raises `OSError` if it cannot."""
        async with self._starting:
            if self.process is None:
                await asyncio.sleep(self._not_before - time.monotonic())
                self.process = await self._start()
            return self.process

    async def ask(
        self, request: bytes, seconds: float, most_growth: int | None = None
    ) -> dict[str, Any] | None:
        """Sends a line, and returns the line of JSON that answers it, or None if the process died.

        Callers must take turns, and must stop the process if they do not wait for its reply.
        `most_growth` is how many bytes the request may add to the process and its children.
        """
        process = await self.running()
        assert process.stdin is not None
        assert process.stdout is not None
        guard = asyncio.create_task(_kill_if_grown(process, most_growth)) if most_growth else None
        try:
            async with asyncio.timeout(seconds):
                process.stdin.write(request + b"\n")
                await process.stdin.drain()
                line = await process.stdout.readline()
        except ConnectionError:
            line = b""
        finally:
            has_killed = guard is not None and not guard.cancel()
        if has_killed:
            await self.stop()
            raise TooMuchMemoryError
        if not line.endswith(b"\n"):
            await self.discard(process)
            return None
        self.worked()
        return dict(json.loads(line))

    def worked(self) -> None:
        """Notes that the process did its job, so that its next crash costs no wait."""
        self._crashes = 0

    async def discard(self, process: Process) -> None:
        """Ends a process that has died or is of no more use. It counts as a crash."""
        await _end(process)
        self._note_crash(process)

    async def stop(self) -> None:
        """Ends the process and all that it started. The next caller starts another."""
        for watcher in self._watchers:
            watcher.cancel()
        process, self.process, self._crashes, self._not_before = self.process, None, 0, 0
        await asyncio.gather(*self._watchers, return_exceptions=True)
        if process:
            with suppress(TimeoutError):
                await asyncio.wait_for(_end(process, self._stop_signal), STOPPING)
            await _end(process)

    async def _start(self) -> Process:
        command, loop = await self._command(), asyncio.get_running_loop()
        self._stop_signal = command.stop_signal
        with ExitStack() as unless_started, ExitStack() as files:
            group = unless_started.enter_context(ProcessGroup())
            log = files.enter_context(command.log.open("wb")) if command.log else None
            transport, pipes = await loop.subprocess_exec(
                lambda: _Pipes(group, command.buffer_bytes),
                *command.arguments,
                cwd=command.cwd,
                env={"PATH": os.environ.get("PATH", ""), **command.env},
                stderr=PIPE if command.pipes_errors else log,
                process_group=group.id,
                **as_user(command.user),
            )
            unless_started.pop_all()
        process = Process(transport, pipes, loop)
        self._watchers.add(watcher := asyncio.create_task(self._watch(process)))
        watcher.add_done_callback(self._watchers.discard)
        return process

    async def _watch(self, process: Process) -> None:
        started = time.monotonic()
        await process.wait()
        if time.monotonic() - started > STEADY and self.process is process:
            self._crashes = 0
        self._note_crash(process)
        if self.state == "restarting" and self._restarts:
            try:
                await self.running()
            except Exception as error:
                self._crashes = len(BACK_OFF) + 1
                logger.error("The %s does not start: %s", self.name, error)

    def _note_crash(self, process: Process) -> None:
        if self.process is process:
            logger.warning("The %s ended with status %s.", self.name, process.returncode)
            wait = BACK_OFF[min(self._crashes, len(BACK_OFF) - 1)]
            self.process, self._not_before = None, time.monotonic() + wait
            self._crashes += 1


def resident_bytes(process: Process) -> int:
    """Returns the memory of a process and of all under it. It blocks."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(process.pid)
        for one in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += one.memory_info().rss
    return total


async def _kill_if_grown(process: Process, most_growth: int) -> None:
    """Looks first after a moment, so that a quick request costs nothing."""

    async def weigh() -> int:
        await asyncio.sleep(WEIGHING)
        return await asyncio.to_thread(resident_bytes, process)

    most = await weigh() + most_growth
    while await weigh() <= most:
        pass
    with suppress(ProcessLookupError):
        os.kill(process.pid, signal.SIGKILL)


async def _end(process: Process, number: signal.Signals = signal.SIGKILL) -> None:
    if process.returncode is None:
        # `Process.kill` would reap a process that has just died, and asyncio would lose its status.
        with suppress(ProcessLookupError):
            os.kill(process.pid, number)
    await process.wait()


class Supervisor:
    def __init__(self) -> None:
        self._children: list[Child] = []

    def child(
        self, name: str, command: Callable[[], Awaitable[Command]], *, restarts: bool = True
    ) -> Child:
        self._children.append(Child(name, command, restarts=restarts))
        return self._children[-1]

    async def remove(self, child: Child) -> None:
        await child.stop()
        self._children.remove(child)

    def states(self) -> dict[str, State]:
        return {child.name: child.state for child in self._children}

    async def close(self) -> None:
        await asyncio.gather(*(child.stop() for child in self._children))
