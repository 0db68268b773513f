import re

import pytest

from slopweb.errors import SlopwebError
from slopweb.store.engine import backups
from slopweb.store.people import accounts
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.web import site_guard
from tests.web.sites.conftest import OPENING, SHOP, WORKSPACE, Site, browser_of

PASSWORD = "open sesame"


async def enter(browser, password=PASSWORD, then="/"):
    return await browser.post("/_site/enter", data={"password": password, "then": then})


async def signed_in(studio, name):
    await studio.team.reset_password(OWNER, PASSWORD)
    account = await studio.team.join(await studio.team.invite(OWNER, ""), name, PASSWORD)
    browser = browser_of(studio)
    await browser.post(f"{WORKSPACE}/sign-in", data={"name": name, "password": PASSWORD})
    return account.id, browser


async def opening(browser, url="/"):
    return await browser.get(url, headers=OPENING, follow_redirects=True)


async def test_a_password_guards_every_file_and_nothing_is_cached_for_others(site, browser):
    paths = ["/", *re.findall('(?:src|href)="(/_[^"]+)"', (await browser.get("/")).text)]
    with pytest.raises(SlopwebError, match="Choose the password"):
        await site.change(audience="password")
    await site.change(password=PASSWORD, webhooks=["hook"])
    for path in [*paths, "/functions/v1/hook"]:
        assert (await browser.get(path)).status_code == 401
    assert (await browser.post("/_site/visits", json={"path": "/"})).status_code == 401
    assert 'name="then" value="/orders?a=1"' in (await opening(browser, "/orders?a=1")).text

    assert (await enter(browser, "open barley")).status_code == 401
    assert (await enter(browser, then="@evil.test")).headers["location"] == f"{SHOP}/@evil.test"
    for path in paths:
        reply = await browser.get(path)
        assert (reply.status_code, reply.headers["cache-control"][:8]) == (200, "private,")
    by_other_app = {"sec-fetch-site": "same-site", "sec-fetch-dest": "script"}
    assert (await browser.get(paths[-1], headers=by_other_app)).status_code == 401


async def test_a_pass_is_for_one_site_one_password_and_a_time(studio, site, browser, monkeypatch):
    other = await Site(studio).publish(name="other")
    for one in (site, other):
        await one.change(password=PASSWORD)
    cookie = {"cookie": (await enter(browser)).headers["set-cookie"].partition(";")[0]}
    assert (await browser.get("https://other.apps.example.test", headers=cookie)).status_code == 401
    async with Studio(studio.settings).open(stays=False) as second_process:
        assert (await browser_of(second_process).get("/", headers=cookie)).status_code == 200
    await site.change(password=PASSWORD)
    assert (await browser.get("/")).status_code == 401

    monkeypatch.setattr(site_guard, "PASS_SECONDS", -1)
    cookie = {"cookie": (await enter(browser)).headers["set-cookie"].partition(";")[0]}
    assert (await browser.get("/", headers=cookie)).status_code == 401


async def test_wrong_passwords_are_slowed_by_address(studio, site, browser):
    await site.change(password=PASSWORD)
    assert [(await enter(browser, "wrong")).status_code for _ in range(6)] == [401] * 5 + [429]
    assert int((await enter(browser)).headers["retry-after"]) > 800
    assert (await enter(browser_of(studio, "192.0.2.2"))).status_code == 303


async def test_a_member_gets_in_by_way_of_the_workspace_until_removed(studio, site, dns):
    await site.change(audience="members")
    await site.prove("shop.test", dns)
    member_id, browser = await signed_in(studio, "Member")
    assert (await opening(browser)).status_code == 403
    await studio.sharing.give_role(OWNER, site.id, member_id, Role.VIEWER)

    for origin in (SHOP, "https://shop.test"):
        page = await opening(browser, f"{origin}/orders?a=1")
        assert (page.status_code, page.url) == (200, f"{origin}/orders?a=1")
        assert "slopweb" not in page.request.headers["cookie"]
    ticket = page.history[1].headers["location"]
    assert (await browser_of(studio).get(ticket)).status_code == 401

    await studio.sharing.give_role(OWNER, site.id, member_id, None)
    studio.live_sites.forget()  # As half a second does.
    assert (await browser.get("/")).status_code == 401
    assert (await opening(browser)).status_code == 403


async def test_a_members_access_begins_and_ends_with_their_sign_in(studio, site, browser):
    await site.change(audience="members")
    assert "members" in (await opening(browser)).text
    await studio.team.reset_password(OWNER, PASSWORD)
    asked = (await opening(browser, "/orders")).text
    assert "members" in asked
    then = re.search('name="then" value="(.*?)"', asked)[1]
    form = {"name": "owner", "password": PASSWORD, "then": then}
    page = await browser.post(f"{WORKSPACE}/sign-in", data=form, follow_redirects=True)
    assert (page.status_code, page.url) == (200, f"{SHOP}/orders")
    await studio.db.write(accounts.sign_out_everywhere, OWNER)
    studio.live_sites.forget()
    assert (await browser.get("/")).status_code == 401


async def test_restoring_a_backup_keeps_a_site_private_and_its_later_names_its_own(
    studio, site, browser, tmp_path
):
    backups.save(studio.db, tmp_path / "backup.zip")
    await site.change(password=PASSWORD, title="Since", name="store")
    await site.change(name="market")
    _, report = backups.restore_with_report(
        studio.db, tmp_path / "backup.zip", studio.settings.home
    )
    assert report.live_again == []
    restored = await site.settings()
    assert (restored.audience, restored.title) == ("password", "")
    assert (restored.name, restored.former_names) == ("shop", ["market", "store"])
    assert (await enter(browser)).status_code == 303
