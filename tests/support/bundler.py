"""A bundler for all the studios of one test process."""

import asyncio
import threading

from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings


class SharedBundler:
    """One real bundler process for many studios. A new one spends a second on warming up."""

    def __init__(self):
        self._bundler = Bundler(Toolchain(Settings().cache))
        self._ask = self._bundler._ask
        self._replies = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def ask(self, request):
        """Stands in for `Bundler._ask`. Many tests build the very same app."""
        if request not in self._replies:
            self._replies[request] = await asyncio.wrap_future(self._run(self._in_turn(request)))
        return self._replies[request]

    def close(self):
        self._run(self._bundler.close()).result()

    async def _in_turn(self, request):
        async def ask():
            async with self._bundler._turn_taking:
                return await self._ask(request)

        return await asyncio.shield(ask())

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)
