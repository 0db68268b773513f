"""A bundler and a type checker for all the studios of one test process, and of its forks."""

import asyncio
import json
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from slopweb.inspection.inspector import Inspector
from slopweb.inspection.on_demand import OnDemand
from slopweb.preview.build_pool import BuildPool
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor
from slopweb.settings import Settings

_REAL_ASK = OnDemand.ask


class _Shared:
    """One real process on a loop of its own. It is asked each thing once, as many tests agree."""

    def __init__(self, owner):
        self._owner = owner
        self._replies = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._folder = tempfile.TemporaryDirectory()
        self.socket = str(Path(self._folder.name, "socket"))
        self._server = self._run(asyncio.start_unix_server(self._answer, self.socket)).result()

    async def ask(self, request):
        if request not in self._replies:
            self._replies[request] = await asyncio.wrap_future(self._run(self._shielded(request)))
        return self._replies[request]

    def close(self):
        self._run(self._owner.close()).result()
        self._loop.call_soon_threadsafe(self._server.close)
        self._folder.cleanup()

    async def _answer(self, reader, writer):
        with closing(writer):
            request = await reader.read()
            if request.endswith(b"\n"):  # Or else its sender was killed.
                writer.write(json.dumps(await self.ask(request[:-1])).encode())

    async def _shielded(self, request):
        return await asyncio.shield(self._in_turn(request))

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)


class SharedBundler(_Shared):
    """Its `ask` stands in for `Bundler._ask`. A new bundler spends a second on warming up."""

    def __init__(self):
        super().__init__(Bundler(Toolchain(Settings().cache)))
        self._owner.pool = BuildPool(self._owner._toolchain, Supervisor(), size=1)
        self._ask = self._owner._ask

    async def _in_turn(self, request):
        return await self._ask(request)


class SharedTypeChecker(_Shared):
    """A new type checker spends five seconds on reading TypeScript's library."""

    def __init__(self):
        super().__init__(Inspector(Toolchain(Settings().cache), None, Supervisor()).type_checker)

    async def _in_turn(self, request):
        try:
            return await _REAL_ASK(self._owner, json.loads(request))
        finally:
            self._owner._idling.cancel()  # The next test that needs it may be minutes away.


def over(socket):
    """Returns an `ask` with which a fork reaches the one that is shared at this socket."""

    async def ask(request):
        reader, writer = await asyncio.open_unix_connection(socket)
        with closing(writer):
            writer.write(request + b"\n")
            writer.write_eof()
            return json.loads(await reader.read())

    return ask


def with_type_checker(ask_checker):
    """Returns an `OnDemand.ask` that sends the type checker's requests to `ask_checker`."""

    def ask(asked, request):
        if asked.child.name.startswith("checker"):
            return ask_checker(json.dumps(request).encode())
        return _REAL_ASK(asked, request)

    return ask
