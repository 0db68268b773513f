"""Reads a CSV file into rows of one table, whose columns say what each cell is."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from slopweb.backend import limits
from slopweb.backend.catalog import Column, Table
from slopweb.documents.results import Document, UnreadableError
from slopweb.documents.tables import dates, delimited, numbers
from slopweb.documents.tables.delimited import Line
from slopweb.errors import SlopwebError

__all__ = ["FORMULA", "CsvError", "Line", "Sheet", "read"]

FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]|'*[\t\r]")  # noqa: RUF001
"""The start of a cell that a spreadsheet would run. An export puts an apostrophe before it."""

_LINES_FOR_HEADER = 20


class CsvError(SlopwebError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Nothing was imported. {cause}")


@dataclass(frozen=True)
class Sheet:
    columns: list[Column]
    lines: list[Line]
    """Each cell is in a form that PostgreSQL reads. An empty one has no value."""


def read(content: bytes, table: Table) -> Sheet:
    if len(content) > limits.UPLOAD_BYTES:
        raise CsvError(f"A CSV file can have at most {limits.UPLOAD_BYTES // 10**6} MB.")
    try:
        return _sheet(Document(content, ".csv").text(), table)
    except UnreadableError as error:
        raise CsvError(f"The file {error}") from None


def _sheet(text: str, table: Table) -> Sheet:
    by_name = {_plain(one.name): one for one in table.columns} | {c.name: c for c in table.columns}

    def column_of(heading: str) -> Column | None:
        return by_name.get(heading) or by_name.get(_plain(heading))

    delimiter, (number, header) = _header(text, table, column_of)
    if unknown := [one for one in header if one.strip() and not column_of(one)]:
        raise CsvError(f"{table.name} has no column “{unknown[0][:80]}”. {_columns_of(table)}")
    places = {at: found for at, one in enumerate(header) if (found := column_of(one))}
    if len({column.name for column in places.values()}) < len(places):
        raise CsvError(f"The header, on line {number}, names a column twice.")

    lines = [
        one
        for one in delimited.records(text, delimiter)
        if one[0] > number and any(map(str.strip, one[1]))
    ]
    width = max(places) + 1
    for at, cells in lines:
        if len(cells) < width or any(c.strip() for n, c in enumerate(cells) if n not in places):
            raise CsvError(
                f"Line {at} has {len(cells)} cells, under {len(places)} headings. "
                f"A cell with “{delimiter}” in it needs quotes around it."
            )
    given = {at: column for at, column in places.items() if not column.is_generated}
    readers = {at: _reader(one, [c[at] for _, c in lines], delimiter) for at, one in given.items()}
    converted = [(n, [reader(cells[at]) for at, reader in readers.items()]) for n, cells in lines]
    return Sheet(list(given.values()), converted)


def _header(text: str, table: Table, column_of: Callable[[str], Column | None]) -> tuple[str, Line]:
    """Returns the delimiter and the line that name the most columns. A title can be above it."""
    candidates = [
        (delimiter, line)
        for delimiter in reversed(delimited.DELIMITERS)
        for line in itertools.islice(
            delimited.records(text, delimiter, strict=False), _LINES_FOR_HEADER
        )
    ]

    def named(candidate: tuple[str, Line]) -> int:
        return sum(bool(column_of(cell[:200])) for cell in candidate[1][1][:2000])

    best = max(candidates, key=named, default=None)
    if best is None or not named(best):
        raise CsvError(f"No line near the top names the columns. {_columns_of(table)}")
    return best


def _reader(column: Column, cells: Sequence[str], delimiter: str) -> Callable[[str], str]:
    """Returns what reads one column's cells. The whole column settles what one cell leaves open."""
    if column.type.is_number:
        return _respelling(_numbers(column, cells, delimiter))
    if column.type.category == "D" and not column.type.is_array:
        return _respelling(_dates(column, cells))
    if column.type.category == "S":
        return _unescaped
    return lambda cell: _unescaped(cell).strip()


def _respelling(clean: dict[str, str]) -> Callable[[str], str]:
    """A cell that is not understood stays, for PostgreSQL to read or to refuse."""
    return lambda cell: clean.get(cell) or cell.strip()


def _numbers(column: Column, cells: Sequence[str], delimiter: str) -> dict[str, str]:
    amounts = {cell: one for cell in dict.fromkeys(cells) if (one := numbers.amount(cell.strip()))}
    units = sorted({one.unit for one in amounts.values()} - {""})
    if len(units) > 1 or "%" in units:
        raise CsvError(f"The column {column.name} has {' and '.join(units)}. Use plain numbers.")
    marks = numbers.marks_of(amounts.values())
    if len(marks) > 1:
        raise CsvError(f"The column {column.name} has decimal commas and decimal points.")
    unclear = [cell for cell, one in amounts.items() if one.is_unclear]
    mark = marks.pop() if marks else _likely_mark(column, unclear, delimiter)
    return {cell: one.under(mark) for cell, one in amounts.items()}


def _likely_mark(column: Column, unclear: Sequence[str], delimiter: str) -> str:
    """Goes by the column's type and the file's delimiter, where the cells leave the mark open."""
    seen = {"," if "," in cell else "." for cell in unclear}
    if column.type.name.startswith("int") and len(seen) == 1:
        return ",.".replace(seen.pop(), "")
    if seen <= {usual := "," if delimiter == ";" else "."}:
        return usual
    raise CsvError(
        f"In the column {column.name}, “{unclear[0].strip()}” could have decimals or thousands. "
        "Save the file without separators for thousands."
    )


def _dates(column: Column, cells: Sequence[str]) -> dict[str, str]:
    moments = {cell: one for cell in dict.fromkeys(cells) if (one := dates.moment(cell.strip()))}
    orders = dates.orders_of(moments.values())
    unclear = next((cell for cell, one in moments.items() if one.is_unclear), "")
    if unclear and len(orders) != 1:
        raise CsvError(
            f"In the column {column.name}, “{unclear.strip()}” could have its day or its month "
            "first. Write dates like 2027-01-31."
        )
    order = min(orders, default="")
    return {cell: one.under(order) for cell, one in moments.items()}


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _columns_of(table: Table) -> str:
    return f"The table's are: {', '.join(column.name for column in table.columns)}."
