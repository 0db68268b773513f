import asyncio
import base64
import io
import re

import pytest
from PIL import Image
from sqlalchemy import event

from slopweb.errors import SlopwebError
from slopweb.projects.sites import live
from slopweb.store.apps import files, versions
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.web import file_replies, sites
from slopweb.web.site_head import Head, with_head
from tests.support.backends import app_with, function
from tests.support.provider import picture
from tests.web.sites.conftest import APP, OPENING, SHOP, Site, browser_of


def script_of(page):
    return re.search(r'src="(/_assets/[^"]+)"', page.text)[1]


async def test_a_link_preview_is_in_the_page_as_text_with_no_new_build(studio, site, browser):
    before = await browser.get("/")
    await studio.bundler.close()
    await site.change(title='</title><script>"A" & B', description="Fresh\nbread")
    for kind in ("icon", "picture"):
        await studio.site_settings.set_image(OWNER, site.id, kind, picture((1200, 630)))
    page = (await browser.get("/a/route", headers={"if-none-match": before.headers["etag"]})).text

    escaped = "&lt;/title&gt;&lt;script&gt;&#34;A&#34; &amp; B"
    assert re.findall("<title>(.*?)</title>", page) == [escaped, "A drawing"]
    assert f'<meta property="og:title" content="{escaped}">' in page
    assert re.findall('description" content="(.*?)"', page) == ["Fresh bread"] * 2
    assert "og:image:width" not in page
    [icon], [shown] = re.findall('"icon" href="(.*?)"', page), re.findall(f'"({SHOP}.*?)"', page)
    assert Image.open(io.BytesIO((await browser.get(icon)).content)).size == (192, 101)
    assert (await browser.get(shown)).headers["content-type"] == "image/png"

    await site.change(title="", description="")
    for kind in ("icon", "picture"):
        await studio.site_settings.set_image(OWNER, site.id, kind, None)
    assert (await browser.get("/")).text == before.text
    assert (await browser.get(icon)).status_code == 404
    with pytest.raises(SlopwebError, match="The icon is in SVG format"):
        await studio.site_settings.set_image(OWNER, site.id, "icon", b"<svg onload='a()'/>")
    with pytest.raises(SlopwebError, match="120 characters"):
        await site.change(title="a" * 121)


@pytest.mark.parametrize(
    "page",
    [
        "|<p>Bare",
        "<head>|<![odd]>",
        "<!DOCTYPE html>|<p>",
        "<!-- <head> -->\r\n<HTML lang=de>\n<HEAD\n>|<script>'<title>é</title>'</script>",
        "<html>|<header><title>Not the page's</title>",
    ],
)
def test_the_head_is_found_as_a_browser_finds_it(page):
    ours = '<title>T</title><meta property="og:title" content="T">'
    served = with_head(page.replace("|", "").encode(), Head("T", "", "", ""))
    assert re.sub(r"(?s)<script>// .*?</script>", "", served.decode()) == page.replace("|", ours)


async def test_a_crowd_costs_the_queries_of_one_visitor(studio, site, monkeypatch):
    async def reads_for(visitors):
        studio.live_sites.forget()
        browser, statements[:] = browser_of(studio), []
        for _ in range(2):
            await asyncio.gather(*(browser.get("/", headers=OPENING) for _ in range(visitors)))
        return len([one for one in statements if re.search(r"FROM (former_name|blob)\b", one)])

    monkeypatch.setattr(live, "FRESH", 1000)
    studio.live_sites, statements = live.LiveSites(studio.db), []
    event.listen(studio.db.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    assert await reads_for(30) == await reads_for(1) == 2


async def test_either_process_has_the_script_of_the_others_page(studio, site, browser, monkeypatch):
    def edit(session):
        files.change(session, site.id, {"src/main.ts": b"alert(2)"})
        versions.save(session, site.id, "edit", "An edit")

    monkeypatch.setattr(live, "FRESH", 1000)
    async with Studio(studio.settings).open(stays=False) as other:
        behind = browser_of(other)
        old = script_of(await behind.get("/"))
        await studio.db.write(edit)
        await studio.publishing.publish(OWNER, site.id, 1)
        new = script_of(await browser.get("/"))
        assert "alert(2)" in (await behind.get(new)).text
        assert "No cart" in (await browser.get(old)).text
        monkeypatch.setattr(live, "_OVERLAP_MS", -1)
        studio.live_sites.forget()
        assert (await browser.get(old)).status_code == 404


async def test_a_player_gets_its_range_and_a_large_file_is_never_read_whole(
    studio, browser, monkeypatch
):
    async def get(path, **headers):
        reply = await browser.get(path, headers=headers)
        return reply.status_code, reply.headers.get("content-range"), reply.content

    monkeypatch.setattr(sites, "_LARGEST_HELD", 10_000)
    monkeypatch.setattr(file_replies, "_PART_BYTES", 7000)
    media = {"/a.mp3": bytes(range(256)) * 39, "/a.mp4": bytes(range(256)) * 100}
    await Site(studio).publish(APP | {f"public{path}": content for path, content in media.items()})
    for path, content in media.items():
        size, etag = len(content), (await browser.head(path)).headers["etag"]
        assert await get(path) == (200, None, content)
        assert await get(path, range="bytes=1-9000", **{"if-range": etag}) == (
            206,
            f"bytes 1-9000/{size}",
            content[1:9001],
        )
        assert (await get(path, range="bytes=9000-"))[2] == content[9000:]
        assert (await get(path, range="bytes=-3"))[2] == content[-3:]
        assert await get(path, range=f"bytes={size}-") == (416, f"bytes */{size}", b"")
        assert (await get(path, range="bytes=0-1", **{"if-range": '"older"'}))[2] == content
        assert (await get(path, **{"if-none-match": etag}))[0] == 304
        monkeypatch.setattr(files, "blob", None)


async def test_a_build_reads_no_source_map_that_the_app_names(studio, tmp_path):
    (path := tmp_path / "host.map").write_text(
        '{"version": 3, "sources": ["app:/of-the-host"], "mappings": "AAAA"}'
    )
    code = f"alert(1)\n//# sourceMappingURL={path.as_uri()}".encode()
    app = app_with() | {"src/main.tsx": code} | function("hook", code.decode())
    built = await studio.bundler.build(app, production=True)
    [table] = [content for name, content in built.resources.items() if name.startswith("lines:")]
    assert table.startswith(b'[["src/main.tsx"]')
    assert b"of-the-host" not in base64.b64decode(built.functions["hook"].code.split(b",")[-1])
