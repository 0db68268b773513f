import threading
from types import SimpleNamespace

import pytest

from slopweb.mcp.servers import ServerForm
from slopweb.store.people.accounts import OWNER
from tests.mcp.tracker import served, tracker
from tests.support.provider import call, picture, say

TOKEN = "tracker-token-12345"


@pytest.fixture(scope="package")
def shared_tracker():
    filed, holding = [], threading.Event()
    with served(tracker(filed, holding, picture()), TOKEN) as url:
        yield SimpleNamespace(url=url, filed=filed, holding=holding)


@pytest.fixture
def remote(shared_tracker):
    shared_tracker.filed.clear()
    shared_tracker.holding.clear()
    return shared_tracker


async def add(studio, address, account_id=OWNER, **fields):
    token = TOKEN if address.startswith("http") else ""
    form = ServerForm(**{"name": "tracker", "address": address, "token": token, **fields})
    return await studio.mcp_servers.save(account_id, form)


async def connect(project, provider, address, **fields):
    """Begins the project, and gives it all of a server's tools."""
    provider.reply(say("Hello."))
    await project.send(mode="plan")
    server = await add(project.studio, address, **fields)
    names = [tool.name for tool in server.tools]
    await project.studio.mcp_servers.choose(OWNER, project.id, server.id, names)
    return server


async def use(project, provider, *calls, **options):
    """Runs a turn that makes these calls, and returns their steps."""
    provider.reply(*(call(f"tracker__{name}", **arguments) for name, arguments in calls))
    provider.reply(say("Done."))
    turn = await project.send(**options)
    assert turn.status == "completed"
    return [part for part in turn.parts if part.type == "tool"]
