"""Backups, a team's servers and the command line, each with homes of their own."""

import json

import pytest

from slopweb.backend.server import UnavailableError
from tests.support.backends import NOTES, App, serving, using
from tests.support.commands import command
from tests.support.server import environment

ACCOUNT = {"email": "ann@example.com", "password": "a good password"}
MORE = """
create table days (day date check (day > now() - interval '1 second'), at timestamptz);
alter table days enable row level security;
insert into storage.buckets (id, name, public) values ('open', 'open', true);
create policy anyone on storage.objects using (true);
alter publication supabase_realtime add table notes;
create table revoked (secret text);
alter table revoked enable row level security;
revoke select on revoked from anon, authenticated;
create function fresh(at timestamptz) returns boolean language sql as 'select at = now()';
alter table days add check (fresh(at));
create function double(n int) returns int immutable language sql as 'select 2 * n';
create function quadruple(n int) returns int immutable language sql as 'select double(double(n))';
alter table days add n int default 1, add m int generated always as (quadruple(n)) stored;
insert into days (at) values (now());
"""


async def furnish(app):
    await (
        await app.create(NOTES, MORE, files=serving("f", "return new Response(env.KEY)"))
    ).publish()
    await app.studio.app_settings.set_secret(app.account_id, app.id, "KEY", "A secret")
    await app.sql("insert into notes (body) values ('Tried')")
    await app.request("/auth/v1/signup", "POST", "published", json=ACCOUNT)
    await app.request("/rest/v1/notes", "POST", "published", json={"body": "Real"})
    await app.request("/storage/v1/object/open/a.txt", "POST", "published", content=b"A file")
    return app.id


async def require_whole(app):
    async def published(path, method="GET", **options):
        return await app.request(path, method, "published", **options)

    assert await app.bodies() == ["Tried"]
    assert (await app.invoke("f", "published")).text == "A secret"
    assert (await published("/auth/v1/token?grant_type=password", "POST", json=ACCOUNT)).is_success
    assert (await published("/storage/v1/object/public/open/a.txt")).text == "A file"
    assert (await published("/rest/v1/revoked")).status_code == 401
    assert (await published("/rest/v1/notes", "POST", json={"body": "Next"})).is_success
    assert await app.bodies("published") == ["Real", "Next"]
    await app.add_migration("alter table notes add done boolean")
    await app.publish()


def test_data_is_backed_up_restored_and_moved_to_a_team(tmp_path, apps_postgres, apps_url):
    home, env = tmp_path / "home", environment(tmp_path / "home")
    project = using(home, furnish)

    def data(*arguments):
        done = command("data", arguments[0], project, *arguments[1:], env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    backup = command("backup", env=env).stdout.strip()
    assert "DELETE 1" in data("sql", "delete from notes", "--published")
    later = using(home, furnish)
    assert command("restore", backup, env=env).returncode == 0
    assert using(home, lambda app: app.studio.backends.databases.listed(later)) == []
    rows = json.loads(data("sql", "select body from notes", "--published", "--json"))
    assert rows["results"][0]["rows"] == [["Real"]]

    urls = {
        "database_url": apps_postgres.new_database(migrated=False),
        "apps_database_url": apps_url,
    }
    team = env | {f"SLOPWEB_{name.upper()}": url for name, url in urls.items()}
    moved = command("move-to-postgres", env=team)
    assert "Copied the data of 1 app" in moved.stderr
    using(tmp_path / "elsewhere", require_whole, project, **urls)


async def test_the_sql_export_loads_into_a_database_with_the_same_migrations(app, studio, tmp_path):
    await app.create(NOTES, "insert into notes (body) values ('Seeded')")
    await app.request("/auth/v1/signup", "POST", json=ACCOUNT)
    await app.sql("insert into notes (body, user_id) select 'It''s hers', id from auth.users")
    await (await app.data()).write_sql(path := tmp_path / "data.sql")

    other = await App(studio, app.port).create(NOTES, "insert into notes (body) values ('Seeded')")
    async with studio.backends.server.admin((await other.data()).database.name) as admin:
        lines = path.read_text().splitlines()
        await admin.execute("\n".join(line for line in lines if not line.startswith("\\")))
    await other.sql("insert into notes (body) values ('Next')")
    assert await other.bodies() == ["Seeded", "It's hers", "Next"]
    signed_in = await other.request("/auth/v1/token?grant_type=password", "POST", json=ACCOUNT)
    assert signed_in.is_success


def test_a_teams_server_without_a_database_for_apps_says_what_to_set(tmp_path, apps_postgres):
    async def open_data(app):
        await (await app.create(NOTES)).data()

    with pytest.raises(UnavailableError, match="Set SLOPWEB_APPS_DATABASE_URL"):
        using(tmp_path, open_data, database_url=apps_postgres.new_database())
    assert not (tmp_path / "apps").exists()
