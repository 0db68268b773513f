"""An app's Supabase backend moves in, or stays where it is."""

import json

import pytest

from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.moving import schema
from slopweb.store.people.access import NotAllowedError
from slopweb.store.people.accounts import OWNER
from slopweb.supabase_layout import FUNCTIONS, MIGRATIONS, TYPES
from slopweb.web.credentials import Credential
from tests.exchange.samples import zipped
from tests.moving.samples import HOST, encoded, key, kitchen, types
from tests.support.backends import App, ask
from tests.support.commands import command
from tests.support.server import environment

HISTORY = {
    "notes": """create extension if not exists pg_graphql with schema graphql;
        create extension if not exists pg_cron;
        create table notes (id serial primary key, body text); -- A comment.
        alter table notes owner to postgres; insert into notes (body) values ('Seed');
        revoke all on notes from anon, "postgres"; grant all on notes to supabase_admin;
        create index concurrently on notes (body);""",
    "notes_again": "create table notes (id int); insert into notes (body) values ('Seed');",
    "tags_attempt": "create table tags (id int, old int); create policy if not exists p on tags;",
    "tags": """create table tags (id int primary key, note int references notes, gone int);
        insert into tags values (1, 99);""",
    "never_ran": "create table drafts (id int); alter table ghost add column a int;",
    "too_early": "alter table shelves add column width int;",
    "shelves": "create table shelves (id int); alter table tags drop column gone;",
    "profiles": """create policy own on profiles using (auth.uid() = id);
        create trigger stamp before update on profiles
          for each row execute function update_updated_at_column();""",
    "age": "alter table profiles add column age smallint default 18;",
}
DESCRIBED = {
    "notes": ["id?: number", "body?: string | null", "pinned?: boolean"],
    "tags": ["id: number", "note?: number | null", "gone?: number | null"],
    "profiles": ["age?: number | null", "id: string", "updated_at?: string"],
    "orders": [
        "id?: number",
        "buyer: string",
        "items: Json",
        "labels?: string[] | null",
        'state?: Database["public"]["Enums"]["state"]',
        "buyer -> profiles",
    ],
}


@pytest.fixture(scope="module")
async def replayed(studio):
    files = {
        f"{MIGRATIONS}2025010{n}_{name}.sql": HISTORY[name] for n, name in enumerate(HISTORY, 1)
    }
    source = encoded(files | {TYPES: types(DESCRIBED, 'state:\n| "new"\n| "paid"')})
    changes = await schema.rebuild(source, studio.backends.databases)
    return source, changes, await App(studio).create(files=changes.applied_to(source))


async def test_migrations_that_repeat_or_failed_are_skipped_with_the_reason(replayed):
    assert replayed[1].skipped == [
        "the migration 20250102_notes_again.sql. It repeats what earlier ones did. "
        'Line 1: relation "notes" already exists.',
        "the migration 20250103_tags_attempt.sql. It fails, and a later one does it again. "
        'Line 1: syntax error at or near "not".',
        'the migration 20250105_never_ran.sql. It fails. Line 1: relation "ghost" does not exist.',
        'a statement of 20250101_notes.sql. Line 1: extension "pg_graphql" is not available.',
        'a statement of 20250104_tags.sql. Line 2: insert or update on table "tags" violates '
        'foreign key constraint "tags_note_fkey".',
    ]


async def test_no_migration_is_lost(replayed):
    source, changes, _ = replayed
    assert set(source.values()) <= set(changes.applied_to(source).values())


async def test_the_kept_migrations_and_types_make_the_schema(replayed):
    columns = """select table_name, string_agg(column_name || ' ' || udt_name, ', '
        order by ordinal_position) from information_schema.columns
        where table_schema = 'public' group by 1"""
    assert dict(await replayed[2].sql(columns)) == {
        "notes": "id int4, body text, pinned bool",
        "tags": "id int4, note int4",
        "shelves": "id int4, width int4",
        "profiles": "id uuid, updated_at timestamptz, age int2",
        "orders": "id int8, buyer uuid, items jsonb, labels _text, state state",
    }


async def test_rows_are_seeded_once_and_a_revoke_beside_supabases_role_holds(replayed):
    facts = "select count(*), has_table_privilege('anon', 'notes', 'select') from notes"
    assert await replayed[2].sql(facts) == [["1", "f"]]


