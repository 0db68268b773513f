"""Gives each column a type, and its cells one spelling.

The whole column settles what one cell leaves open, and the other columns what it leaves open.
"""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from slopweb.documents.excerpts import shortened
from slopweb.documents.results import ColumnType, DateOrder, DecimalMark, UnreadableError
from slopweb.documents.tables import dates, numbers
from slopweb.documents.tables.dates import Moment
from slopweb.documents.tables.layout import NO_VALUE, Layout
from slopweb.documents.tables.numbers import Amount, Number

_BOOLEANS = {"true": "true", "false": "false", "wahr": "true", "falsch": "false"}
_NAMES_A_DATE = re.compile(r"(?<![a-z])(date|fecha)(?![a-z])|datum|[a-z](?-i:Date)$", re.IGNORECASE)
_AS_FORMULA = re.compile(r'^="(.*)"$')
"""How exports keep a spreadsheet from dropping a code's zeros."""
_DEBITS = {"S", "DR"}
_SIDE_ENDINGS = {*"SHRr."}
_LONGEST_HEADING = 500
_STRAYS = 20
"""A column with more cells than this that are not of its kind is plain text."""

Value = TypeVar("Value", Amount, Moment)


@dataclass
class CleanColumn:
    name: str
    cells: Sequence[str]
    type: ColumnType = "text"
    notes: list[str] = field(default_factory=list)
    doubt: str = ""
    """Why the cells are still as they were written, and the argument that settles it."""


def of_layout(
    layout: Layout, delimiter: str, date_order: DateOrder = "", decimal: DecimalMark = ""
) -> list[CleanColumn]:
    columns = _split(layout, delimiter)
    for column in columns:
        _sides_as_signs(column)
    amounts = [_values(column, numbers.amount, "numbers") for column in columns]
    moments = [_values(column, dates.moment, "dates", among_words=True) for column in columns]
    marks = numbers.marks_of(one for found in amounts for one in found.values())
    orders = dates.orders_of(one for found in moments for one in found.values())
    for column, its_amounts, its_moments in zip(columns, amounts, moments, strict=True):
        if days := _days(column, its_amounts):
            column.type = "date"
            column.notes.append(f"written as numbers, such as {next(iter(days))}")
            column.cells = [days.get(cell, "") for cell in column.cells]
        elif its_amounts:
            _as_numbers(column, its_amounts, decimal or _only(marks), delimiter)
        elif its_moments:
            _as_dates(column, its_moments, date_order or _only(orders))
        else:
            _as_booleans(column)
    return columns


def _split(layout: Layout, delimiter: str) -> list[CleanColumn]:
    width = len(layout.header)
    for number, cells in layout.rows if width and delimiter else ():
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise UnreadableError(
                f"has {len(cells)} cells in line {number}, under {width} headings. "
                f"A cell with “{delimiter}” in it needs quotes around it."
            )
    columns: dict[str, CleanColumn] = {}
    rows = (cells for _, cells in layout.rows)
    for at, down in enumerate(itertools.zip_longest(layout.header, *rows, fillvalue=""), 1):
        cells = [cell if type(cell) is Number else cell.strip() for cell in down[1:]]
        if any(cell.startswith('="') for cell in cells):
            cells = [_AS_FORMULA.sub(r"\1", cell) for cell in cells]
        if (heading := shortened(down[0], _LONGEST_HEADING)) or any(cells):
            name = heading = heading or f"column_{at}"
            suffixes = itertools.count(2)
            while name.lower() in columns:
                name = f"{heading}_{next(suffixes)}"
            columns[name.lower()] = CleanColumn(name, cells)
    return list(columns.values())


def _sides_as_signs(column: CleanColumn) -> None:
    """Makes debits negative. A card's statement marks only its credits, so there those are."""
    if not any(cell[-1:] in _SIDE_ENDINGS for cell in column.cells):
        return
    split = {}
    for cell in dict.fromkeys(column.cells):
        if cell.lower() not in NO_VALUE:
            split[cell] = numbers.without_side(cell)
            if not numbers.amount(split[cell][0]):
                return
    sides = {side for _, side in split.values()}
    has_unmarked = any(not side and re.search("[1-9]", cell) for cell, (_, side) in split.items())
    if negative := sides & _DEBITS or (sides - {""} if has_unmarked else set()):
        column.notes.append(f"amounts marked {' or '.join(sorted(negative))} are negative")
    signed = {
        cell: f"-{rest}" if side in negative else rest for cell, (rest, side) in split.items()
    }
    column.cells = [signed.get(cell, cell) for cell in column.cells]


