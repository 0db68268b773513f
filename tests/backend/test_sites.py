"""A published app's backend under a new name, on its own domain, and behind a password."""

import asyncio
import re

import httpx
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import InvalidStatus

from slopweb.backend.names import AppDatabase
from slopweb.projects.sites.settings import Change
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.backends import NOTES, App, ask, gate, serving
from tests.support.dns import dns_server
from tests.support.identity_provider import CLIENT_ID, CLIENT_SECRET, identity_provider
from tests.web.sites.conftest import Site

ECHO = 'return new Response(env.SUPABASE_URL, { headers: { "cache-control": "public" } })'
FILES = {
    **serving("hook", ECHO),
    "src/main.tsx": b"alert(import.meta.env.VITE_SUPABASE_URL)",
    "supabase/config.toml": b"[functions.hook]\nverify_jwt = false",
}
PASSWORD = "open sesame"


@pytest.fixture(scope="module")
async def served(studio):
    """An app with a former name and a domain, on a server with a public address."""
    with dns_server() as dns, identity_provider() as issuer:
        public = {"public_url": "http://build.localhost", "dns_server": dns.place}
        settings = studio.settings.model_copy(update={**public, "allow_hosts": issuer})
        async with Studio(settings).open(stays=False) as other, gate(other) as port:
            app = App(other, port)
            await app.create(NOTES, files=FILES)
            site = Site(other, app.id)
            await site.change(name="former")
            await app.publish(anyway=True)
            await site.change(name="present")
            await site.prove("shop.test", dns)
            client = {"CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": CLIENT_SECRET}
            for name, value in (client | {"ISSUER": f"http://{issuer}/post"}).items():
                await other.backends.secrets.set(app.id, f"AUTH_ID_{name}", value, ["published"])
            yield app


async def socket_to(app, origin, **headers):
    key = (await app.keys("published")).publishable
    url = f"{origin.replace('http', 'ws')}/realtime/v1/websocket?apikey={key}"
    place = {"host": "127.0.0.1", "port": app.port, "proxy": None}
    return await connect(url, origin=origin, additional_headers=headers, **place)


@pytest.mark.parametrize("origin", ["http://present.build.localhost", "http://shop.test"])
async def test_the_backend_is_on_whichever_origin_the_visitor_came_to(served, origin):
    async def request(path, method="GET", **options):
        return await served.request(path, method, "published", origin, **options)

    script = re.search(r'src="(/_assets/[^"]+)"', (await request("/")).text)[1]
    assert f'"{origin}"' in (await request(script)).text
    assert (await request("/functions/v1/hook", "POST")).text == origin
    await (await socket_to(served, origin)).close()

    at_provider = await request("/auth/v1/authorize?provider=id")
    assert httpx.URL(at_provider.headers["location"]).params["redirect_uri"].startswith(origin)
    email = {"email": f"anna@{origin.removeprefix('http://')}"}
    await request("/auth/v1/otp", "POST", json=email, params={"redirect_to": f"{origin}/in"})
    [(mail,)] = await served.sql(
        f"select outbox::text from slopweb.outbox where outbox::text like '%{email['email']}%'",
        "published",
    )
    link = re.search(rf"{origin}(/auth/v1/verify[\w?=&%.-]+)", mail)[1]
    assert (await request(link)).headers["location"].startswith(f"{origin}/in#access_token=")


async def test_a_schedule_calls_its_function_on_the_domain(served):
    visit = await served.studio.backends.visit_by_no_one(AppDatabase(served.id, "published"))
    assert visit.origin == "http://shop.test"


async def test_a_webhook_still_reaches_a_former_name(served):
    reply = await served.invoke("hook", "published", origin="http://former.build.localhost")
    assert reply.status_code == 200


async def test_a_password_guards_the_backend_but_for_the_chosen_webhooks(served):
    async def change(**fields):
        await served.studio.site_settings.change(OWNER, served.id, Change(**fields))

    async def status(path, **headers):
        return (await served.request(path, "GET", "published", origin, headers)).status_code

    origin = "http://shop.test"
    opened_before = await socket_to(served, origin)
    await change(password=PASSWORD)
    for path in ("/rest/v1/notes", "/auth/v1/settings", "/storage/v1/bucket", "/functions/v1/hook"):
        assert await status(path) == 401
    with pytest.raises(InvalidStatus, match="403"):
        await socket_to(served, origin)

    await change(webhooks=["hook"])
    assert await status("/functions/v1/hook/paid") == 200
    assert await status("/functions/v1/hook-2") == 401
    entered = await ask(served.port, origin, "/_site/enter", "POST", data={"password": PASSWORD})
    cookie = entered.headers["set-cookie"].partition(";")[0]
    assert await status("/rest/v1/notes", cookie=cookie) == 200
    reply = await served.invoke("hook", "published", origin=origin, headers={"cookie": cookie})
    assert reply.headers["cache-control"] == "private, no-store"

    opened_with_pass = await socket_to(served, origin, cookie=cookie)
    await change(password=PASSWORD)
    async with asyncio.timeout(30):
        await opened_before.wait_closed()
        await opened_with_pass.wait_closed()
    await change(audience="public")
