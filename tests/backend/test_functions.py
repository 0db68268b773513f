"""Functions in real Deno, behind the gate: their shapes, their reach and their limits."""

import asyncio
import json
import re
from hashlib import md5

import httpx
import pytest

from slopweb.backend import limits
from slopweb.store.apps.files import blob_hash
from tests.support.backends import NOTES, App, function, serving, until
from tests.support.site import site

LOVABLES = """
import "jsr:@supabase/functions-js/edge-runtime.d.ts";
import { serve } from "https://deno.land/std@0.168.0/http/server.ts";
import { createClient } from "https://esm.sh/@supabase/supabase-js@2.120.1?target=deno";
import { cors } from "../_shared/cors.ts";
import { shout } from "words";

serve(async (req: Request) => {
  const caller = createClient(Deno.env.get("SUPABASE_URL")!, Deno.env.get("SUPABASE_ANON_KEY")!, {
    global: { headers: { Authorization: req.headers.get("Authorization")! } },
  });
  const { data: { user } } = await caller.auth.getUser();
  const key = Deno.env.get("SUPABASE_SERVICE_ROLE_KEY")!;
  const admin = createClient(Deno.env.get("SUPABASE_URL")!, key);
  const { body } = await req.json();
  await admin.from("notes").insert({ body: shout(body), user_id: user!.id });
  const { data } = await admin.auth.admin.listUsers();
  return Response.json({ email: user!.email, users: data.users.length }, { headers: cors });
});
"""
WEBHOOK = """
import { createHash } from "node:crypto";
export default {
  fetch: async (req) => Response.json([
    createHash("md5").update(new Uint8Array(await req.arrayBuffer())).digest("hex"),
    new URL(req.url).pathname, req.headers.get("cookie"),
  ]),
};
"""
STREAM = """
if (req.method === "GET") return globalThis.release(), new Response();
const bytes = (text) => new TextEncoder().encode(text);
return new Response(new ReadableStream({ start(stream) {
  stream.enqueue(bytes("First"));
  globalThis.release = () => (stream.enqueue(bytes("Second")), stream.close());
} }));
"""
RUNS = """
const run = new (async () => {}).constructor("env", await req.text());
return Response.json(await run(env).catch((error) => `${error.name}: ${error.message}`) ?? null);
"""
FILES = {
    **function("lovable", LOVABLES),
    "supabase/functions/lovable/deno.json": b'{"imports": {"words": "../_shared/words.ts"}}',
    "supabase/functions/_shared/cors.ts": b'export const cors = { "X-Shared": "Yes" };',
    "supabase/functions/_shared/words.ts": b"export const shout = (s: string) => s.toUpperCase();",
    **function("webhook", WEBHOOK),
    "supabase/config.toml": b"[functions.webhook]\nverify_jwt = false",
    **serving("stream", STREAM),
    **serving("run", RUNS),
    **serving("throws", 'console.log("Before", { a: 1 });\nthrow new Error("Broken");'),
    **function("silent", "export {};"),
}


@pytest.fixture(scope="module")
async def it(studio, port):
    app = await App(studio, port).create(NOTES, files=FILES)
    await app.publish()
    return app


async def run(app, code, side="published"):
    return (await app.invoke("run", side, content=code)).json()


@pytest.mark.parametrize("side", ["preview", "published"])
async def test_a_function_in_lovables_shape_knows_its_caller_and_writes_as_the_service(it, side):
    account = {"email": "ann@example.com", "password": "a good password"}
    token = (await it.request("/auth/v1/signup", "POST", side, json=account)).json()["access_token"]
    as_ann = {"authorization": f"Bearer {token}"}
    reply = await it.invoke("lovable", side, headers=as_ann, json={"body": "Hi"})
    assert reply.json() == {"email": "ann@example.com", "users": 1}, await it.logged(side)
    assert await it.bodies(side) == ["HI"]
    forged = {"authorization": f"Bearer {token[:-4]}AAAA"}
    assert (await it.invoke("lovable", side, headers=forged)).status_code == 401


async def test_only_a_webhook_needs_no_key_and_it_gets_the_raw_body(it):
    stranger = {"apikey": "", "cookie": "a=b"}
    assert (await it.invoke("run", "published", headers=stranger)).status_code == 401
    assert (await it.invoke("absent", "published")).status_code == 404
    reply = await it.invoke("webhook/paid", "published", headers=stranger, content=b"\xff{ }\r\n")
    assert reply.json() == [md5(b"\xff{ }\r\n").hexdigest(), "/webhook/paid", None]


async def test_a_stream_arrives_as_it_is_written(it):
    host = (await it.origin("published")).removeprefix("http://")
    headers = {"host": host, "apikey": (await it.keys("published")).publishable}
    url = f"http://127.0.0.1:{it.port}/functions/v1/stream"
    client = httpx.AsyncClient(headers=headers, trust_env=False, timeout=60)
    async with client, client.stream("POST", url) as reply:
        chunks = reply.aiter_text()
        assert await anext(chunks) == "First"
        await client.get(url)
        assert [chunk async for chunk in chunks] == ["Second"]


