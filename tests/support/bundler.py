"""A bundler and a type checker for all the studios of one test process."""

import asyncio
import json
import threading

from slopweb.inspection.inspector import Inspector
from slopweb.inspection.on_demand import OnDemand
from slopweb.preview.build_pool import BuildPool
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import Supervisor
from slopweb.settings import Settings


class _Shared:
    """One real process on a loop of its own. It is asked each thing once, as many tests agree."""

    def __init__(self, owner):
        self._owner = owner
        self._replies = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def ask(self, request):
        if request not in self._replies:
            self._replies[request] = await asyncio.wrap_future(self._run(self._shielded(request)))
        return self._replies[request]

    def close(self):
        self._run(self._owner.close()).result()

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
        self._ask = OnDemand.ask

    def in_place_of(self, real_ask):
        def ask(asked, request):
            is_checker = asked.child.name == self._owner.child.name
            return self.ask(json.dumps(request)) if is_checker else real_ask(asked, request)

        return ask

    async def _in_turn(self, request):
        try:
            return await self._ask(self._owner, json.loads(request))
        finally:
            self._owner._idling.cancel()  # The next test that needs it may be minutes away.
