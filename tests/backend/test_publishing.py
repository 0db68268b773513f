"""The published app's own database, which only goes forward."""

import pytest

from slopweb.errors import SlopwebError
from slopweb.projects.publishing import FailedCheckError
from slopweb.supabase_layout import PLACEHOLDER, migrations_in
from slopweb.web.credentials import Credential
from tests.support.backends import NOTES

ENTRY = b'import { supabase } from "@/integrations/supabase/client"; console.log(supabase);'


async def add_note(app, body, **options):
    return await app.request("/rest/v1/notes", "POST", json={"body": body}, **options)


async def live(app):
    return (await app.studio.publishing.of(app.account_id, app.id)).site.live


async def test_preview_and_published_data_are_apart_each_with_its_own_key(app):
    await app.create(NOTES, files={"src/main.tsx": ENTRY})
    await add_note(app, "Tried")
    await app.publish()
    await add_note(app, "Real", side="published")
    assert (await app.bodies(), await app.bodies("published")) == (["Tried"], ["Real"])

    page = (await app.request("/", side="published", headers={"accept": "text/html"})).text
    path = page.partition('type="module" src="')[2].partition('"')[0]
    script = (await app.request(path, side="published")).text
    keys, preview_key = await app.keys("published"), (await app.keys()).publishable
    assert await app.origin("published") in script
    assert keys.publishable in script
    assert [one for one in (PLACEHOLDER, keys.secret, preview_key) if one in script] == []
    wrong_key = await add_note(app, "No", side="published", headers={"apikey": preview_key})
    assert wrong_key.status_code == 401


async def test_a_migration_that_fails_on_the_published_rows_leaves_the_site_as_it_was(app):
    await app.create(NOTES)
    await app.publish()
    for _ in range(2):
        await add_note(app, "Twice", side="published")
    await app.add_migration("alter table notes add done boolean")
    await app.add_migration("alter table notes add unique (body)")
    with pytest.raises(SlopwebError, match=r"(?s)site is as it was.*Key \(body\)=\(Twice\)"):
        await app.publish(anyway=True)
    assert await live(app) == 0
    assert len((await app.sql("select * from notes", "published"))[0]) == 3

    await app.sql("delete from notes where id = 2", "published")
    await app.publish()
    assert await app.sql("select body, done from notes", "published") == [["Twice", None]]
    assert [one.reason for one in await (await app.data("published")).snapshots()] == [
        "Before version 2"
    ]


async def test_a_published_migration_outlives_undo_and_a_rollback_leaves_the_data(app, studio):
    await app.create(NOTES)
    await app.publish()
    await app.add_migration("alter table notes add done boolean")
    await app.publish()
    await add_note(app, "Real", side="published")
    await app.undo(asks=True)
    assert len(migrations_in(await app.files())) == 2
    await studio.publishing.publish(app.account_id, app.id, 0)
    assert await live(app) == 0
    assert await app.sql("select body, done from notes", "published") == [["Real", None]]


async def test_open_data_stops_publishing_until_the_owner_says_that_it_is_meant(app):
    await app.create(NOTES, "create table wall (body text)")
    with pytest.raises(FailedCheckError, match="leaves data open") as refusal:
        await app.publish()
    assert [one.name for one in refusal.value.openings] == ["wall"]
    await app.publish(anyway=True)
    await app.add_migration("create view every_note as select * from notes")
    with pytest.raises(FailedCheckError) as refusal:
        await app.publish()
    assert [one.name for one in refusal.value.openings] == ["every_note"]


async def test_a_saved_url_does_not_hand_one_readers_preview_to_another(app, studio):
    await app.create(NOTES)
    token = await studio.sharing.create_link(app.account_id, app.id)
    guests = await app.origin(reader=await studio.db.read(Credential.of_link(token).holder))
    await add_note(app, f"{await app.origin()}/storage/v1/object/public/a/b.png")
    [note] = (await app.request("/rest/v1/notes", origin=guests)).json()
    assert note["body"] == f"{guests}/storage/v1/object/public/a/b.png"

    stored = "http://preview.invalid"
    for bait in (f"https://a.test/?{stored}/", f'https://a.test/?"{stored}/', f"{stored}.a.test"):
        await add_note(app, bait, origin=guests)
    seen = (await app.request("/rest/v1/notes?id=gt.1")).text
    assert await app.origin() not in seen


async def test_a_migration_that_has_been_undone_is_not_published(app, studio):
    await app.create(NOTES)
    await app.add_migration("alter table notes add done boolean")
    await app.undo()
    with pytest.raises(SlopwebError, match="has been undone"):
        await studio.publishing.publish(app.account_id, app.id, 1)
    assert await studio.backends.databases.listed(app.id) == []
