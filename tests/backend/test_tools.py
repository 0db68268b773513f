"""`add_migration` and `run_sql`, in turns."""

import json
import re

import pytest

from slopweb.agent.backend_files import GUIDE
from slopweb.backend import migrations
from slopweb.demo.scripted import BOOKING
from slopweb.errors import SlopwebError
from slopweb.supabase_layout import CLIENT, MARKER, TYPES, migrations_in
from tests.support.backends import NOTES, migration
from tests.support.provider import call, say

ADD_ONE = call("run_sql", sql="insert into notes (body) values ('One')")


async def test_the_first_migration_turns_the_backend_on_and_brings_the_guide_once(app, provider):
    assert (await app.turn(provider, migration(NOTES)))[0].ok
    await app.turn(provider, migration("alter table notes add done boolean", "done"))

    files = await app.files()
    assert {CLIENT, MARKER} <= files.keys()
    assert [path[-9:] for path in migrations_in(files)] == ["notes.sql", "_done.sql"]
    assert b"@supabase/supabase-js" in files["package.json"]
    assert b"done: boolean | null;" in files[TYPES]
    guide = json.dumps(GUIDE[:60])[1:-1]
    assert [json.dumps(request).count(guide) for request in provider.requests] == [0, 1, 1, 1]
    assert (await app.request("/rest/v1/notes?select=done")).json() == []


async def test_the_demos_source_is_checked_against_the_files_that_it_really_gets(app, provider):
    def tokens(source):
        return re.sub(rb"[\s,;|]", b"", source)

    await app.turn(provider, migration(next(BOOKING.folder.glob("*.sql")).read_text()))
    for path in (CLIENT, TYPES):
        assert tokens((BOOKING.folder / path).read_bytes()) == tokens((await app.files())[path])


async def test_a_failed_migration_names_its_line_and_leaves_nothing(app, provider):
    await app.create(NOTES)
    before = await app.files()
    broken = "create table a (id int);\n\ncreate table b (\n  id intt\n);"
    [step] = await app.turn(provider, migration(broken))
    assert step.result.endswith('Line 4: type "intt" does not exist.\n  id intt')
    assert await app.files() == before
    assert await app.sql("select to_regclass('a')") == [[None]]


async def test_the_model_is_warned_of_an_open_table_and_a_view_round_a_policy(app, provider):
    await app.create(NOTES)
    sql = "create table open (id int); create view round as select * from notes"
    [step] = await app.turn(provider, migration(sql))
    assert "row-level security is off for open" in step.result
    assert "The table notes: Strangers can read and add rows." in step.result
    assert "the view round goes round the policies of notes" in step.result


async def test_a_crash_between_a_migrations_file_and_its_commit_applies_it_once(app, provider):
    await app.create(NOTES)
    await app.data()
    sql = "insert into notes (body) values ('Once');\n"
    await app.add_migration(sql, "seed")
    [step] = await app.turn(provider, migration(sql, "seed"))
    assert "was not run again" in step.result
    assert await app.bodies() == ["Once"]


async def test_an_applied_migration_is_not_edited_or_deleted_by_anyone(app, provider):
    await app.create(NOTES)
    await app.data()
    [path] = migrations_in(before := await app.files())
    steps = await app.turn(
        provider,
        call("edit_file", path=path, old_text="body text", new_text="words text"),
        call("delete_file", path=path),
        call("delete_file", path=MARKER),
        call("write_file", path="supabase/migrations/9_by_hand.sql", content="select 1"),
    )
    assert [step.ok for step in steps] == [False] * 4
    digest = migrations.digests({path: before[path]})[path]
    with pytest.raises(SlopwebError, match="has been applied"):
        await app.studio.editor.save_file(app.account_id, app.id, path, "select 1", digest)
    assert await app.files() == before


async def test_run_sql_changes_rows_after_one_snapshot_and_never_the_schema(app, provider):
    await app.create(NOTES)
    many = call("run_sql", sql="select n from generate_series(1, 60) n")
    schema = call("run_sql", sql="delete from notes; alter table notes add other int")
    again = call("run_sql", sql="insert into notes (body) values ('Two')")
    _, _, listed, refused = await app.turn(provider, ADD_ONE, again, many, schema)
    assert listed.result.endswith('["50"]\n[10 more rows are left out.]')
    assert "takes a migration" in refused.result
    assert await app.bodies() == ["One", "Two"]
    assert [one.reason for one in await (await app.data()).snapshots()] == ["Before “Build it”"]


WRITES = [
    "insert into notes (body) values ('One')",
    "set transaction read write; insert into notes (body) values ('One')",
    "commit; insert into notes (body) values ('One'); commit",
    "do $$ begin commit; insert into notes (body) values ('One'); commit; end $$",
]


async def test_plan_mode_only_reads(app, provider):
    await app.create(NOTES)
    writes = [call("run_sql", sql=sql) for sql in WRITES]
    provider.reply(*writes, call("run_sql", sql="select 7"), migration("select 1"))
    provider.reply(say("A plan."))
    steps = [part for part in (await app.send(mode="plan")).parts if part.type == "tool"]
    assert [step.ok for step in steps] == [*(False for _ in WRITES), True, False]
    assert await app.bodies() == []
