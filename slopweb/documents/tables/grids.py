"""Gives the cells of a CSV file, a workbook's sheets or JSON's arrays one form: rows of text."""

import datetime
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from slopweb.documents import office
from slopweb.documents.results import Document, UnreadableError
from slopweb.documents.tables import delimited, padding
from slopweb.documents.tables.delimited import Line
from slopweb.documents.tables.numbers import Number, written_out

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_CELLS = 10_000_000
MAX_COLUMNS = 1_000

_TOO_MANY_CELLS = f"spans more than {MAX_CELLS // 10**6} million cells. Use a smaller table."


@dataclass(frozen=True)
class Grid:
    name: str
    lines: list[Line]
    delimiter: str = ""
    is_hidden: bool = False
    is_bare: bool = False
    """The first line is known to be the header, and all others to be rows."""


def of_document(document: Document) -> list[Grid]:
    if document.suffix == ".json":
        if found := list(of_json(parsed_json(document))):
            return found
        raise UnreadableError("has no array of objects, so it is not a table.")
    if document.suffix in (".xlsx", ".xls", ".ods"):
        return list(_sheets(document.content))
    if document.suffix in (".csv", ".tsv", ".txt"):
        text = document.text()
        delimiter = delimited.delimiter_of(text)
        require_room(text.count(delimiter) + text.count("\n"), 1)
        return [Grid("", list(delimited.records(text, delimiter, trims=True)), delimiter)]
    raise UnreadableError("is not a table. Only CSV, Excel and JSON files are.")


def parsed_json(document: Document) -> Any:
    """Returns the file's value, in which numbers keep their digits."""

    def number(digits: str) -> Number:
        return Number(written_out(digits) if "e" in digits.lower() else digits)

    try:
        return json.loads(
            document.text(), parse_int=Number, parse_float=number, parse_constant=lambda _: None
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise UnreadableError(f"is not valid JSON. At {place}: {error.msg}.") from None
    except RecursionError:
        raise UnreadableError("is nested too deeply. Use a simpler file.") from None


def of_json(value: Any, path: str = "") -> Iterator[Grid]:
    """Yields each array of objects that is not in another array, named by its path."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from of_json(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        keys = list({key: None for item in value for key in item})
        require_room(len(value), len(keys))
        rows = [[_json_cell(item.get(key)) for key in keys] for item in value]
        if any(map(str.strip, keys)):
            yield Grid(path, list(enumerate([keys, *rows])), ",", is_bare=True)


def _json_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else _as_json(value)


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{','.join(f'{_as_json(k)}:{_as_json(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    return value if type(value) is Number else json.dumps(value, ensure_ascii=False)


def _sheets(content: bytes) -> Iterator[Grid]:
    import python_calamine as calamine

    office.check(content)
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(about.name)
            require_room(sheet.height, sheet.width)
            is_hidden = about.visible != calamine.SheetVisibleEnum.Visible
            lines = _lines(sheet, padding.padded_cells(content, about.name))
            yield Grid(about.name, lines, is_hidden=is_hidden)
    except calamine.PasswordError:
        raise UnreadableError(office.LOCKED) from None
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise UnreadableError(_TOO_MANY_CELLS) from None
        advice = "Open it in a spreadsheet, and save it as .xlsx or CSV"
        raise UnreadableError(f"is damaged, or is not a workbook. {advice}.") from None


def _lines(sheet: "CalamineSheet", padded: Iterable[tuple[int, int, int]]) -> list[Line]:
    """Gives each row a text that is merged over several. A number would then count twice."""
    rows = [[_stored_cell(cell) for cell in row] for row in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    for down, across, digits in padded:
        if 0 <= down - top < len(rows) and 0 <= across - left < len(rows[0]):
            cell = rows[down - top][across - left]
            if type(cell) is Number and cell.isdigit() and len(cell) < digits:
                rows[down - top][across - left] = cell.zfill(digits)
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            cell = rows[first - top][column - left]
            for row in rows[first - top : last - top + 1] if type(cell) is str else ():
                row[column - left] = cell
    return list(enumerate(rows, top + 1))


def _stored_cell(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).lower()
        case int() | float():
            # A spreadsheet shows 15 digits. What is beyond them is the noise of binary fractions.
            return Number(written_out(f"{value:.15g}") if value % 1 else int(value))
        case datetime.date() | datetime.time():
            return value.isoformat()
        case datetime.timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def require_room(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UnreadableError(f"has more than {MAX_COLUMNS:,} columns. Use a narrower table.")
    if rows * columns > MAX_CELLS:
        raise UnreadableError(_TOO_MANY_CELLS)
