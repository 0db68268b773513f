import json
import shutil
import ssl

import dns.rcode as rcode
import httpx
import pytest

from slopweb.errors import SlopwebError
from slopweb.projects.sites import names
from slopweb.settings import Settings
from slopweb.store.apps import sites
from slopweb.store.people.accounts import OWNER
from tests.support.backends import using
from tests.support.commands import command
from tests.support.proxy import behind_tls
from tests.support.server import environment
from tests.web.sites.conftest import SHOP, WORKSPACE, Site

PUBLIC = Settings(public_url=WORKSPACE, preview_domain="example.test")


async def test_a_former_name_redirects_and_stays_the_sites(studio, site, browser):
    await site.change(name=" Store ")
    await site.change(name="market")
    moved = await browser.get("/a%20b/c?d=%2F&e")
    assert moved.status_code == 308
    assert moved.headers["location"] == "https://market.apps.example.test/a%20b/c?d=%2F&e"
    assert moved.headers["cache-control"] == "no-store"
    for taken in ("shop", "store", "market"):
        with pytest.raises(SlopwebError, match="Another app has the name"):
            await Site(studio).publish(name=taken)

    await site.change(name="shop")
    assert (await browser.get("/")).status_code == 200
    assert (await site.settings()).former_names == ["market", "store"]
    await studio.publishing.unpublish(OWNER, site.id)
    assert (await browser.get("https://store.apps.example.test")).status_code == 404


async def test_a_site_cannot_hoard_names(site, monkeypatch):
    monkeypatch.setattr(sites, "MOST_FORMER_NAMES", 1)
    await site.change(name="store")
    with pytest.raises(SlopwebError, match="former names"):
        await site.change(name="market", title="Half a change")
    assert (await site.settings()).title == ""
    await site.change(name="shop")


@pytest.mark.parametrize(
    "name",
    ["", "ab", "-shop", "a.b.c", "bäcker", "a" * 64, "0" * 32, "a" * 32 + "-v", "xn--a", "build"],
)
def test_a_name_that_is_no_label_or_is_the_servers_is_refused(name):
    with pytest.raises(SlopwebError, match="name"):
        names.read_name(name, names.Address.public(PUBLIC))


@pytest.mark.parametrize(
    "domain",
    [
        "",
        "com",
        "10.0.0.1",
        "a.test:81",
        "a.test/b",
        "*.a.test",
        "a..test",
        "a\0.test",
        "a.localhost",
        "example.test",
        "a.b.example.test",
        "a" * 64 + ".test",
    ],
)
def test_a_domain_that_is_none_or_is_the_servers_is_refused(domain):
    with pytest.raises(SlopwebError, match="domain"):
        names.read_domain(domain, PUBLIC)


def test_a_domain_is_read_as_a_browser_sends_it():
    assert names.read_domain(" https://Straße.Test./", PUBLIC) == "xn--strae-oqa.test"


async def test_a_domain_is_served_only_once_dns_proves_it(studio, site, browser, dns):
    async def state():
        asked = await browser.get("http://127.0.0.1/_certificate?domain=www.shop.test")
        return asked.status_code, (await browser.get("https://www.shop.test")).status_code

    await studio.site_settings.want_domain(OWNER, site.id, "www.shop.test")
    with pytest.raises(SlopwebError, match="no TXT record"):
        await studio.site_settings.prove_domain(OWNER, site.id)
    dns.otherwise = rcode.SERVFAIL
    with pytest.raises(SlopwebError, match="no answer"):
        await studio.site_settings.prove_domain(OWNER, site.id)
    assert await state() == (404, 421)

    await site.prove("www.shop.test", dns)
    assert await state() == (200, 200)
    assert (await browser.get(SHOP)).status_code == 200
    assert (await browser.get("http://127.0.0.1/_certificate?domain=shop")).status_code == 404
    await studio.publishing.unpublish(OWNER, site.id)
    assert await state() == (200, 404)
    await studio.site_settings.remove_domain(OWNER, site.id, "www.shop.test")
    assert await state() == (404, 421)


async def test_a_domain_moves_only_with_a_record_for_the_other_project(studio, site, browser, dns):
    await site.prove("shop.test", dns)
    other = await Site(studio).publish(name="other")
    await other.change(title="The other")
    await studio.site_settings.want_domain(OWNER, other.id, "shop.test")
    with pytest.raises(SlopwebError, match="another value"):
        await studio.site_settings.prove_domain(OWNER, other.id)
    assert "Own title" in (await browser.get("https://shop.test")).text
    await other.prove("shop.test", dns)
    assert "The other" in (await browser.get("https://shop.test")).text
    assert (await site.settings()).domain is None


@pytest.mark.skipif(not shutil.which("caddy"), reason="Caddy is not installed")
def test_the_proxy_gets_a_certificate_for_a_proved_domain_and_no_other(tmp_path, dns):
    project = using(tmp_path / "home", lambda app: Site(app.studio).publish()).id
    env = environment(tmp_path / "home") | {"SLOPWEB_DNS_SERVER": dns.place}
    with behind_tls(env, tmp_path) as server:
        root = tmp_path / "caddy/pki/authorities/local/root.crt"
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.load_verify_locations(root)

        def visit():
            with httpx.Client(verify=trusting, trust_env=False) as client:
                return client.get(
                    f"https://127.0.0.1:{server.port}",
                    headers={"host": f"shop.test:{server.port}"},
                    extensions={"sni_hostname": "shop.test"},
                )

        waiting = command("site", "domain", project, "shop.test", "--json", env=server.env)
        assert waiting.returncode == 1
        with pytest.raises(httpx.ConnectError, match="TLS"):
            visit()
        proof = json.loads(waiting.stdout)["proof"]
        dns.records[proof["name"]] = [proof["value"]]
        proved = command("site", "domain", project, "shop.test", env=server.env)
        assert f"https://shop.test:{server.port}" in proved.stdout
        assert "Own title" in visit().text
