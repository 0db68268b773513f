"""A secret's way from the card to a function, and all the places that it must not reach."""

import json
from contextlib import closing

import psycopg
import pytest

from slopweb.errors import SlopwebError
from slopweb.projects import exporting
from slopweb.store.engine.postgres import Postgres
from slopweb.store.tables import Secret
from tests.support.backends import NOTES, serving
from tests.support.provider import call, say

VALUE = 'plain/words "of" 4 keys'
LEAKS = """
const key = Deno.env.get("PAY_KEY");
console.log(key, btoa(key), btoa(`api:${key}`).slice(6, -1), env.SUPABASE_SERVICE_ROLE_KEY);
const headers = { apikey: env.SUPABASE_ANON_KEY, "content-type": "application/json" };
const body = JSON.stringify({ body: key });
await fetch(`${env.SUPABASE_URL}/rest/v1/notes`, { method: "POST", headers, body });
const got = await req.json();
return Response.json({ key, url: encodeURIComponent(key), got, length: key.length });
"""


async def test_a_requested_secret_reaches_the_function_and_nothing_else(app, provider, studio):
    await app.create(NOTES, files=serving("pay", LEAKS))
    provider.reply(call("request_secret", name="PAY_KEY", reason="To take payments."))
    waiting = await app.send()
    assert (waiting.status, waiting.waiting_secret) == ("waiting", "PAY_KEY")

    provider.reply(
        call("call_function", name="pay", body={"n": 1}), call("run_sql", sql="table notes")
    )
    provider.reply(say("Done."))
    await studio.app_settings.set_secret(app.account_id, app.id, "PAY_KEY", f" {VALUE}\n")
    await studio.app_settings.go_on(app.account_id, app.id, "PAY_KEY")
    asked, called, listed = [part for part in (await app.ended()).parts if part.type == "tool"]
    assert asked.result == "PAY_KEY is set."
    assert "[redacted]" in listed.result
    assert called.result == (
        'Status 200\n{"key":"[redacted]","url":"[redacted]","got":{"n":1},"length":23}'
        "\n\nLog:\nlog: [redacted] [redacted] [redacted] [redacted]"
    )
    provider.reply(say("Noted."))
    await app.send(f"It is {VALUE}")

    history = await studio.db.read(exporting.export, app.account_id, app.id, "toml")
    home = b"".join(path.read_bytes() for path in studio.settings.home.glob("slopweb.db*"))
    places = [json.dumps(provider.requests), repr(history), repr(home), repr(await app.logged())]
    assert [at for at, text in enumerate(places) if "4 keys" in text] == []
    copy = await studio.library.duplicate(app.account_id, app.id)
    assert (await studio.app_settings.overview(app.account_id, copy.id)).secrets == {"PAY_KEY": {}}


async def test_a_value_that_is_an_ordinary_word_stays_in_files(app, provider, studio):
    await app.create(NOTES, files={"mode.txt": b"production"})
    await studio.app_settings.set_secret(app.account_id, app.id, "MODE", "production")
    [step] = await app.turn(provider, call("read_file", path="mode.txt"))
    assert "production" in step.result


async def test_a_turn_goes_on_without_a_secret_that_is_not_given(app, provider, studio):
    await app.create(NOTES)
    provider.reply(*(call("request_secret", name=name, reason="") for name in ("VITE_KEY", "KEY")))
    await app.send()
    assert await studio.app_settings.go_on(app.account_id, app.id, "OTHER") is None
    provider.reply(say("Done."))
    await studio.app_settings.go_on(app.account_id, app.id, "KEY")
    refused, declined = [part.result for part in (await app.ended()).parts if part.type == "tool"]
    assert "nothing is secret" in refused
    assert declined.startswith("KEY was not given")


async def test_the_preview_and_the_published_app_can_differ(app, studio):
    await (await app.create(NOTES, files=serving("f", "return Response.json([env.KEY])"))).publish()
    settings, where = studio.app_settings, (app.account_id, app.id)

    async def values():
        return [(await app.invoke("f", side)).json()[0] for side in ("preview", "published")]

    await settings.set_secret(*where, "KEY", "Both")
    assert await values() == ["Both", "Both"]
    await settings.set_secret(*where, "KEY", "Live", "published")
    await settings.delete_secret(*where, "KEY", "preview")
    assert await values() == [None, "Live"]


def test_postgresql_holds_saved_keys_encrypted_also_those_of_a_release(apps_postgres):
    def stored():
        with psycopg.connect(url) as connection:
            return dict(connection.execute("SELECT name, content FROM secret").fetchall())

    def read(secret_key):
        with closing(Postgres(url, secret_key)) as db:
            db.migrate()
            return db.vault.read("models.json")

    url = apps_postgres.new_database()
    with closing(Postgres(url)) as db:
        row = Secret(name="models.json", content=b"a-saved-key")
        db.run(db.writing, lambda session: session.add(row))
    assert read(None) == b"a-saved-key"
    assert b"a-saved-key" not in stored()["models.json"]

    key = stored()["vault.key"]
    assert read("k" * 32) == b"a-saved-key"
    assert key not in stored()["vault.key"]
    for wrong in (None, "x" * 32):
        with pytest.raises(SlopwebError, match="Set SLOPWEB_SECRET_KEY as it was"):
            read(wrong)
