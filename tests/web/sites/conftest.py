import httpx
import pytest

from slopweb.projects.sites.settings import Change
from slopweb.store.apps import projects
from slopweb.store.people.accounts import OWNER
from slopweb.web.gate import Gate
from slopweb.web.sign_in import SignIn
from tests.support.dns import dns_server
from tests.support.turns import Project

WORKSPACE = "https://build.example.test"
SHOP = "https://shop.apps.example.test"
OPENING = {"accept": "text/html", "sec-fetch-dest": "document"}
APP = {
    "index.html": b"""<!doctype html>
<html><head><title>Own title</title>
<meta name="description" content="Own words"><meta property="og:image:width" content="9">
<link rel="icon" href="/own.svg"></head>
<body><svg><title>A drawing</title></svg><script type="module" src="/src/main.ts"></script></body>
</html>""",
    "src/main.ts": b'import { total } from "./cart";\nObject.assign(window, { total });',
    "src/cart.ts": b"""// Adds up.
export function total(cart) {
  if (!cart) throw new Error("No cart");
  return cart.sum;
}""",
}


class Site(Project):
    async def publish(self, app=APP, name="shop"):
        self.id = (await self.studio.db.write(projects.create, OWNER, "Shop", app)).id
        await self.change(name=name)
        await self.studio.publishing.publish(OWNER, self.id, 0)
        return self

    async def change(self, **fields):
        await self.studio.site_settings.change(OWNER, self.id, Change(**fields))

    async def settings(self):
        return await self.studio.site_settings.of(OWNER, self.id)

    async def prove(self, domain, dns):
        await self.studio.site_settings.want_domain(OWNER, self.id, domain)
        proof = (await self.settings()).proof
        dns.records[proof.name] = ["other", proof.value]
        await self.studio.site_settings.prove_domain(OWNER, self.id)


def browser_of(studio, address="192.0.2.1"):
    gate = Gate(None, studio, SignIn(studio.db))
    transport = httpx.ASGITransport(gate, client=(address, 1))
    return httpx.AsyncClient(transport=transport, base_url=SHOP)


@pytest.fixture
def dns():
    with dns_server() as server:
        yield server


@pytest.fixture
def settings(settings, dns):
    public = {"public_url": WORKSPACE, "preview_domain": "apps.example.test"}
    return settings.model_copy(update={**public, "dns_server": dns.place})


@pytest.fixture
async def site(studio):
    return await Site(studio).publish()


@pytest.fixture
def browser(studio):
    return browser_of(studio)
