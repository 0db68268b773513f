"""What an app's SQL cannot reach, and what ends it."""

import asyncio

import psycopg
import pytest

from slopweb.backend import limits
from slopweb.backend.names import AppDatabase
from slopweb.backend.statements import SqlError
from tests.support.backends import NOTES, App

SLOW = """create function slow() returns void language plpgsql as $$
begin
  loop
    begin perform pg_sleep(60); exception when query_canceled then null; end;
  end loop;
end $$"""
OUT_OF_REACH = [
    "select pg_read_file('/proc/self/cwd/PG_VERSION')",
    "select pg_ls_dir('.')",
    "select lo_import('PG_VERSION')",
    "do $$ begin copy notes to program 'true'; end $$",
    "do $$ begin copy notes (body) from 'PG_VERSION'; end $$",
    "create extension dblink",
    "create extension file_fdw",
    "create function f() returns int language c as 'plpgsql', 'f'",
    "select rolpassword from pg_authid",
    "alter role anon login",
    "create role intruder",
    "set role slopweb_admin",
    "set role none; set session authorization slopweb_admin",
]


@pytest.fixture(scope="module")
async def notes(studio, port):
    return await App(studio, port).create(NOTES)


@pytest.mark.parametrize("sql", OUT_OF_REACH)
async def test_sql_reaches_neither_the_host_nor_the_server(notes, sql):
    with pytest.raises(SqlError, match=r"(?i)permission denied|must be superuser"):
        await notes.sql(sql)


async def test_an_apps_login_and_tokens_open_no_other_database(notes, app, studio):
    await app.create(NOTES)
    await app.data()
    await notes.publish()
    url = await studio.backends.server.url_of(AppDatabase(notes.id, "preview"), "owner")
    for other in (AppDatabase(app.id, "preview"), AppDatabase(notes.id, "published")):
        with pytest.raises(psycopg.OperationalError, match="permission denied for database"):
            await psycopg.AsyncConnection.connect(url, dbname=other.name)

    account = {"email": "a@example.com", "password": "a good password"}
    token = (await notes.request("/auth/v1/signup", "POST", json=account)).json()["access_token"]
    signed_in = {"authorization": f"Bearer {token}"}
    assert (await notes.request("/rest/v1/notes", headers=signed_in)).status_code == 200
    assert (await app.request("/rest/v1/notes", headers=signed_in)).status_code == 401
    published = await notes.request("/rest/v1/notes", side="published", headers=signed_in)
    assert published.status_code == 401


async def test_an_app_that_locks_its_own_login_out_gets_it_back(notes):
    await notes.sql("set role none; alter role current_user password 'other'")
    assert await notes.sql("select 1") == [["1"]]


async def test_a_statement_that_ignores_its_time_limit_is_ended_from_outside(app, monkeypatch):
    await (await app.create(NOTES, SLOW)).data()
    monkeypatch.setattr(limits, "GRACE_SECONDS", 0)
    monkeypatch.setattr(limits, "VISITOR_SECONDS", 1)
    monkeypatch.setattr(limits, "OWNER_SECONDS", 1)
    visitors = asyncio.create_task(app.request("/rest/v1/rpc/slow", "POST", json={}))
    with pytest.raises(SqlError, match="It was stopped"):
        await app.sql("select slow()")
    assert "took too long" in (await visitors).text
    assert (await app.request("/rest/v1/notes")).status_code == 200


async def test_a_full_database_refuses_more_but_can_be_read_and_emptied(app, monkeypatch):
    await app.create(NOTES)
    await app.sql("insert into notes (body) values ('One')")
    monkeypatch.setattr(limits, "BYTES", 1000)
    refused = await app.request("/rest/v1/notes", "POST", json={"body": "Two"})
    assert (refused.status_code, refused.json()["code"]) == (507, "database_full")
    with pytest.raises(SqlError, match="A database can hold"):
        await app.sql("insert into notes (body) select n from generate_series(1, 1000) n")
    assert len((await app.request("/rest/v1/notes")).json()) == 1
    await app.sql("delete from notes")
    assert await (await app.data()).run_sql("vacuum full")


async def test_an_app_without_a_backend_keeps_those_paths_for_its_pages(app, provider):
    provider.refuse(400, "No.")
    await app.send()
    assert "supabase" not in (await app.request("/rest/v1/notes")).text
    assert await app.studio.backends.databases.listed(app.id) == []
