"""A SQL dump's rows and users come in."""

import pytest

from slopweb.backend import dump_loading, dump_reading, limits
from slopweb.errors import SlopwebError
from tests.support.backends import App

SCHEMA = """
create table profiles (id uuid primary key references auth.users, name text, favourite int);
create table plans (id uuid primary key default gen_random_uuid(), name text);
create table posts (
  id int generated always as identity primary key,
  author uuid references profiles on delete cascade,
  parent int references posts,
  body text check (body <> 'rude'),
  tags text[],
  due date check (due >= current_date),
  size int generated always as (length(body)) stored
);
alter table profiles add foreign key (favourite) references posts;
insert into plans (name) values ('Free');
create function welcome() returns trigger language plpgsql security definer as $$
  begin insert into public.profiles (id, name) values (new.id, 'New'); return new; end $$;
create trigger welcome after insert on auth.users for each row execute function welcome();
"""
ANN = "11111111-1111-4111-8111-111111111111"
PASSWORD = "her old password"
HEAD = r"""SET session_replication_role = replica;
--
-- PostgreSQL database dump
--
\restrict abc
SET transaction_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
\! echo never
CREATE FUNCTION f() RETURNS void AS $_$ INSERT INTO plans VALUES (1); $_$ LANGUAGE sql;
"""
TAIL = r"""SELECT pg_catalog.setval('"public"."posts_id_seq"', 40, true);
SELECT pg_catalog.setval('auth.refresh_tokens_id_seq', 9, true);
-- PostgreSQL database dump complete
\unrestrict abc
RESET ALL;
"""
COPIES = rf"""COPY public.posts (id, author, parent, body, tags, due, mood) FROM stdin;
2|{ANN}|3|It's; -- \\.\nfine|{{a,b}}|2020-01-01|glad
3|{ANN}|\N|Grüße|\N|\N|\N
\.
COPY public.profiles (id, name, favourite) FROM stdin;
{ANN}|Ann|2
\.
COPY public.plans (id, name) FROM stdin;
{ANN}|Free
\.
COPY auth.users (instance_id, id, aud, role, email, encrypted_password, email_confirmed_at, confirmed_at) FROM stdin;
0|{ANN}|authenticated|authenticated|ann@example.com|HASH|2025-01-01|2025-01-01
\.
COPY public.gone (id) FROM stdin;
1
\.
COPY slopweb.migrations (path, digest) FROM stdin;
a|b
\.
COPY auth.mfa_factors (id) FROM stdin;
\.
""".replace("|", "\t")  # noqa: E501
INSERTS = rf"""INSERT INTO "public"."posts" ("id", "author", "parent", "body", "tags", "due",
  "mood") OVERRIDING SYSTEM VALUE VALUES
	(2, '{ANN}', 3, 'It''s; -- \.
fine', '{{a,b}}', '2020-01-01', E'gl\'ad;'),
	(3, '{ANN}', NULL, 'Grüße', NULL, NULL, true);
INSERT INTO public.profiles VALUES ('{ANN}', 'Ann', 2) ON CONFLICT DO NOTHING;
INSERT INTO plans (id, name) VALUES ('{ANN}', 'Free');
INSERT INTO "auth"."users" (instance_id, id, aud, role, email, encrypted_password,
  email_confirmed_at, confirmed_at) VALUES
  (0, '{ANN}', 'authenticated', 'authenticated', 'ann@example.com', 'HASH', now(), DEFAULT);
INSERT INTO gone (id) VALUES (1);
INSERT INTO slopweb.migrations (path, digest) VALUES ('a', 'b');
"""
EVERYTHING = """select (select json_agg(t) from posts t), (select json_agg(t) from profiles t),
    (select json_agg(t) from plans t), (select json_agg(t) from auth.users t)"""


@pytest.fixture(scope="module")
async def blog(studio, port):
    return await App(studio, port).create(SCHEMA)


async def load(app, text):
    """Loads a dump, and unlike the Data pane takes no snapshot."""
    async with app.studio.backends.server.connect((await app.data()).database) as connection:
        return await dump_loading.load(connection, dump_reading.read(text.encode()))