async def test_tables_from_types_are_protected_and_related_and_that_is_said(replayed):
    _, changes, app = replayed
    made = {
        one.name: one for one in (await (await app.data()).overview()).tables if one.is_protected
    }
    assert (list(made), made["orders"].references[0].table) == (["orders", "profiles"], "profiles")
    assert "row-level security on: orders, profiles." in " ".join(changes.remarks)
    assert "No policy is known for orders," in " ".join(changes.remarks)


async def imported(studio, port, files):
    summary = await studio.importing.store(OWNER, inbound.from_bytes("app.zip", zipped(files)))
    return summary, App(studio, port, summary.project)


async def script(app, reader=None):
    return (await ask(app.port, await app.origin(reader=reader), "/_slopweb/app.js")).text


async def guest_of(app):
    token = await app.studio.sharing.create_link(OWNER, app.id, includes_chat=False)
    return await app.studio.db.read(Credential.of_link(token).holder)


async def test_a_kept_backend_is_withheld_from_every_preview_until_an_editor_connects(studio, port):
    summary, app = await imported(studio, port, kitchen())
    guest = await guest_of(app)
    assert f"its live Supabase project, {HOST}" in summary.remarks[0]
    assert [HOST in await script(app, reader) for reader in (OWNER, guest)] == [False, False]
    page = await ask(port, await app.origin(reader=guest), "/")
    assert "Someone who can edit the project can connect it." in page.text
    assert app.id not in page.text

    await studio.moving_in.connect(OWNER, app.id)
    assert [HOST in await script(app, reader) for reader in (OWNER, guest)] == [True, True]
    assert "not connected" not in (await ask(port, await app.origin(), "/")).text


async def test_a_kept_app_moves_in_as_a_version_that_undo_takes_back(studio, port):
    _, app = await imported(studio, port, kitchen())
    before = await app.files()
    with pytest.raises(NotAllowedError):
        await studio.moving_in.move_in(await guest_of(app), app.id)

    await studio.moving_in.move_in(OWNER, app.id)
    assert HOST not in await script(app)
    assert (await app.request("/rest/v1/recipes?select=name")).json() == [{"name": "Soda bread"}]
    with pytest.raises(SlopwebError, match="no Supabase backend elsewhere"):
        await studio.moving_in.move_in(OWNER, app.id)

    await app.undo()
    assert await app.files() == before


async def test_a_function_runs_here_and_one_that_cannot_be_built_is_turned_off(studio, port):
    sources = {
        f"{FUNCTIONS}menu/index.ts": f"""import "https://deno.land/x/xhr@0.1.0/mod.ts";
            import {{ serve }} from "https://deno.land/std@0.168.0/http/server.ts";
            const headers = {{ apikey: "{key()}", "x-till": Deno.env.get("TILL") ?? "" }};
            serve(() => fetch("https://{HOST}/rest/v1/recipes?select=name", {{ headers }}));""",
        f"{FUNCTIONS}invite/index.ts": 'import "https://deno.land/x/smtp/mod.ts";',
    }
    parsed = inbound.from_bytes("app.zip", zipped(kitchen(**sources)))
    summary = await studio.importing.store(OWNER, parsed, moves_in=True)
    assert summary.skipped[-1].startswith("the function invite, which is turned off")
    assert "Its functions need these secrets, which you set in Data: TILL." in summary.remarks
    app = App(studio, port, summary.project)
    bearer = {"authorization": f"Bearer {(await app.keys()).publishable}"}
    reply = await app.request("/functions/v1/menu", "POST", headers=bearer)
    assert reply.json() == [{"name": "Soda bread"}]


def test_the_command_moves_an_app_in_and_then_its_dump(tmp_path, apps_url):
    env = environment(tmp_path / "home") | {"SLOPWEB_APPS_DATABASE_URL": apps_url}
    (tmp_path / "app.zip").write_bytes(zipped(kitchen()))
    done = command("import", tmp_path / "app.zip", "--backend", "here", "--json", env=env)
    document = json.loads(done.stdout)
    assert "It repeats 20250101120000" in document["summary"]["skipped"][0]
    assert "live Supabase project" not in done.stderr

    (tmp_path / "data.sql").write_text("INSERT INTO recipes (id, name) VALUES (7, 'Stew');")
    done = command("data", "import", document["project"], tmp_path / "data.sql", env=env)
    assert done.stdout == "recipes: 1 row\nThey replace 1 row, which a snapshot keeps.\n"
