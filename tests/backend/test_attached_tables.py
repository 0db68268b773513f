"""Loading an attached table into an app's backend."""

import pytest

from slopweb.agent.journal import Journal
from slopweb.errors import SlopwebError
from slopweb.supabase_layout import migrations_in
from tests.support.attachments import COLUMNS, STATEMENT, attach
from tests.support.provider import call, say

pytestmark = pytest.mark.usefixtures("readers_in_process")

TABLES = """
create table private (id serial primary key, day date, payee text, amount numeric);
create table shown (like private including all);
create table small (like private including all, check (amount < 1000));
alter table private enable row level security;
alter table small enable row level security;
alter table shown enable row level security;
create policy users_read on shown for select to authenticated using (true);
"""
TOTALS = "select count(*)::int, sum(amount)::text, min(day)::text from {}"
OF_THE_FILE = [["3", "1846.35", "2026-01-03"]]


def load(table, **options):
    return call(
        "use_attachment", name="statement.csv", table=table, **{"columns": COLUMNS} | options
    )


async def loading(app, provider, *calls):
    provider.reply(*calls)
    provider.reply(say("Done."))
    turn = await app.send(uploads=[await attach(app.studio, content=STATEMENT)])
    return turn, [part for part in turn.parts if part.type == "tool"]


async def totals(app, table, side="preview"):
    return [list(map(str, row)) for row in await app.sql(TOTALS.format(table), side)]


async def test_private_rows_go_only_where_nobody_else_can_read_them(app, provider):
    await app.create(TABLES)
    files = await app.files()
    calls = (load("shown"), load("small"), load("private", columns=None), load("private"))
    _, (shown, small, unnamed, private) = await loading(app, provider, *calls)

    assert "Signed-in users can read rows that are not their own" in shown.result
    assert "Nothing was imported. Line 4" in small.result
    assert "private has no column 'Datum'" in unnamed.result
    assert "Only the preview has them" in private.result
    assert await totals(app, "private") == OF_THE_FILE
    assert await app.sql("select from shown union all select from small") == []
    assert await app.files() == files
    snapshots = await app.studio.backends.snapshots.of((await app.data()).database)
    assert [one.reason for one in snapshots] == ["Before “Build it”"]


async def test_public_rows_become_a_migration_and_reach_the_published_app(app, provider):
    await app.create(TABLES)
    turn, _ = await loading(app, provider, load("shown", public=True), load("shown", public=True))
    assert "data from Statement.csv" in turn.cautions[0]
    assert len(migrations_in(await app.files())) == 2
    await app.publish()
    assert await totals(app, "shown") == OF_THE_FILE
    assert await totals(app, "shown", "published") == OF_THE_FILE


async def test_rows_are_not_loaded_again_when_the_turn_broke_before_their_result(
    app, provider, monkeypatch
):
    record = Journal.record

    async def break_once(journal, *events, **fields):
        if any(event.kind == "tool_finished" for event in events):
            monkeypatch.setattr(Journal, "record", record)
            raise SlopwebError("The store is away.")
        await record(journal, *events, **fields)

    await app.create(TABLES)
    monkeypatch.setattr(Journal, "record", break_once)
    failed, _ = await loading(app, provider, load("private"))
    turn = await app.retry(failed)
    assert "outcome is unknown" in next(part.result for part in turn.parts if part.type == "tool")
    assert await totals(app, "private") == OF_THE_FILE