@pytest.mark.parametrize("rows", [COPIES, INSERTS], ids=["copy", "insert"])
async def test_rows_come_in_whatever_their_order_and_people_can_still_sign_in(blog, rows):
    [[hashed]] = await blog.sql(f"select crypt('{PASSWORD}', gen_salt('bf', 4))")
    loaded = await load(blog, HEAD + rows.replace("HASH", hashed) + TAIL)
    assert loaded.added == {"auth.users": 1, "plans": 1, "posts": 2, "profiles": 1}
    assert loaded.skipped == [
        "the rows of tables that the app does not have: gone",
        "the rows of tables that are not the app's own: slopweb.migrations",
        "columns that auth.users does not have here: instance_id",
        "columns that posts does not have here: mood",
        "statements that hold no rows: \\! (1), CREATE (1)",
    ]
    facts = "select body, tags, size, name, (select count(*) from plans) from posts, profiles"
    assert (await blog.sql(facts))[0] == ["It's; -- \\.\nfine", "{a,b}", "16", "Ann", "1"]
    account = {"email": "ann@example.com", "password": PASSWORD}
    session = await blog.request("/auth/v1/token?grant_type=password", "POST", json=account)
    assert session.json()["user"]["id"] == ANN


async def test_afterwards_ids_go_on_and_triggers_and_constraints_are_back(blog):
    await load(blog, INSERTS + TAIL)
    assert await blog.sql("insert into posts default values returning id > 40") == [["t"]]
    await blog.sql("insert into auth.users (id) values (gen_random_uuid())")
    assert await blog.sql("select name from profiles order by 1") == [["Ann"], ["New"]]
    for column, wrong in (("parent", "999"), ("due", "'2020-01-01'")):
        with pytest.raises(SlopwebError, match="violates"):
            await blog.sql(f"insert into posts ({column}) values ({wrong})")


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        (COPIES.replace("\\N\tGrüße", "x\tGrüße"), "Line 3, in posts: invalid input"),
        (INSERTS.replace("NULL, 'Grüße'", "'x', 'Grüße'"), "Line 5, in posts: invalid input"),
        (INSERTS.replace("Grüße", "rude"), "violates check constraint"),
        (INSERTS.replace("'Ann', 2", "'Ann', 77"), "A row of profiles would refer to one"),
        (f"INSERT INTO auth.users VALUES ('{ANN}');", "do not name their columns"),
        ("INSERT INTO gone VALUES (1);", "None of the tables"),
    ],
    ids=range(6),
)
async def test_a_dump_with_a_fault_changes_nothing(blog, dump, cause):
    before = await blog.sql(EVERYTHING)
    with pytest.raises(SlopwebError, match=cause):
        await load(blog, dump)
    assert await blog.sql(EVERYTHING) == before


async def test_an_export_comes_back_after_a_snapshot(blog, tmp_path):
    await load(blog, INSERTS)
    data, before = await blog.data(), await blog.sql(EVERYTHING)
    await data.write_sql(tmp_path / "data.sql")
    await blog.sql("update profiles set name = 'Changed'; insert into plans default values")
    loaded = await data.read_sql((tmp_path / "data.sql").read_bytes())
    assert (await blog.sql(EVERYTHING), loaded.skipped, loaded.remarks) == (before, [], [])
    assert (await data.snapshots())[0].reason == "Before a SQL dump was imported"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PGDMP\x01", "pg_restore --data-only"),
        ("INSERT INTO a VALUES (1);".encode("utf-16"), "not UTF-8"),
        (b"\nCOPY a (id) FROM stdin;\n1\n", "Line 2: the rows of this COPY never end"),
        (b"INSERT INTO a VALUES ('cut", "a quote is never closed"),
        (b"CREATE TABLE a (id int);", "It has no rows"),
        (b" " * 101, "can have at most"),
    ],
)
def test_a_file_that_is_no_whole_dump_is_refused(content, cause, monkeypatch):
    monkeypatch.setattr(limits, "DUMP_BYTES", 100)
    with pytest.raises(SlopwebError, match=cause):
        dump_reading.read(content)
