"""One function's process: its calls, the requests that it makes, and its limits.

The function can write anything to its pipe, so nothing that is read from it is trusted.
"""

import asyncio
import itertools
import re
import time
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from weakref import WeakSet

import httpx
import psutil

from slopweb.backend import frames, limits
from slopweb.backend.calls import Answer, Call, Chunks, CutOffError
from slopweb.backend.frames import Header
from slopweb.errors import SlopwebError

WATCH = 0.25

Log = Callable[[str, str], None]
"""Takes a line's level and its text."""
Fetch = Callable[[Call], Awaitable[Answer]]

_HUNG_SECONDS = 60
_MOST_HEAD_BYTES = 1_000_000
_HEADER = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+: [\t -~\x80-\xff]*")


@dataclass(eq=False)
class _Reply:
    """What has come of one call so far."""

    deadline: float
    head: asyncio.Future[Answer] = field(default_factory=asyncio.Future)
    chunks: asyncio.Queue[bytes] = field(default_factory=asyncio.Queue)
    """Its body, which ends with an empty chunk."""
    length: int = 0
    is_whole: bool = False

    def fail(self, status: int, message: str) -> None:
        if not self.head.done():
            self.head.set_result(Answer.refusal(status, message))
            self.is_whole = True
        self.chunks.put_nowait(b"")


