"""The access report, on mistakes that apps really have, and on their sound twins."""

import pytest

from tests.support.backends import App

SCHEMA = """
create table open (id serial primary key, body text);
create table revoked (id int);
revoke all on revoked from anon, authenticated;

create table emptied (id int);
revoke select, insert, update on emptied from anon, authenticated;

create type level as enum ('low', 'high');
create table own (
  id uuid primary key default gen_random_uuid(),
  user_id uuid not null default auth.uid() references auth.users,
  body text not null check (length(body) > 50), level level not null, place point not null
);
create policy p on own using (user_id = auth.uid());

create table children (id serial primary key, own_id uuid not null references own, body text);
create policy p on children using (exists (select from own where id = own_id));

create table any_user (id serial primary key, user_id uuid, body text);
create policy p on any_user to authenticated using (true);

create table contact (id serial primary key, email text not null, body text);
create policy p on contact for insert with check (true);

create table forged (id serial primary key, user_id uuid, body text);
create policy r on forged for select using (user_id = auth.uid());
create policy w on forged for insert with check (auth.uid() is not null);

create table taken (id serial primary key, user_id uuid, body text);
create policy p on taken for update using (true) with check (user_id = auth.uid());

create table profiles (id uuid primary key references auth.users, name text);
create policy r on profiles for select using (true);
create policy w on profiles for update using (id = auth.uid());
create function sign_up() returns trigger language plpgsql security definer as $$
  begin insert into public.profiles values (new.id); return new; end $$;
create trigger sign_up after insert on auth.users for each row execute function sign_up();

create table granted (user_id uuid default auth.uid() references auth.users, body text);
alter table granted enable row level security;
create policy p on granted using (user_id = auth.uid());
revoke insert on granted from anon, authenticated;
grant insert (body) on granted to authenticated;

create table nobody (id int);
do $$ declare name text; begin
  foreach name in array '{own,children,any_user,contact,forged,taken,profiles,nobody}'::text[] loop
    execute format('alter table %I enable row level security', name);
  end loop;
end $$;

create view round as select * from own;
create view invoking with (security_invoker) as select * from own;
create view filtering as select body from own where user_id = auth.uid();
create view emails as select email from auth.users;
create materialized view kept as select * from own;

create function leak() returns setof own language sql security definer as 'select * from own';
create function mine() returns setof own language sql as 'select * from own';
create function wipe(user_id uuid) returns void language sql security definer
  as 'delete from any_user where user_id = $1';
create function closed() returns int language sql as 'select 1';
revoke execute on function closed from public, anon;

insert into storage.buckets (id, name, public) values
  ('folders', 'folders', false), ('shown', 'shown', true), ('shared', 'shared', false);
create policy f on storage.objects
  using (bucket_id = 'folders' and (storage.foldername(name))[1] = auth.uid()::text);
create policy s on storage.objects to authenticated using (bucket_id = 'shared');
"""
ALL = "read add change delete"
EXPECTED = {
    "open": (ALL, ALL, True),
    "revoked": ("", "", False),
    "emptied": ("delete", "delete", True),
    "own": ("", "", False),
    "children": ("", "", False),
    "any_user": ("", ALL, False),
    "contact": ("add", "add", False),
    "forged": ("", "add", False),
    "taken": ("", "change", False),
    "profiles": ("read", "read", False),
    "granted": ("", "", False),
    "nobody": ("", "", False),
    "round": (ALL, ALL, True),
    "invoking": ("", "", False),
    "filtering": ("add", "add", True),
    "emails": (ALL, ALL, True),
    "kept": ("read", "read", True),
    "leak": ("call read", "call read", False),
    "mine": ("call", "call", False),
    "wipe": ("call change", "call change", False),
    "closed": ("", "call", False),
    "folders": ("", "", False),
    "shown": ("read", "", False),
    "shared": ("", ALL, False),
}


@pytest.fixture(scope="module")
async def tried(studio):
    app = await App(studio).create(SCHEMA)
    await app.sql("insert into open (body) values ('Kept')")
    return app, {one.name: one for one in await (await app.data()).access()}


async def test_each_table_view_function_and_bucket_is_tried(tried):
    found = {
        name: (" ".join(one.strangers), " ".join(one.users), one.is_open)
        for name, one in tried[1].items()
    }
    assert found == EXPECTED


async def test_it_is_said_in_plain_words(tried):
    assert [str(tried[1][name]) for name in ("own", "forged", "open", "leak")] == [
        "The table own: Nobody can read or change other people's rows.",
        "The table forged: Strangers can do nothing. "
        "Signed-in users can add rows that are not their own.",
        "OPEN: The table open: Strangers can read, add, change and delete rows. "
        "Row-level security is off, so no policy guards it.",
        "The function leak: Strangers can call it, and it returned another person's data. "
        "It runs with the owner's rights, so only its own code guards the data.",
    ]


async def test_trying_leaves_the_data_and_no_copy(tried):
    app = tried[0]
    assert await app.sql("select body, (select count(*) from auth.users) from open") == [
        ["Kept", "0"]
    ]
    assert [one.kind for one in await app.studio.backends.databases.listed(app.id)] == ["live"]