async def test_an_error_is_in_the_log_with_its_line_and_not_in_the_reply(it):
    assert "Broken" not in (await it.invoke("throws")).text
    assert (await it.invoke("silent")).status_code == 500
    printed, thrown, unserved, _exited = (await it.logged())[-4:]
    assert printed == "Before { a: 1 }"
    assert thrown == "Error: Broken\n    at supabase/functions/throws/index.ts:4:7"
    assert "never calls Deno.serve" in unserved


@pytest.mark.parametrize(
    "code",
    [
        "return Deno.readTextFileSync(FILE)",
        "return (await import('file://' + FILE, { with: { type: 'json' } })).default",
        "return process.getBuiltinModule('fs').readFileSync(FILE, 'utf8')",
        "return (await fetch('file://' + FILE)).text()",
        "Deno.writeTextFileSync(FILE, '')",
        "return new Deno.Command('cat', { args: [FILE] }).outputSync()",
        "return Deno.listen({ port: 0, hostname: '127.0.0.1' })",
        "localStorage.setItem('a', 'b')",
        "await caches.open('a')",
    ],
)
async def test_a_function_reaches_nothing_of_the_host(it, tmp_path, code):
    (file := tmp_path / "own.json").write_text('"On the host"')
    said = await run(it, code.replace("FILE", json.dumps(str(file))))
    assert said.startswith(("NotCapable", "TypeError", "NotADirectory", "Error: Failed to create"))
    assert file.read_text() == '"On the host"'


async def test_its_variables_are_its_own(it, app):
    await (await app.create(NOTES, files=serving("run", RUNS))).publish()
    await app.studio.app_settings.set_secret(app.account_id, app.id, "OTHERS", "another app's")
    ours = await run(it, "return { ...process.env }")
    assert "SUPABASE_URL" in ours
    assert not [name for name in ours if name.startswith(("SLOPWEB", "PATH", "OTHERS"))]
    assert not set(ours.values()) & {(await app.keys("published")).secret, (await it.keys()).secret}
    assert await run(app, "return [env.OTHERS, process.env.OTHERS]") == ["another app's"] * 2


async def test_fetch_and_sockets_keep_the_rule_for_outgoing_connections(it, allowed_site):
    echo = f"(await fetch('{allowed_site.url}', {{ method: 'POST', body: 'Sent' }})).text()"
    assert await run(it, f"return {echo}") == "Sent"
    with site() as private:
        for url in (private.url, f"{allowed_site.url}/?to={private.url}"):
            assert "is a private address" in await run(it, f"await fetch('{url}')")
        place = f"{{ hostname: '127.0.0.1', port: {private.server_port} }}"
        assert (await run(it, f"await Deno.connect({place})")).startswith("NotCapable")
    assert private.seen == []


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while (true);", "without a pause"),
        ("const all = []; while (true) all.push(Buffer.alloc(1e7, 1)), await 0", "memory|alloc"),
        ("Deno.exit(1)", "It exited"),
        (
            "Deno.stdout.writeSync(Buffer.from('Not a message')); await new Promise(() => {})",
            "stdout",
        ),
    ],
)
async def test_one_that_spins_or_crashes_harms_no_other_and_its_next_call_works(
    it, monkeypatch, code, cause
):
    monkeypatch.setattr(limits, "SPIN_SECONDS", 0.5 if "pause" in cause else 5)
    harmful = asyncio.create_task(it.invoke("run", "published", content=code))
    assert (await it.invoke("webhook", "published")).status_code == 200
    assert re.search(cause, (await harmful).text)
    monkeypatch.undo()
    assert await run(it, "return 1") == 1


async def test_time_size_and_calls_at_once_are_limited(it, monkeypatch):
    assert await run(it, "return 1") == 1
    monkeypatch.setattr(limits, "CALLS", 2)
    monkeypatch.setattr(limits, "CALL_SECONDS", 2)
    never = "await new Promise(() => {})"
    replies = await asyncio.gather(*(it.invoke("run", "published", content=never) for _ in "abc"))
    assert sorted(reply.status_code for reply in replies) == [429, 504, 504]
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 100)
    assert (await it.invoke("run", "published", content=" " * 101)).status_code == 413


async def test_idle_functions_exit(it, monkeypatch):
    async def is_gone():
        return "function" not in it.studio.supervisor.states()

    assert await run(it, "return 1") == 1
    assert not await is_gone()
    monkeypatch.setattr(limits, "IDLE_SECONDS", 0)
    await until(is_gone)


async def test_a_site_keeps_its_functions_until_it_is_updated_and_never_serves_them(app, studio):
    await (await app.create(NOTES, files=serving("f", "return Response.json('Old')"))).publish()
    [(path, source)] = serving("f", "return Response.json('New')").items()
    base = blob_hash((await app.files())[path])
    await studio.editor.save_file(app.account_id, app.id, path, source.decode(), base)

    async def says(side, word):
        return (await app.invoke("f", side)).json() == word

    await until(lambda: says("preview", "New"))
    assert await says("published", "Old")
    await app.publish()
    await until(lambda: says("published", "New"))
    for place in (f"/{path}", "/function:f:guarded"):
        assert "Deno" not in (await app.request(place, side="published")).text
