"""Browsing and editing rows, as the Data pane does."""

import pytest

from slopweb.backend import tables
from slopweb.backend.tables import Query
from slopweb.errors import SlopwebError
from tests.support.backends import App

ODD = 'a "table"; 100%'
SCHEMA = """
create table many (id int primary key, word text, doc json);
insert into many select n, 'word ' || n, '{}' from generate_series(1, 120) n;
create table "a ""table""; 100%" ("%s" text, "{0}" int);
create table admins (user_id uuid references auth.users);
insert into auth.users (id, email) values (gen_random_uuid(), 'ann@example.com');
create view few as select id from many where id < 3;
"""


@pytest.fixture(scope="module")
async def data(studio):
    return await (await App(studio).create(SCHEMA)).data()


async def ids(data, **query):
    async with data.table("many") as found:
        page = await tables.page(*found, Query(**query))
    return [int(row.key[0]) for row in page.rows], page.count, page.has_more


async def test_paging_sorting_and_search(data):
    assert await ids(data) == (list(range(1, 51)), 120, True)
    assert await ids(data, after=["100"], offset=100) == (list(range(101, 121)), 120, False)
    assert (await ids(data, sort="word", descending=True))[0][:2] == [99, 98]
    assert (await ids(data, sort="doc", offset=119))[0] == [120]
    assert await ids(data, search="WORD 12") == ([12, 120], 2, False)
    assert await ids(data, search="%") == ([], 0, False)


async def test_a_table_with_no_key_and_odd_names_is_edited(data):
    async with data.table(ODD) as found:
        await tables.add(*found, {"%s": "'; drop table many; %s", "{0}": "1"})
        [row] = (await tables.page(*found, Query(sort="%s", search="drop"))).rows
        await tables.change(*found, row.key, {"{0}": None}, {"{0}": "1"})
        [row] = (await tables.page(*found, Query())).rows
        assert row.cells == ["'; drop table many; %s", None]
        await tables.delete(*found, row.key)
        assert (await tables.page(*found, Query())).count == 0


async def test_an_edit_does_not_write_over_a_change_that_it_has_not_seen(data):
    async with data.table("many") as found:
        with pytest.raises(SlopwebError, match="has changed since"):
            await tables.change(*found, ["1"], {"word": "New"}, {"word": "Stale"})
        with pytest.raises(SlopwebError, match="invalid input syntax"):
            await tables.change(*found, ["1"], {"id": "one"}, {"id": "1"})


async def test_of_the_systems_tables_only_a_few_columns_show(data):
    async with data.table(tables.USERS) as (connection, users):
        assert not [one for one in users.columns if "password" in one.name or "token" in one.name]
        with pytest.raises(SlopwebError, match="cannot be edited"):
            await tables.add(connection, users, {"email": "a@example.com"})
        with pytest.raises(SlopwebError, match="no table"):
            await tables.find(connection, "auth.refresh_tokens")


async def test_an_address_stands_for_its_users_id(data):
    async with data.table("admins") as found:
        await tables.add(*found, {"user_id": "Ann@example.com "})
        with pytest.raises(SlopwebError, match="Nobody has signed up"):
            await tables.add(*found, {"user_id": "ben@example.com"})
    [joined] = await data.run_sql("select email from admins join auth.users on id = user_id")
    assert joined.rows == [["ann@example.com"]]