def _values(
    column: CleanColumn, read: Callable[[str], Value | None], plural: str, among_words: bool = False
) -> dict[str, Value]:
    """Returns the value of each distinct cell, or nothing if some cell has none.

    With `among_words`, a few cells without digits, such as "pending", are passed over.
    """
    values: dict[str, Value] = {}
    strays = []
    for cell in dict.fromkeys(column.cells):
        if cell and numbers.is_code(cell):
            return {}
        if value := read(cell):
            values[cell] = value
        elif cell.lower() not in NO_VALUE:
            strays.append(cell)
            if len(strays) > _STRAYS:
                return {}
    if strays and len(values) > len(strays):
        some = ", ".join(_cited(column, cell) for cell in strays[:3])
        column.notes.append(f"{plural} but for {some}{' and more' if strays[3:] else ''}")
        if among_words and not any(map(str.isdigit, "".join(strays))):
            return values
    return {} if strays else values


def _days(column: CleanColumn, amounts: Mapping[str, Amount]) -> dict[str, str]:
    """Returns the dates of a column that has numbers for them. Only its heading can tell."""
    if not _NAMES_A_DATE.search(column.name):
        return {}
    days = {cell: dates.day_of_number(cell) for cell in amounts}
    return days if all(days.values()) else {}


def _as_numbers(
    column: CleanColumn, amounts: Mapping[str, Amount], usual: str, delimiter: str
) -> None:
    units = sorted({one.unit for one in amounts.values()} - {""})
    if len(units) > 1:
        column.notes.append(f"amounts in several units: {', '.join(units[:5])}")
        return
    own = numbers.marks_of(amounts.values())
    mark = _only(own) or usual
    unclear = next((cell for cell, one in amounts.items() if one.is_unclear), "")
    if unclear and not mark and "," not in unclear and delimiter in (",", "\t", "|"):
        mark = "."
        column.notes.append(
            f'“{unclear}” is read as a decimal; decimal="," would make it thousands'
        )
    if unclear and not mark:
        column.doubt = (
            f"{_cited(column, unclear)} could have decimals or thousands. "
            'Give decimal="." or decimal="," to say which is the decimal mark'
        )
        return
    if len(own) > 1:
        column.notes.append("has both decimal points and decimal commas")
    clean = {cell: one.under(mark) for cell, one in amounts.items()}
    _respell(column, clean)
    # Some programs write whole numbers as 3.0. Prices such as 3.00 keep their cents.
    is_whole = all(one.removesuffix(".0").lstrip("-").isdigit() for one in clean.values())
    column.type = "integer" if is_whole else "number"
    if is_whole:
        column.cells = [cell.removesuffix(".0") for cell in column.cells]
    column.notes += [f"in {unit}" for unit in units]


def _as_dates(column: CleanColumn, moments: Mapping[str, Moment], usual: str) -> None:
    own = dates.orders_of(moments.values())
    order = _only(own) or usual
    unclear = next((cell for cell, one in moments.items() if one.is_unclear), "")
    if unclear and not order:
        column.doubt = (
            f"{_cited(column, unclear)} could have its day or its month first. "
            'Give date_order="day" or date_order="month" to say which'
        )
        return
    if len(own) > 1:
        column.notes.append("has both dates with the day first and with the month first")
    clean = {cell: one.under(order) for cell, one in moments.items()}
    column.type = "datetime" if any("T" in one for one in clean.values()) else "date"
    if column.type == "datetime":
        clean = {cell: one if "T" in one else f"{one}T00:00:00" for cell, one in clean.items()}
    if words := {cell for cell in set(column.cells) - clean.keys() if cell.lower() not in NO_VALUE}:
        column.type = "text"
    _respell(column, clean | {word: word for word in words})


def _as_booleans(column: CleanColumn) -> None:
    if any(column.cells) and all(not cell or cell.lower() in _BOOLEANS for cell in column.cells):
        column.cells = [_BOOLEANS.get(cell.lower(), "") for cell in column.cells]
        column.type = "boolean"


def _respell(column: CleanColumn, clean: Mapping[str, str]) -> None:
    if blanks := sorted({cell for cell in column.cells if cell and cell not in clean}):
        column.notes.append(f"“{blanks[0]}” is read as empty")
    column.cells = [cell if type(cell) is Number else clean.get(cell, "") for cell in column.cells]


def _only(choices: Iterable[str]) -> str:
    first, *others = list(choices) or [""]
    return "" if others else first


def _cited(column: CleanColumn, cell: str) -> str:
    return f"“{shortened(cell, 40)}” (row {column.cells.index(cell) + 1})"
