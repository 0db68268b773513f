"""Reads a CSV file, as spreadsheets save it, into rows of one table."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from slopweb.backend import limits
from slopweb.backend.catalog import Column, Table
from slopweb.errors import SlopwebError

FORMULA = re.compile(r"'*[\s]*[=+\-@＝＋－＠]|'*[\t\r]")  # noqa: RUF001
"""The start of a cell that a spreadsheet would run. An export puts an apostrophe before it."""

_DELIMITERS = ",;\t|"
_LINES_FOR_HEADER = 20
_GROUPING = re.compile(r"(?<=\d)[\s'’](?=\d{3})")
_UNCLEAR_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DATE = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)\b,?(.*)", re.DOTALL)

csv.field_size_limit(limits.UPLOAD_BYTES)

Line = tuple[int, list[str]]
"""A record, and the number of the line that it begins on."""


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
    text = _decoded(content)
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
        one for one in _records(text, delimiter) if one[0] > number and any(map(str.strip, one[1]))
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


def _decoded(content: bytes) -> str:
    try:
        if b"\0" not in content:
            return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise CsvError("The file is not text in UTF-8. Save it as “CSV UTF-8”.")


def _records(text: str, delimiter: str, *, strict: bool = True) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
    begins = 1
    try:
        for cells in reader:
            yield begins, cells
            begins = reader.line_num + 1
    except csv.Error:
        raise CsvError(f"A quote in line {begins} is not closed, or has text after it.") from None


def _header(text: str, table: Table, column_of: Callable[[str], Column | None]) -> tuple[str, Line]:
    """Returns the delimiter and the line that name the most columns. A title can be above it."""
    candidates = [
        (delimiter, line)
        for delimiter in _DELIMITERS
        for line in itertools.islice(_records(text, delimiter, strict=False), _LINES_FOR_HEADER)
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
        mark = _decimal_mark(column, [_GROUPING.sub("", cell.strip()) for cell in cells], delimiter)
        return lambda cell: _number(_GROUPING.sub("", cell.strip()), mark)
    if column.type.category == "D" and not column.type.is_array:
        is_day_first = _is_day_first(column, [_DATE.fullmatch(cell.strip()) for cell in cells])
        return lambda cell: _date(cell.strip(), is_day_first=is_day_first)
    if column.type.category == "S":
        return _unescaped
    return lambda cell: _unescaped(cell).strip()


def _decimal_mark(column: Column, numbers: Sequence[str], delimiter: str) -> str:
    marked = [number for number in numbers if "," in number or "." in number]
    marks = set()
    for number in (one for one in marked if not _UNCLEAR_NUMBER.fullmatch(one)):
        last = max(",.", key=number.rfind)
        marks.add(last if number.count(last) == 1 else ",.".replace(last, ""))
    if len(marks) > 1:
        raise CsvError(f"The column {column.name} has decimal commas and decimal points.")
    if marks or not marked:
        return marks.pop() if marks else "."
    seen = {number[-4] for number in marked}
    if column.type.name.startswith("int") and len(seen) == 1:
        return ",.".replace(seen.pop(), "")
    if seen == {"."} and delimiter != ";":
        return "."
    if seen == {","} and delimiter == ";":
        return ","
    raise CsvError(
        f"In the column {column.name}, “{marked[0]}” could have decimals or thousands. "
        "Save the file without separators for thousands."
    )


def _number(cell: str, mark: str) -> str:
    whole, point, decimals = cell.replace("−", "-").partition(mark)
    if re.fullmatch(r"[-+]?\d{1,3}([.,]\d{3})+", whole):
        whole = re.sub("[.,]", "", whole)
    return f"{whole}.{decimals}" if point else whole


def _is_day_first(column: Column, dates: Sequence[re.Match[str] | None]) -> bool:
    found = [date for date in dates if date]
    day_first = any(int(date[1]) > 12 or date[2] == "." for date in found)
    month_first = any(int(date[3]) > 12 for date in found)
    unclear = [date for date in found if int(date[1]) != int(date[3])]
    if day_first == month_first and unclear:
        raise CsvError(
            f"In the column {column.name}, “{unclear[0][0][:40]}” could have its day or its month "
            "first. Write dates like 2027-01-31."
        )
    return day_first


def _date(cell: str, *, is_day_first: bool) -> str:
    """PostgreSQL itself reads a date with the month first."""
    date = _DATE.fullmatch(cell)
    if date is None:
        return cell
    day, month = (date[1], date[3]) if is_day_first else (date[3], date[1])
    return f"{month}/{day}/{date[4]}{date[5]}"


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _columns_of(table: Table) -> str:
    return f"The table's are: {', '.join(column.name for column in table.columns)}."
