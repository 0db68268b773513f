"""Takes a table's rows out as CSV, and brings a CSV file's rows in."""

import asyncio
import codecs
import csv
import io
from collections.abc import Sequence
from typing import BinaryIO

import psycopg
from psycopg.sql import DEFAULT, SQL, Composable, Composed, Identifier, Literal

from slopweb.backend import csv_reading, statements
from slopweb.backend.catalog import Column, Table
from slopweb.backend.csv_reading import FORMULA, CsvError, Line, Sheet
from slopweb.backend.server import Connection, value
from slopweb.backend.tables import explaining
from slopweb.errors import SlopwebError

_BATCH = 500


async def write(connection: Connection, table: Table, file: BinaryIO) -> None:
    """Writes every row. The mark at the start has Excel read the file as UTF-8."""
    cells = (SQL("t.{}::text").format(Identifier(column.name)) for column in table.columns)
    order = SQL(", ").join(Identifier("t", name) for name in table.key) if table.key else SQL("1")
    select = SQL("SELECT {} FROM {} AS t ORDER BY {}").format(
        SQL(", ").join(cells), table.sql, order
    )
    is_text = [not column.type.is_number for column in table.columns]
    file.write(codecs.BOM_UTF8 + _lines([[_inert(column.name) for column in table.columns]]))
    async with (
        explaining(connection),
        connection.transaction(),
        connection.cursor("rows") as cursor,
    ):
        await cursor.execute(select)
        while batch := await cursor.fetchmany(_BATCH):
            pairs = (zip(row, is_text, strict=True) for row in batch)
            file.write(
                _lines([[_inert(c) if c and text else c for c, text in row] for row in pairs])
            )


async def bring_in(connection: Connection, table: Table, content: bytes) -> int:
    """Adds all of a file's rows, or none. Returns how many."""
    _require_own(table)
    sheet = await asyncio.to_thread(csv_reading.read, content, table)
    await add_rows(connection, table, sheet)
    return len(sheet.lines)


async def add_rows(connection: Connection, table: Table, sheet: Sheet) -> None:
    """Adds all of a sheet's rows, or none."""
    _require_own(table)
    async with explaining(connection), connection.transaction():
        size = await value(connection, "SELECT slopweb.size()")
        for at in range(0, len(sheet.lines), _BATCH):
            await _insert(connection, table, sheet.columns, sheet.lines[at : at + _BATCH])
        for statement in await _moving_sequences(connection, table, sheet.columns):
            await connection.execute(statement)
        await statements.require_room(connection, size)


async def as_sql(connection: Connection, table: Table, sheet: Sheet) -> str:
    """Returns the statements that do what `add_rows` does, for a migration."""
    insert = _inserting(table, sheet.columns, sheet.lines)
    moves = await _moving_sequences(connection, table, sheet.columns)
    return "".join(f"{statement.as_string(connection)};\n" for statement in (insert, *moves))


def _require_own(table: Table) -> None:
    if table.schema != "public" or table.is_view:
        raise SlopwebError("A file can be imported only into one of the app's own tables.")


async def _insert(
    connection: Connection, table: Table, columns: Sequence[Column], lines: Sequence[Line]
) -> None:
    """Inserts lines at once. If that fails, it goes one by one, to name the line at fault."""
    try:
        async with connection.transaction():
            await connection.execute(_inserting(table, columns, lines), prepare=False)
    except psycopg.DatabaseError as error:
        if connection.broken:
            raise
        if len(lines) == 1:
            raise CsvError(f"Line {lines[0][0]}: {statements.explained(error)}") from error
        for line in lines:
            await _insert(connection, table, columns, [line])


def _inserting(table: Table, columns: Sequence[Column], lines: Sequence[Line]) -> Composed:
    tuples = (SQL("({})").format(SQL(", ").join(map(_value, columns, cells))) for _, cells in lines)
    return SQL("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES\n{}").format(
        table.sql, SQL(", ").join(Identifier(one.name) for one in columns), SQL(",\n").join(tuples)
    )


def _value(column: Column, cell: str) -> Composable:
    """An empty cell is NULL where that is allowed, and else the default or an empty text."""
    if cell:
        return Literal(cell)
    if column.is_nullable and not column.has_default:
        return Literal(None)
    return Literal("") if column.type.category == "S" and not column.has_default else DEFAULT


async def _moving_sequences(
    connection: Connection, table: Table, columns: Sequence[Column]
) -> list[Composed]:
    """Returns the statements that keep the app's next row from getting an id that the file used."""
    find = "SELECT pg_get_serial_sequence(%s, %s)"
    move = SQL("SELECT setval({0}, greatest(max({1}), nextval({0}))) FROM {2}")
    return [
        move.format(sequence, Identifier(column.name), table.sql)
        for column in columns
        if (sequence := await value(connection, find, table.sql.as_string(), column.name))
    ]


def _inert(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) else cell


def _lines(rows: Sequence[Sequence[str | None]]) -> bytes:
    csv.writer(buffer := io.StringIO()).writerows(rows)
    return buffer.getvalue().encode()
