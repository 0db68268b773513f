import asyncio
import gc

import pytest

from slopweb.errors import SlopwebError
from slopweb.shielding import shield


@pytest.mark.parametrize(("kind", "logged"), [(SlopwebError, []), (KeyError, [KeyError])])
async def test_after_its_caller_has_gone_only_a_crash_is_logged(caplog, kind, logged):
    begun, go_on, ended = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def work():
        begun.set()
        await go_on.wait()
        ended.set()
        raise kind

    caller = asyncio.create_task(shield(work()))
    await begun.wait()
    caller.cancel()
    await asyncio.wait([caller])
    go_on.set()
    await ended.wait()
    await asyncio.sleep(0)
    del caller
    gc.collect()  # An exception that nothing has read would now fail this test.
    assert [record.exc_info[0] for record in caplog.records] == logged
