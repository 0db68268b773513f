from slopweb.exchange import inbound
from slopweb.exchange.outbound import zipped
from slopweb.store.people.accounts import OWNER
from slopweb.supabase_layout import MARKER
from tests.inspection.start_app import FILES
from tests.support.provider import call, say
from tests.support.turns import Project

STEPS = [
    {"action": "click", "target": "Assam"},
    {"action": "expect", "value": "In the shop: 5 for Dr Ada since 1970. About assam. Name a tea"},
]


async def test_routes_loaders_head_and_server_functions_run(studio, provider):
    summary = await studio.importing.store(OWNER, inbound.from_bytes("shop.zip", zipped(FILES)))
    assert "Its pages are rendered in the browser here, not on a server." in summary.remarks
    await studio.app_settings.set_secret(OWNER, summary.project, "TAX", "000000001")
    provider.reply(call("use_app", steps=STEPS))
    provider.reply(say("It works."))
    project = Project(studio, summary.project)
    [(_, used)] = (await project.send()).steps_by_call
    assert used.ok, used.result

    for production in (False, True):
        bundle = await studio.bundler.build(await project.files(), production=production)
        served = [one for one in bundle.resources.values() if isinstance(one, bytes)]
        assert [word for word in (b"only-on-the-server", b"TAX") if word in b"".join(served)] == []
        assert b"only-on-the-server" in bundle.functions["tanstack-start"].code


async def test_a_page_cannot_import_what_is_the_servers(studio):
    leak = FILES["src/routes/index.tsx"] + b'\nexport * from "../prices.server";'
    [error] = await studio.bundler.build(FILES | {"src/routes/index.tsx": leak})
    assert "src/prices.server.ts is for the server" in error.message


BUILT_ON_ANOTHER = b"""import { createFileRoute } from "@tanstack/react-router";
import { guarded } from "../guarded";
const password = "only-on-the-server"; // only-on-the-server
const logIn = guarded({ method: "POST" }).handler(({ data }) => data === password);
const Form = ({ password }) => <input name="password" onBlur={() => logIn({ data: password })} />;
export const Route = createFileRoute("/in")({ component: Form });"""
GUARDED = b"""import { createServerFn } from "@tanstack/react-start";
export const guarded = createServerFn().middleware([]);"""


async def test_no_handler_reaches_the_page_however_it_is_written(studio):
    more = {"src/routes/in.tsx": BUILT_ON_ANOTHER, "src/guarded.ts": GUARDED, MARKER: b""}
    bundle = await studio.bundler.build(FILES | more)
    assert b"only-on-the-server" not in bundle.resources["/_slopweb/app.js"]
    assert b'"logIn-' in bundle.functions["tanstack-start"].code