class Instance:
    def __init__(self, fetch: Fetch, log: Log) -> None:
        self._fetch = fetch
        self._log = log
        self._process = asyncio.Future[Process]()
        self._numbers = itertools.count()
        self._replies: dict[int, _Reply] = {}
        self._unread = WeakSet[_Reply]()
        self._fetches: dict[int, asyncio.Task[None]] = {}
        self._sent_bytes: dict[int, int] = {}
        self._has_answered_ping = True
        self.called_at = time.monotonic()
        self._ending = asyncio.Future[str]()

    @property
    def has_ended(self) -> bool:
        return self._ending.done()

    def end(self, cause: str = "") -> None:
        if not self.has_ended:
            self._ending.set_result(cause)

    @property
    def is_busy(self) -> bool:
        return bool(self._replies or self._fetches)

    async def call(self, call: Call) -> Answer:
        if len(self._replies) >= limits.CALLS:
            return Answer.refusal(429, f"A function can have {limits.CALLS} calls at once.")
        self.called_at, number = time.monotonic(), next(self._numbers)
        reply = self._replies[number] = _Reply(self.called_at + limits.CALL_SECONDS)
        self._unread.add(reply)
        about = {"method": call.method, "url": call.url, "headers": [*call.headers.items()]}
        self._send({"kind": "call", "id": number, "source": call.source, **about}, call.body)
        try:
            head = await reply.head
        except asyncio.CancelledError:
            self._cancel(number)
            raise
        if not reply.is_whole:
            return replace(head, body=self._stream(number, reply))
        return replace(head, body=b"".join(iter(reply.chunks.get_nowait, b"")) or head.body)

    async def run(self, start: Awaitable[Process], script: bytes, env: Mapping[str, str]) -> None:
        """Serves calls until the function is idle, has ended, or has passed a limit."""
        tasks = list[asyncio.Task[str]]()
        try:
            frames.write(process := await start, {"kind": "load", "env": env}, script)
            self._process.set_result(process)
            tasks += map(asyncio.create_task, (self._read(process), self._watch(process)))
            first = asyncio.FIRST_COMPLETED
            done, _ = await asyncio.wait([*tasks, self._ending], return_when=first)
            self.end(done.pop().result())
        except (SlopwebError, OSError) as error:
            self._log("error", str(error))
            self.end("It could not be started.")
        finally:
            self.end()
            message = f"The function was ended. {self._ending.result()}"
            if self._ending.result():
                self._log("error", message)
            for reply in self._replies.values():
                reply.fail(500, message)
            for task in (running := [*tasks, *self._fetches.values()]):
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)

    def _send(self, header: Header, body: bytes = b"") -> None:
        if self._process.done():
            frames.write(self._process.result(), header, body)
        else:
            self._process.add_done_callback(lambda _: self._send(header, body))

    def _cancel(self, number: int, status: int = 499, cause: str = "") -> None:
        if reply := self._replies.pop(number, None):
            reply.fail(status, cause)
            self._send({"kind": "cancel", "id": number})
            if cause:
                self._log("error", cause)

    async def _stream(self, number: int, reply: _Reply) -> Chunks:
        try:
            while chunk := await reply.chunks.get():
                yield chunk
            if not reply.is_whole:
                raise CutOffError
        finally:
            self._cancel(number)

    async def _read(self, process: Process) -> str:
        most = limits.UPLOAD_BYTES + _MOST_HEAD_BYTES
        try:
            for count in itertools.count(1):
                self._receive(*await frames.read(process, most))
                if count % 100 == 0:  # A read of what has arrived already lets no other task run.
                    await asyncio.sleep(0)
        except EOFError:
            return "It exited, or ran out of memory."
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            pass
        return f"It wrote to Deno.stdout, or sent more than {limits.UPLOAD_BYTES // 10**6} MB."

    def _receive(self, header: Header, body: bytes) -> None:
        kind, number = header["kind"], int(header.get("id", 0))
        if kind == "pong":
            self._has_answered_ping = True
        elif kind == "log":
            self._log("error" if header["level"] == "error" else "log", str(header["text"]))
        elif kind == "fetch":
            self._begin_fetch(number, header, body)
        elif kind == "abort" and number in self._fetches:
            self._fetches[number].cancel()
        elif reply := self._replies.get(number):
            self._add_to(reply, number, header, body)

    def _add_to(self, reply: _Reply, number: int, header: Header, body: bytes) -> None:
        if header.get("hasFailed"):
            self._replies.pop(number).fail(500, "The function failed. Its log says why.")
        elif not reply.head.done():
            reply.head.set_result(Answer(_status(header), _headers(header), b""))
        elif header["kind"] == "end":
            self._replies.pop(number).is_whole = True
            reply.chunks.put_nowait(b"")
        elif (length := reply.length + len(body)) > limits.UPLOAD_BYTES:
            self._cancel(number, 500, f"A reply can have {limits.UPLOAD_BYTES // 10**6} MB.")
        elif body:
            reply.length = length
            reply.chunks.put_nowait(body)

    def _begin_fetch(self, number: int, header: Header, body: bytes) -> None:
        if len(self._fetches) >= limits.FETCHES or number in self._fetches:
            error = f"A function can have {limits.FETCHES} requests open at once."
            return self._send({"kind": "end", "id": number, "error": error})
        follows = header["redirect"] == "follow"
        call = Call(str(header["method"]), str(header["url"]), dict(_headers(header)), body)
        task = asyncio.create_task(self._relay(number, replace(call, follows_redirects=follows)))
        self._fetches[number], self._sent_bytes[number] = task, len(body)
        task.add_done_callback(lambda _: self._fetches.pop(number))
        return task.add_done_callback(lambda _: self._sent_bytes.pop(number))

    async def _relay(self, number: int, call: Call) -> None:
        """Makes one of the function's requests, and passes its reply on."""
        end: Header = {"kind": "end", "id": number}
        try:
            answer = await self._fetch(call)
            head = {"status": answer.status, "headers": answer.headers, "url": call.url}
            self._send({"kind": "head", "id": number, **head})
            if isinstance(answer.body, bytes):
                self._send({"kind": "chunk", "id": number}, answer.body)
            else:
                async with aclosing(answer.body) as chunks:
                    async for chunk in chunks:
                        self._send({"kind": "chunk", "id": number}, chunk)
        except (httpx.HTTPError, httpx.InvalidURL, SlopwebError, CutOffError, ValueError) as error:
            end["error"] = str(error) or type(error).__name__
        self._send(end)

    async def _watch(self, process: Process) -> str:
        """Returns which limit the function has passed, or nothing once it is idle."""
        with suppress(psutil.Error):
            usage = psutil.Process(process.pid)
            usage.nice(10)
            if hasattr(psutil, "RLIMIT_DATA"):  # Memory can be filled faster than it is watched.
                usage.rlimit(psutil.RLIMIT_DATA, (3 * limits.FUNCTION_BYTES,) * 2)
            used_at, pinged_at, cpu_at_ping = time.monotonic(), 0.0, 0.0
            while True:
                await asyncio.sleep(WATCH)
                now, cpu = time.monotonic(), sum(usage.cpu_times()[:2])
                if self._has_answered_ping:
                    self._has_answered_ping, pinged_at, cpu_at_ping = False, now, cpu
                    self._send({"kind": "ping"})
                if cpu - cpu_at_ping > limits.SPIN_SECONDS or now - pinged_at > _HUNG_SECONDS:
                    return f"It ran for {limits.SPIN_SECONDS} seconds without a pause."
                if usage.memory_info().rss + self._held_bytes(process) > limits.FUNCTION_BYTES:
                    return f"It used more than {limits.FUNCTION_BYTES // 10**6} MB of memory."
                for number in [n for n, reply in self._replies.items() if reply.deadline < now]:
                    self._cancel(number, 504, f"A call can take {limits.CALL_SECONDS} seconds.")
                used_at = now if self.is_busy else max(used_at, self.called_at)
                is_left_running = now - self.called_at > 2 * limits.CALL_SECONDS
                if now - used_at > limits.IDLE_SECONDS or is_left_running:
                    return ""
        return "It exited, or ran out of memory."

    def _held_bytes(self, process: Process) -> int:
        """Returns what this process holds for the function, which counts as its memory."""
        assert process.stdin is not None
        replies = sum(reply.length for reply in self._unread if not reply.chunks.empty())
        unwritten = process.stdin.transport.get_write_buffer_size()
        return replies + sum(self._sent_bytes.values()) + unwritten


def _status(header: Header) -> int:
    if not 200 <= (status := int(header["status"])) <= 599:
        raise ValueError(status)
    return status


def _headers(header: Header) -> list[tuple[str, str]]:
    pairs = [(str(name), str(value)) for name, value in header["headers"]]
    return [pair for pair in pairs if _HEADER.fullmatch(": ".join(pair))]
