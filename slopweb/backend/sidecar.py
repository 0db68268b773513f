"""The one process that answers every app's REST, sign-in, storage and realtime.

All requests share its pipes, as frames (js/frames.js). It has no port that others could reach.
"""

import asyncio
import itertools
from asyncio.subprocess import Process
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from slopweb.backend import frames, limits
from slopweb.backend.frames import Header
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import SESSION, Server, UnavailableError
from slopweb.preview import toolchain
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Command, Supervisor

SOURCE = Path(__file__).with_name("js")
TIMEOUT = 60.0

_MOST_UNSENT = 2000

Headers = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Headers
    body: bytes


class Relay:
    """One realtime connection. Iterate it for what the client is to get, until it is closed."""

    def __init__(self, number: int, process: Process) -> None:
        self.number = number
        self._process = process
        self._unsent = asyncio.Queue[str | bytes | None]()

    def say(self, message: str | bytes) -> None:
        """Passes on a message of the client's."""
        header = {"operation": "message", "socket": self.number, "isText": isinstance(message, str)}
        frames.write(
            self._process, header, message.encode() if isinstance(message, str) else message
        )

    def deliver(self, message: str | bytes | None) -> None:
        """Queues a message for the client, or with None closes. A slow client is closed too."""
        if self._unsent.qsize() <= _MOST_UNSENT:
            self._unsent.put_nowait(message if self._unsent.qsize() < _MOST_UNSENT else None)

    async def __aiter__(self) -> AsyncIterator[str | bytes]:
        while (message := await self._unsent.get()) is not None:
            yield message


def folder(tools: Toolchain) -> Path:
    return tools.with_packages("backend", "Installing the backend", toolchain.read_files(SOURCE))


class Sidecar:
    def __init__(self, tools: Toolchain, supervisor: Supervisor, server: Server) -> None:
        self.child = supervisor.child("sidecar", self._command)
        self.on_mail: Callable[[AppDatabase], None] = lambda _database: None
        """Is called with a database that has new mail in its outbox."""
        self._tools = tools
        self._server = server
        self._numbers = itertools.count(1)
        self._awaited: dict[int, tuple[Process, asyncio.Future[tuple[Header, bytes]]]] = {}
        self._relays: dict[int, tuple[Process, Relay]] = {}
        self._readers: dict[Process, asyncio.Task[None]] = {}

    async def system_schema(self) -> bytes:
        """Returns the SQL that makes the tables for sign-in and storage."""
        return (await self._ask({"operation": "schema"}))[1]

    async def fetch(
        self, database: AppDatabase, request: Mapping[str, object], body: bytes
    ) -> Reply:
        """`request` has the `method`, the `url`, the `headers`, and the visitor's `source`."""
        header, content = await self._ask_about(database, {"operation": "fetch", **request}, body)
        return Reply(header["status"], [tuple(one) for one in header["headers"]], content)

    async def connect(self, database: AppDatabase, url: str) -> Relay | None:
        """Opens a realtime connection, unless its key is wrong or the app has too many."""
        header, _ = await self._ask_about(database, {"operation": "connect", "url": url})
        if header["status"] != 101 or (process := self.child.process) is None:
            return None
        self._relays[header["id"]] = process, (relay := Relay(header["id"], process))
        return relay

    def disconnect(self, relay: Relay) -> None:
        process, _ = self._relays.pop(relay.number)
        frames.write(process, {"operation": "disconnect", "socket": relay.number})

    async def forget(self, database: AppDatabase) -> None:
        """Closes the sidecar's connections to a database."""
        if self.child.process:
            await self._ask({"operation": "forget", "name": database.name})

    async def close(self) -> None:
        await self.child.stop()
        await asyncio.gather(*self._readers.values())

    async def config(self, database: AppDatabase) -> dict[str, object]:
        keys = await self._server.keys(database)
        return {
            "name": database.name,
            "url": await self._server.url_of(database, "visitor"),
            "session": SESSION,
            "signingSecret": keys.signing_secret,
            "publishableKey": keys.publishable,
            "secretKey": keys.secret,
            "limits": limits.for_sidecar(),
        }

    async def _ask_about(
        self, database: AppDatabase, header: Header, body: bytes = b""
    ) -> tuple[Header, bytes]:
        reply, content = await self._ask(header | {"app": await self.config(database)}, body)
        if reply.get("failure") == "Unreachable":
            await self._server.set_logins(database)
            reply, content = await self._ask(header | {"app": await self.config(database)}, body)
        if "failure" in reply:
            raise UnavailableError("The app's backend could not answer. Try again in a moment.")
        return reply, content

    async def _ask(self, header: Header, body: bytes = b"") -> tuple[Header, bytes]:
        process, number = await self.child.running(), next(self._numbers)
        if process not in self._readers:
            self._readers[process] = asyncio.create_task(self._read(process))
        reply = asyncio.Future[tuple[Header, bytes]]()
        self._awaited[number] = process, reply
        try:
            frames.write(process, header | {"id": number}, body)
            async with asyncio.timeout(TIMEOUT):
                return await reply
        except TimeoutError:
            # One app's queue can be slow. If even a request that needs no database is, it hangs.
            if header["operation"] == "schema":
                await self.child.discard(process)
            else:
                await self.system_schema()
            raise UnavailableError("The app's backend took too long. Try again.") from None
        finally:
            del self._awaited[number]

    async def _read(self, process: Process) -> None:
        with suppress(EOFError):
            while True:
                self._receive(*await frames.read(process))
        await self.child.discard(process)
        del self._readers[process]
        for asked, reply in self._awaited.values():
            if asked is process and not reply.done():
                stopped = "The app's backend stopped. What was asked may or may not have been done."
                reply.set_exception(UnavailableError(stopped))
        for asked, relay in self._relays.values():
            if asked is process:
                relay.deliver(None)

    def _receive(self, header: Header, body: bytes) -> None:
        if "id" in header:
            self.child.worked()
            if (awaited := self._awaited.get(header["id"])) and not awaited[1].done():
                awaited[1].set_result((header, body))
            return
        if "mail" in header:
            if database := AppDatabase.named(header["mail"]):
                self.on_mail(database)
            return
        message = None if "close" in header else body.decode() if header["isText"] else body
        for number in header.get("close") or header["sockets"]:
            if number in self._relays:
                self._relays[number][1].deliver(message)

    async def _command(self) -> Command:
        bun, place = await asyncio.to_thread(lambda: (self._tools.bun(), folder(self._tools)))
        return Command([bun, "--no-install", "--smol", "main.js"], place)
