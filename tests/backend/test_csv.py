"""CSV files as people save them, and as spreadsheets open them."""

import csv
import io

import pytest

from slopweb.backend import limits
from slopweb.errors import SlopwebError
from tests.support.backends import App

SCHEMA = """create table items (
  id serial primary key, name text not null, price numeric, sold_on date,
  is_new boolean default true
)"""
ROWS = [["Café, large", "1234.5", "2027-01-31"], ["Two\nlines", "0.25", "2027-02-01"]]
SAVED = {
    "clean": 'name,price,sold_on\n"Café, large",1234.5,2027-01-31\n"Two\nlines",0.25,2027-02-01',
    "German Excel": "\ufeffName;Price;Sold on\r\nCafé, large;1.234,5;31.01.2027\r\n"
    '"Two\nlines";0,25;01.02.2027\r\n;;\r\n',
    "American, under a title": "Stock list,,\n,,\nname,price,sold_on,\n"
    '"Café, large","1,234.5",1/31/2027,\n"Two\nlines",0.25,2/1/2027,\n',
    "French, with tabs": "name\tprice\tsold_on\rCafé, large\t1\u202f234,5\t31/01/2027\r"
    '"Two\nlines"\t0,25\t01/02/2027\r',
    "with Excel's hint": "sep=;\nname;price;sold_on\nCafé, large;1234.5;2027-01-31\n"
    '"Two\nlines";0.25;2027-02-01',
}
REFUSED = {
    "not text in UTF-8": "name\nCafé".encode("cp1252"),
    "Save it as “CSV UTF-8”": "name\nA".encode("utf-16"),
    "has no column “colour”": b"name,colour\nA,red",
    "No line near the top names": b"A,1\nB,2",
    "Line 3 has 3 cells": b"name,price\nA,1\nB,2,5",
    "quote in line 2 is not closed": b'name\n"A\nB',
    "decimals or thousands": b'name,price\nA,"1,234"',
    "its day or its month first": b"name,sold_on\nA,01/02/2027",
    "Line 3: invalid input syntax for type numeric": b"name,price\nA,1\nB,free",
    "Line 3: duplicate key": b"id,name\n1,A\n1,B",
    "at most 20 MB": b"x" * (limits.UPLOAD_BYTES + 1),
}


@pytest.fixture(scope="module")
async def shop(studio):
    return await App(studio).create(SCHEMA)


@pytest.fixture
async def data(shop):
    await shop.sql("delete from items")
    return await shop.data()


@pytest.mark.parametrize("form", SAVED)
async def test_a_file_comes_in_the_same_however_it_was_saved(shop, data, form):
    assert await data.read_csv("items", SAVED[form].encode()) == 2
    assert await shop.sql("select name, price, sold_on from items order by id") == ROWS


@pytest.mark.parametrize("cause", REFUSED)
async def test_a_bad_file_names_its_cause_and_adds_nothing(shop, data, cause):
    with pytest.raises(SlopwebError, match=cause):
        await data.read_csv("items", REFUSED[cause])
    assert await shop.sql("select * from items") == []


async def test_no_cell_runs_in_a_spreadsheet_and_all_come_back_as_they_were(shop, data, tmp_path):
    names = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", " =1", "'=1", "'plain", "a=b"]
    await shop.sql(
        "insert into items (id, name, price) values "
        + ", ".join(f"({900 + n}, $${name}$$, -1)" for n, name in enumerate(names))
    )
    before = await shop.sql("select * from items order by id")
    await data.write_csv("items", path := tmp_path / "items.csv")
    written = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    assert [row["name"] for row in written] == [f"'{name}" for name in names[:7]] + names[7:]
    assert {row["price"] for row in written} == {"-1"}

    await shop.sql("delete from items")
    await data.read_csv("items", path.read_bytes())
    assert await shop.sql("select * from items order by id") == before
    [[next_id]] = await shop.sql("insert into items (name) values ('Next') returning id")
    assert int(next_id) > 908
