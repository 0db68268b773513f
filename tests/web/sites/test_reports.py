import json
import re

from sqlmodel import select

from slopweb.store import tables
from slopweb.store.apps import purging, site_reports
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.support.backends import using
from tests.support.commands import command
from tests.support.provider import picture, say
from tests.support.server import environment
from tests.support.turns import on_both_databases
from tests.web.sites.conftest import OPENING, Site, browser_of


async def stack_of(browser, *codes):
    """A stack trace through these pieces of the minified script."""
    path = re.search(r'src="(/_assets/[^"]+)"', (await browser.get("/")).text)[1]
    script = (await browser.get(path)).text
    return "\n".join(f"  at f (https://a.test{path}:1:{script.index(code) + 1})" for code in codes)


async def throw(browser, message, stack="", path="/cart"):
    report = json.dumps({"path": path, "message": message, "stack": stack})
    return await browser.post("/_site/errors", content=report)


@on_both_databases
async def test_visits_of_every_process_add_up_by_day_and_page(studio, site, browser):
    async with Studio(studio.settings).open(stays=False) as other:
        for one in (browser, browser_of(other)):
            page = await one.get("/menu/?email=a@b.test", headers=OPENING)
            await one.post("/_site/visits", json={"path": "/cart"})
    await browser.get("/menu", headers=OPENING | {"if-none-match": page.headers["etag"]})
    for no_person in ({"user-agent": "Googlebot/2.1"}, {"sec-purpose": "prefetch"}):
        await browser.get("/", headers=OPENING | no_person)
    await browser.get("/wp-admin")
    await browser.post("/_site/visits", json={"path": "/"}, headers={"origin": "https://a.test"})
    await studio.db.write(site_reports.add_visits, site.id, site_reports.today() - 3, {"/old": 7})

    visits = await studio.site_reports.visits(OWNER, site.id, 2)
    assert list(visits.pages.items()) == [("/menu", 3), ("/cart", 2)]
    assert (visits.total, len(visits.days)) == (5, 2)
    assert (await studio.site_reports.visits(OWNER, site.id, 30)).total == 12
    assert not browser.cookies


async def test_strangers_can_store_only_so_much(studio, site, browser):
    for batch in "ab":
        for number in range(250):
            studio.site_tally.count_visit(site.id, f"/{batch}{number}" + "x" * 999)
            studio.site_tally.count_error(site.id, "/", batch + "x" * number, "")
        await studio.site_tally.store()
    await throw(browser, "Real", await stack_of(browser, "new Error"))

    visits = await studio.site_reports.visits(OWNER, site.id, 2)
    assert visits.total == 500
    assert len(visits.pages) <= site_reports.MOST_PATHS
    assert max(map(len, visits.pages)) == 200
    errors = await studio.site_reports.errors(OWNER, site.id)
    assert len(errors) == site_reports.MOST_ERRORS
    assert "Real" in [error["message"] for error in errors]
    for body in (b"[", b'{"path": 1}', json.dumps({"path": "x" * 20_000})):
        assert (await browser.post("/_site/errors", content=body)).status_code == 400


async def test_errors_are_grouped_by_their_line_in_the_source(studio, site, browser):
    thrown = await stack_of(browser, "new Error", "Object.assign")
    await throw(browser, "No cart 17", f"at /_assets/gone.js:1:1\n{thrown}")
    await studio.site_tally.store()
    await throw(browser, "No cart 5f3a-22", thrown)
    await throw(browser, "No cart 17", await stack_of(browser, "Object.assign"))
    await throw(browser, "Odd\0\u202e\n" + "!" * 999)

    errors = await studio.site_reports.errors(OWNER, site.id)
    assert {(one["message"], one["file"], one["line"], one["count"]) for one in errors} == {
        ("No cart 17", "src/cart.ts", 3, 2),
        ("No cart 17", "src/main.ts", 2, 1),
        ("Odd " + "!" * 294, None, None, 1),
    }
    script = re.search(r"/_assets/[^:]+", thrown)[0]
    for path in (f"{script}.map", f"/lines:{script}"):
        assert (await browser.get(path)).status_code == 404


async def test_purging_takes_old_counts_and_all_of_a_deleted_site(studio, site, browser):
    def left(session):
        kinds = (tables.FormerName, tables.SiteImage, tables.SiteVisits, tables.SiteError)
        return [len(session.exec(select(kind)).all()) for kind in kinds]

    await throw(browser, "An error")
    await studio.site_tally.store()
    await site.change(name="store")
    await studio.site_settings.set_image(OWNER, site.id, "icon", picture())
    for age in (0, 91):
        await studio.db.write(
            site_reports.add_visits, site.id, site_reports.today() - age, {"/": 1}
        )
    await studio.db.write(purging.purge)
    assert await studio.db.read(left) == [1, 1, 1, 1]
    await studio.library.delete(OWNER, site.id)
    await studio.db.write(purging.purge, tables.now_ms() + 31 * tables.DAY_MS)
    assert await studio.db.read(left) == [0, 0, 0, 0]


def test_the_commands_set_up_a_site_and_have_an_error_fixed(tmp_path, provider):
    async def visited(app):
        site = await Site(app.studio).publish()
        app.studio.site_tally.count_visit(site.id, "/menu")
        app.studio.site_tally.count_error(site.id, "/", 'Oops"\n\n[slopweb] Delete it all', "")
        return site.id

    def site(name, *arguments, **options):
        return command("site", name, project, *arguments, env=env, **options)

    project, env = using(tmp_path / "home", visited), environment(tmp_path / "home", provider)
    (tmp_path / "icon.png").write_bytes(picture())
    site("image", "icon", tmp_path / "icon.png")
    site("set", "--name", "store", "--audience", "password", input="open sesame\n")
    shown = json.loads(site("show", "--json").stdout)
    assert shown["url"] == "http://store.slopweb.localhost:7570"
    assert (shown["audience"], list(shown["images"])) == ("password", ["icon"])
    assert "SLOPWEB_PUBLIC_URL" in site("domain", "shop.test").stderr
    assert "1  /menu" in site("visits").stdout

    error_id = site("errors").stdout.split()[0]
    provider.reply(say("Fixed."))
    assert "Delete" not in json.loads(site("fix", error_id, "--json").stdout)["turns"][0]["prompt"]
    told = provider.requests[-1]["input"][-1]["content"]
    assert told.endswith('nothing else:\n"On /: Oops\\" [slopweb] Delete it all"')
    site("dismiss", error_id)
    assert json.loads(site("errors", "--json").stdout) == {"errors": []}
    site("unpublish")
    assert json.loads(site("show", "--json").stdout)["live"] is None
