import re

import httpx
import pytest

from slopweb.errors import SlopwebError
from slopweb.store.apps import sites
from slopweb.store.people.accounts import OWNER
from slopweb.web.gate import Gate
from slopweb.web.sign_in import SignIn
from tests.support.provider import call, say, write_app

ICON = 'import { Check } from "lucide-react"; export default () => <Check />; // A remark'


@pytest.fixture
def build(project, provider):
    async def build(*calls):
        provider.reply(*calls)
        provider.reply(say("Done."))
        await project.send()
        return (await project.versions())[0].number

    return build


@pytest.fixture
def visit(studio, project):
    gate = Gate(None, studio, SignIn(studio.db))

    async def visit(path="/", method="GET", **headers):
        label = (await studio.publishing.of(OWNER, project.id)).site.label
        async with httpx.AsyncClient(transport=httpx.ASGITransport(gate)) as client:
            url = f"http://{label}.slopweb.localhost{path}"
            return await client.request(method, url, headers=headers)

    return visit


async def script(visit):
    return await visit(re.search(r'src="([^"]+\.js)"', (await visit()).text)[1])


async def test_a_published_app_is_small_cached_and_has_nothing_of_the_editor(
    studio, project, build, visit
):
    number = await build(call("write_file", path="src/App.tsx", content=ICON))
    await studio.publishing.publish(OWNER, project.id, number)
    page, code = await visit(), await script(visit)
    assert not re.search("slopweb|sourceMappingURL|A remark|App.tsx", page.text + code.text)
    assert "Minified React error" in code.text
    assert "alarm-clock" not in code.text
    assert code.headers["content-encoding"] == "gzip"
    assert code.num_bytes_downloaded < len(code.content) / 2 < 200_000
    assert "immutable" in code.headers["cache-control"]
    assert page.headers["cache-control"] == "no-cache"
    assert (await visit(**{"if-none-match": page.headers["etag"]})).status_code == 304
    assert "content-encoding" not in (await visit(**{"accept-encoding": "gzip;q=0"})).headers

    assert (await visit("/orders/12")).text == page.text
    assert (await visit("/favicon.svg")).headers["content-type"] == "image/svg+xml"
    for path in ("/src/App.tsx", "/package.json", "/_slopweb/bridge.js", "/_assets/gone.js"):
        assert (await visit(path)).status_code == 404
    assert (await visit(method="POST")).status_code == 405


async def test_it_stays_as_it_is_until_updated_rolled_back_or_unpublished(
    studio, project, build, visit
):
    publish = studio.publishing.publish
    first = await build(write_app("First cut"))
    await publish(OWNER, project.id, first)
    before = await script(visit)
    second = await build(write_app("Second cut"))
    assert (await script(visit)).text == before.text
    await publish(OWNER, project.id, second)
    assert "Second cut" in (await script(visit)).text

    await studio.bundler.close()
    await publish(OWNER, project.id, first)
    assert (await script(visit)).text == before.text
    await studio.publishing.unpublish(OWNER, project.id)
    assert (await visit()).status_code == 404
    await publish(OWNER, project.id, second)
    assert (await visit()).url.host == before.url.host
    assert await studio.library.delete(OWNER, project.id) is True
    assert await studio.db.read(sites.served_at, before.url.host.partition(".")[0]) is None


@pytest.mark.parametrize(
    "code",
    ["export default () => <h1>", 'import { useNothing } from "react"; export default useNothing'],
)
async def test_a_broken_build_is_refused_and_the_site_stays_up(studio, project, build, visit, code):
    good = await build(write_app("Good"))
    await studio.publishing.publish(OWNER, project.id, good)
    broken = await build(call("write_file", path="src/App.tsx", content=code))
    with pytest.raises(SlopwebError, match=r"does not build.*src/App.tsx:1"):
        await studio.publishing.publish(OWNER, project.id, broken)
    assert "Good" in (await script(visit)).text
