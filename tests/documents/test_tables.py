"""Tables as people save them."""

import json
import re
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slopweb.documents.results import UnreadableError
from tests.documents.samples import described, excerpt, table_of, xlsx

CLEAN = (
    'date,payee,amount,code\n2027-01-31,"Café, large",-1234.50,01234\n'
    "2027-02-01,Total,12.25,12345\n2027-02-14,Salary,2500.75,54321\n"
)
GERMAN = (
    "date;payee;amount;code\r\n31.01.2027;Café, large;-1.234,50;01234\r\n"
    "01.02.2027;Total;12,25;12345\r\n14.02.2027;Salary;2.500,75;54321\r\n"
)
HEADER, ROWS = CLEAN.split("\n", 1)
SAVED = {
    "clean": CLEAN,
    "balances below": f"{GERMAN}31.01.2027;Anfangssaldo;10,00;\n14.02.2027;Endsaldo;1.288,50;",
    "balances around": f"{HEADER}\n2027-01-31,Opening Balance,10.00,\n{ROWS}"
    "2027-02-14,Closing Balance,1288.50,\n",
    "by German Excel": f"\ufeff{GERMAN};;;\r\n",
    "with Excel's hint": f"sep=;\n{GERMAN}",
    "with tabs": GERMAN.replace(";", "\t"),
    "under an account block": f"Konto:;DE12 3456\nVon:;01.01.2027\nSaldo:;1.000,00\n\n{GERMAN}",
    "under a padded title": f"Statement,,,\n,,,\nAs of,2027-03-01,,\n{CLEAN}",
    "with empty rows": CLEAN.replace("\n", "\n\n"),
    "under a block as wide as itself": f"Konto;Giro;DE12;EUR\nVon;1.1.2027;Bis;1.3.2027\n{GERMAN}",
    "quoted, under a title with a comma": "Umsätze, Januar\n"
    + re.sub("([^;\r\n]+)", r'"\1"', GERMAN),
    "with spaces after its commas": re.sub(",(?! )", ", ", CLEAN),
    "with codes as formulas": CLEAN.replace("01234", '="01234"'),
    "with a sum that has no label": f"{GERMAN};;1.278,50;\r\n",
    "with a sum for the month": f"{GERMAN}Summe Januar;3 Buchungen;1.278,50;\r\n",
    "with totals": f"{CLEAN}Total,,1278.50,\n",
    "with a balance and a note": f"{GERMAN}\r\nKontostand;14.02.2027\r\nOhne Gewähr\r\n",
    "with a subtotal": CLEAN.replace("2027-02-14", ",Subtotal,-1222.25,\n2027-02-14"),
    "with the header again": CLEAN.replace("2027-02-14", f"{HEADER}\n2027-02-14"),
    "with units": f"{HEADER}\n,,EUR,\n{ROWS}",
    "with a delimiter at each end": CLEAN.replace("\n", ",\n"),
    "with a trailing minus": GERMAN.replace("-1.234,50", "1.234,50- €"),
    "with Soll and Haben": GERMAN.replace("-1.234,50", "1.234,50 S")
    .replace(",25", ",25 H")
    .replace(",75", ",75 H"),
    "with brackets": CLEAN.replace("-1234.50", '"($1,234.50)"').replace("12.25", "$12.25"),
    "with the month first": CLEAN.replace("2027-01-31", "1/31/27").replace("2027-02-01", "2/1/27"),
    "with months' names": CLEAN.replace("2027-01-31", "31-Jan-2027"),
    "with dates as numbers": CLEAN.replace("2027-01-", "202701").replace("2027-02-", "202702"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_the_same_however_it_was_saved(form):
    assert table_of(SAVED[form]).csv.decode() == CLEAN


@pytest.mark.parametrize(
    ("cells", "kind", "clean"),
    [
        ("1\u202f234,5|−2", "number", "1234.5|-2"),
        ("CHF 1'234.50|12.–", "number", "1234.50|12"),
        ("1,23,456.00|.5", "number", "123456.00|0.5"),
        ("1.234|2,5", "number", "1234|2.5"),
        ("1,234,567|1,234", "integer", "1234567|1234"),
        ("1.5E+3|n/a|1.0", "integer", "1500||1"),
        ("12,5%|3 %", "number", "12.5|3"),
        ("$1,200.00 DR|$3.50Cr|n/a", "number", "-1200.00|3.50|"),
        ("12.00|3.50 CR", "number", "12.00|-3.50"),
        ("0,00|3,50 H", "number", "0.00|3.50"),
        ("36 S|38 S", "text", "36 S|38 S"),
        ("3.50 DR|open", "text", "3.50 DR|open"),
        ("31.01.2027|pending|1.2.2027", "text", "2027-01-31|pending|2027-02-01"),
        ("007|12", "text", "007|12"),
        ("+4915112345678|+4930123456", "text", "+4915112345678|+4930123456"),
        ("12345678901234567890|1", "text", "12345678901234567890|1"),
        ("$5|€6", "text", "$5|€6"),
        ("1.2.10|1.3.11", "text", "1.2.10|1.3.11"),
        ("TRUE|false", "boolean", "true|false"),
        ("01/02/2027|13/02/2027", "date", "2027-02-01|2027-02-13"),
        ("3. März 2027|Feb 1, 2027", "date", "2027-03-03|2027-02-01"),
        ("1/31/2027 12:05 AM|2/1/2027", "datetime", "2027-01-31T00:05:00|2027-02-01T00:00:00"),
        ("2027-01-31 10:00:00.5+0100", "datetime", "2027-01-31T10:00:00.5+01:00"),
    ],
)
def test_a_column_gets_its_type_and_one_spelling(cells, kind, clean):
    table = table_of("name;value\n" + "".join(f"x;{cell}\n" for cell in cells.split("|")))
    values = [line.removeprefix("x,") for line in table.csv.decode().splitlines()[1:]]
    assert (table.columns[1].type, "|".join(values)) == (kind, clean)


@pytest.mark.parametrize(
    ("content", "clean"),
    [
        ("Region,2025,2026\nNorth,10,12\nSouth,7,8\n", None),
        ("name,city\nAnn,Rome\nBo,Oslo\n", None),
        ("dish,price\nSoup,market price\nFish,12\nTea,3\nCake,4\n", None),
        ("dish,price\nSoup,5\nFish,market price\nTea,3\nCake,4\n", None),
        ("Menu,Summer\nTables,12\n\ndish,price\nTea,3\nCake,4\n", "dish,price\nTea,3\nCake,4\n"),
        ("dish,price,note\nSoup,4,hot\nTea,3,hot\nWater,,\n", None),
        ("firm,staff\nShell,9\nTotal,7\nEni,3\n", None),
        ("item,cost\na,1\nb,2\nTotal,3\nc,4\nTotal,7\n", "item,cost\na,1\nb,2\nc,4\n"),
        ("firm,staff\nShell,9\nEni,3\nTotal Energies,7\n", None),
        ("dish,note,price\na,x,1\nb,y,2\nc,,3\n", None),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", None),
        ("item,cost\na,1\nb,2\nTotal costs,3\n", "item,cost\na,1\nb,2\n"),
        ("name\nAnn\nBo\n", None),
        ("name,price\n", None),
        ("amount\n1,5\n22,25\n", "amount\n1.5\n22.25\n"),
        ("2027-01-31,5\n2027-02-01,6\n", "column_1,column_2\n2027-01-31,5\n2027-02-01,6\n"),
        (",a,A\nx,p,q\ny,r,s\n", "column_1,a,A_2\nx,p,q\ny,r,s\n"),
        ("Account;Giro\n\nday;sum\n31.01.27;1,5\n", "day,sum\n2027-01-31,1.5\n"),
    ],
)
def test_the_header_is_found_and_no_row_is_lost(content, clean):
    assert table_of(content).csv.decode() == (clean or content)


@pytest.mark.parametrize(
    ("cell", "argument", "choice", "clean"),
    [
        ("01/02/2027", "date_order", "day", "2027-02-01"),
        ("01/02/2027", "date_order", "month", "2027-01-02"),
        ("1.234", "decimal", ",", "1234"),
        ("1,234", "decimal", ",", "1.234"),
    ],
)
def test_an_ambiguous_column_is_named_until_an_argument_settles_it(cell, argument, choice, clean):
    content = f"name;value\nx;{cell}\n"
    assert f"value: AMBIGUOUS, as “{cell}” (row 1)" in described("a.csv", content).text
    with pytest.raises(UnreadableError, match=f"In “value”, “{cell}” .* Give {argument}="):
        table_of(content)
    assert table_of(content, **{argument: choice}).csv.decode() == f"name,value\nx,{clean}\n"


def test_other_columns_settle_what_one_leaves_open():
    table = table_of("a;b;c;d\n01/02/2027;31/01/2027;1.234;0,5\n")
    assert table.csv.decode() == "a,b,c,d\n2027-02-01,2027-01-31,1234,0.5\n"


def test_a_description_has_exact_facts_and_what_was_left_out():
    found = described("a.csv", f"Konto:;DE12\n\n{GERMAN};Summe;1.278,50;\n")
    assert found.label == "3 rows"
    assert "amount: number; -1234.50 to 2500.75, sum 1278.50" in found.text
    assert "(2513.00 positive, -1234.50 negative)" in found.text
    assert "Above the table (1): Konto: DE12" in found.text
    assert "Left out, as totals or notes (1): Summe 1.278,50" in found.text


@pytest.mark.parametrize(("columns", "named"), [(1, 50), (8, 20), (30, 4)])
def test_repeated_values_are_named_as_far_as_every_column_leaves_room(columns, named):
    header = ";".join([*(f"c{n}" for n in range(columns)), "amount"])
    rows = [f"{f'Shop {n % 50};' * columns}1,50" for n in range(100)]
    text = described("a.csv", "\n".join([header, *rows])).text
    assert text.count("” (2)") == columns * named
    assert "- amount: number" in text


def test_a_description_does_not_grow_with_the_table():
    def size(rows, columns=3):
        line = ",".join(["Name {0}", "{0}.25", "x{0}" * 20] * (columns // 3))
        return len(described("a.csv", "\n".join(map(line.format, range(rows)))).text)

    assert size(5000) < size(50) * 1.2
    assert size(20, columns=300) < 9000


def test_reading_on_reaches_every_row_once():
    content = "n,name\n" + "".join(f"{n},{'x' * 100}\n" for n in range(1, 301))
    rows, start = [], 1
    while start:
        _, *lines, ending = excerpt("a.csv", content, start=start).text.splitlines()
        rows += [int(line.split(",")[1]) for line in lines]
        start = int(ending.partition("start=")[2].rstrip(".)") or 0)
    assert rows == list(range(1, 301))


def test_a_workbook_has_sheets_and_its_stored_numbers_are_not_in_doubt():
    costs = [["Costs"], [], ["day", "kg", "typed"], [(46418,), 1.234, "0,5"], [(46419,), 0.1 + 0.2]]
    content = xlsx(
        Notes=[["Read me"], ["first"]], Costs=costs, Staff=[["name", "age"], ["Ann", 30]]
    )
    assert described("a.xlsx", content).label == "3 sheets, 4 rows"
    assert table_of(content, "a.xlsx", "costs").csv == (
        b"day,kg,typed\n2027-01-31,1.234,0.5\n2027-02-01,0.3,\n"
    )
    with pytest.raises(
        UnreadableError, match=r"Give `sheet` as one of “Costs” \(2 rows\), “Staff”"
    ):
        table_of(content, "a.xlsx")


def test_a_merged_text_is_in_each_of_its_rows_and_a_merged_number_counts_once():
    rows = [
        ["course", "dish", "price"],
        ["Starters", "Soup", 4],
        ["", "Salad"],
        ["Mains", "Cod", 9],
    ]
    table = table_of(xlsx("A2:A3", "C2:C3", Menu=rows), "a.xlsx")
    assert table.csv == b"course,dish,price\nStarters,Soup,4\nStarters,Salad,\nMains,Cod,9\n"


def test_a_code_keeps_the_zeros_that_only_its_format_gives_it():
    rows = "".join(
        f'<row r="{n}"><c r="B{n}"><v>{n}</v></c><c r="C{n}" s="2"><v>{code}</v></c></row>'
        for n, code in enumerate([1067, 80331], 3)
    )
    assert table_of(xlsx(Towns=rows), "a.xlsx").csv == b"column_1,column_2\n3,01067\n4,80331\n"


def test_json_goes_in_and_out_with_every_digit():
    content = '{"data": [{"a": 0.10000000000000000001, "b": "007", "c": true}, {"d": [1.50]}]}'
    assert json.loads(table_of(content, "a.json").json(), parse_float=Decimal) == [
        {"a": Decimal("0.10000000000000000001"), "b": "007", "c": True, "d": None},
        {"a": None, "b": None, "c": None, "d": "[1.50]"},
    ]


CELLS = [
    "",
    " ",
    "a",
    "Total",
    "1",
    "1,5",
    "1.234",
    "007",
    "-",
    "(2)",
    "1/2/27",
    '"',
    "EUR",
    "2026",
]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=6), st.sampled_from(",;"))
def test_any_grid_is_refused_or_becomes_json_with_all_its_rows(rows, delimiter):
    with suppress(UnreadableError):
        content = "\n".join(map(delimiter.join, rows))
        described("a.csv", content)
        table = table_of(content, date_order="day", decimal=",")
        assert len(json.loads(table.json())) == table.row_count
