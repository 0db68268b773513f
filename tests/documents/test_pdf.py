"""A PDF keeps each dish with its price."""

import pytest

from tests.documents.samples import SCAN, at, described, excerpt, pdf

STARTERS = {"Tomato soup": "6.50", "Burrata": "11.00", "Crème brûlée": "€ 7.20"}
MAINS = {"Sea bass": "26.00", "Risotto": "17.50", "Schnitzel": "24.00"}
MENU = [f"{dish} | {price}" for dish, price in (STARTERS | MAINS).items()]


def down(x, texts, step=14):
    return [at(x, 100 + step * n, text) for n, text in enumerate(texts)]


def across(*columns):
    """Prints row by row, as a table's program would."""
    return "".join(cell for row in zip(*columns, strict=True) for cell in row)


def lines(page):
    return [line for line in excerpt("a.pdf", pdf(page)).text.splitlines()[1:-1] if line]


TWO_COLUMNS = [
    down(50, STARTERS),
    down(240, STARTERS.values()),
    down(320, MAINS),
    down(510, MAINS.values()),
]


@pytest.mark.parametrize("page", [across(*TWO_COLUMNS), "".join(map("".join, TWO_COLUMNS[::-1]))])
def test_columns_are_read_in_turn_in_whatever_order_they_were_printed(page):
    title = at(220, 60, "Trattoria da Luigi", 20)
    assert lines(page + title) == ["Trattoria da Luigi", *MENU]


def test_a_table_keeps_its_rows():
    small, large = ([f"{size} {n}.00" for n in (7, 8, 9)] for size in ("Small", "Large"))
    page = across(down(50, MAINS), down(150, small), down(400, large))
    assert lines(page) == [" | ".join(row) for row in zip(MAINS, small, large, strict=True)]


def test_a_lone_price_stays_under_its_heading():
    names, glass = ["", "Barolo", "House", "Rioja", "Cava"], ["Glass", "", "5.90", "6.50", ""]
    bottle = ["Bottle", "68.00", "", "", "27.00"]
    assert lines(across(down(50, names), down(300, glass), down(400, bottle))) == [
        "| Glass | Bottle",
        "Barolo | | 68.00",
        "House | 5.90 |",
        "Rioja | 6.50 |",
        "Cava | | 27.00",
    ]


def test_a_price_out_of_line_makes_no_column():
    page = across(down(50, MAINS), down(300, MAINS.values())) + at(50, 142, "Tea")
    assert lines(page + at(200, 142, "3.00")) == [*MENU[3:], "Tea | 3.00"]


def test_spaced_capitals_keep_their_words():
    assert lines("BT /F 20 Tf 6 Tc 50 700 Td (DA LUIGI) Tj ET") == ["DA LUIGI"]


def test_leaders_are_shortened_and_raised_cents_stay_apart():
    dotted = (
        at(50, 100, f"Soup{'.' * 60}4.50") + at(50, 114, f"Tea {'. ' * 30}") + at(260, 114, "3")
    )
    raised = at(50, 128, "Cake 12") + at(87.3, 124.5, "50", 6)
    assert lines(dotted + raised) == ["Soup … 4.50", "Tea … 3", "Cake 12^50"]


def test_a_scan_goes_as_pictures_a_few_pages_at_a_time():
    found = described("a.pdf", pdf(at(50, 50, "Cover"), SCAN + at(9, 790, "Scanned"), *[SCAN] * 4))
    assert found.label == "6 pages"
    assert list(found.pictures) == ["Page 2", "Page 3", "Page 4", "Page 5"]
    assert found.text.endswith("Read on with start=6.)")


def test_any_page_can_be_seen():
    found = excerpt("a.pdf", pdf(at(50, 50, "One"), at(50, 50, "Two")), start=2, as_pictures=True)
    assert {name: one.height for name, one in found.pictures.items()} == {"Page 2": 1567}
