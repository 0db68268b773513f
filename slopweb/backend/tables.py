"""Reads and edits the rows of one table, for the Data pane. Every cell is text, or None."""

from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

import psycopg
from psycopg.sql import SQL, Composable, Identifier, Literal
from pydantic import BaseModel, Field

from slopweb.backend import catalog, statements
from slopweb.backend.catalog import Table
from slopweb.backend.server import Connection, rows, value
from slopweb.backend.statements import LONGEST_CELL, SqlError
from slopweb.errors import SlopwebError

PAGE = 50
USERS, FILES, OUTBOX = "auth.users", "storage.objects", "slopweb.outbox"

Cells = Mapping[str, str | None]

_COUNTED = 2000
"""A table with more rows than this gets PostgreSQL's estimate."""
_SHOWN_OF = {
    USERS: (
        "id",
        "email",
        "created_at",
        "last_sign_in_at",
        "email_confirmed_at",
        "is_anonymous",
        "raw_user_meta_data",
    ),
    FILES: ("id", "bucket_id", "name", "owner_id", "created_at", "metadata"),
    OUTBOX: ("id", "sent_at", "recipient", "subject", "body", "html", "status", "failure"),
}
"""The system's tables that can be browsed. Passwords' hashes and tokens are left out."""


class Query(BaseModel):
    sort: str = ""
    descending: bool = False
    search: str = Field("", max_length=200)
    offset: int = Field(0, ge=0, le=2**40)
    after: list[str] = []
    """The key of the row before the page. With it, a late page is as quick as the first."""


@dataclass(frozen=True)
class Row:
    key: list[str]
    cells: list[str | None]


@dataclass(frozen=True)
class Page:
    table: Table
    rows: list[Row]
    has_more: bool
    count: int
    is_exact: bool


async def find(connection: Connection, name: str) -> Table:
    schema, plain = name.split(".") if name in _SHOWN_OF else ("public", name)
    for table in await catalog.tables(connection, schema):
        if table.name == plain:
            by_name = {column.name: column for column in table.columns}
            return replace(table, columns=[by_name[one] for one in _SHOWN_OF.get(name, by_name)])
    raise SlopwebError(f"There is no table “{name[:100]}”.")


async def page(connection: Connection, table: Table, query: Query) -> Page:
    key, direction = _key(table), SQL("DESC" if query.descending else "ASC")
    is_sorted = query.sort in (column.name for column in table.columns)
    order = [_sortable(table, query.sort), *key] if is_sorted else key if table.key else []
    source = SQL("{} AS t WHERE {}").format(table.sql, _containing(table, query.search))
    rest: Composable = SQL("true")
    offset = query.offset
    if table.key and not is_sorted and len(query.after) == len(key):
        beyond, offset = SQL("<" if query.descending else ">"), 0
        rest = SQL("({}) {} ({})").format(_commas(key), beyond, _commas(map(Literal, query.after)))
    cells = [SQL("left({}::text, {})").format(_of(one.name), LONGEST_CELL) for one in table.columns]
    select = SQL(
        "SELECT ARRAY[{}]::text[], ARRAY[{}]::text[] FROM {} AND {} {} LIMIT {} OFFSET {}"
    ).format(
        _commas(part + SQL("::text") for part in key),
        _commas(cells),
        source,
        rest,
        SQL("ORDER BY ") + _commas(SQL("{} {}").format(one, direction) for one in order)
        if order
        else SQL(""),
        PAGE + 1,
        offset,
    )
    async with explaining(connection):
        found = [Row(*row) for row in await rows(connection, select)]
        some = SQL("SELECT count(*) FROM (SELECT FROM {} LIMIT {}) AS t").format(source, _COUNTED)
        count = await value(connection, some)
    if not (is_exact := count < _COUNTED) and not query.search:
        estimate = "SELECT reltuples::bigint FROM pg_class WHERE oid = %s::regclass"
        count = max(count, await value(connection, estimate, table.sql.as_string()))
    return Page(table, found[:PAGE], len(found) > PAGE, count, is_exact)


async def add(connection: Connection, table: Table, cells: Cells) -> None:
    _require_editable(table, cells)
    cells = await _with_user_ids(connection, table, cells)
    names, values = _commas(map(Identifier, cells)), _commas(map(Literal, cells.values()))
    given = SQL("({}) VALUES ({})").format(names, values) if cells else SQL("DEFAULT VALUES")
    async with explaining(connection):
        await connection.execute(SQL("INSERT INTO {} {}").format(table.sql, given))


async def change(
    connection: Connection, table: Table, key: Sequence[str], cells: Cells, before: Cells
) -> None:
    """Changes cells, unless someone else has changed them since they were read as `before`."""
    _require_editable(table, cells)
    cells = await _with_user_ids(connection, table, cells)
    pairs = _commas(SQL("{} = {}").format(Identifier(name), cell) for name, cell in cells.items())
    same = [
        SQL(" AND {}::text IS NOT DISTINCT FROM {}").format(_of(name), before.get(name))
        for name in cells
    ]
    update = SQL("UPDATE {} AS t SET {} WHERE {}").format(table.sql, pairs, _is_row(table, key))
    async with explaining(connection):
        if not (await connection.execute(update + SQL("").join(same))).rowcount:
            raise SlopwebError("That row has changed since it was shown, so nothing was saved.")


async def delete(connection: Connection, table: Table, key: Sequence[str]) -> None:
    async with explaining(connection):
        await connection.execute(
            SQL("DELETE FROM {} AS t WHERE {}").format(table.sql, _is_row(table, key))
        )


async def file(connection: Connection, object_id: str) -> tuple[str, bytes]:
    """Returns a stored file's name and content."""
    query = "SELECT name, content FROM slopweb.stored WHERE id::text = %s"
    for name, content in await rows(connection, query, object_id.replace("\0", "")):
        return name, content
    raise SlopwebError("That file is no longer there.")


@asynccontextmanager
async def explaining(connection: Connection) -> AsyncIterator[None]:
    """Turns the database's refusal of a statement into an error for its author."""
    try:
        yield
    except psycopg.Error as error:
        if connection.broken:
            raise
        raise SqlError(statements.explained(error)) from error


async def _with_user_ids(connection: Connection, table: Table, cells: Cells) -> Cells:
    """Takes an e-mail address for its user's id, in a column that refers to a user."""
    references = (one for one in table.references if f"{one.schema}.{one.table}" == USERS)
    found = dict(cells)
    for name in (one.columns[0] for one in references if one.to == ["id"]):
        if "@" in (email := (cells.get(name) or "").replace("\0", "").strip()):
            query = "SELECT id::text FROM auth.users WHERE email = lower(%s)"
            if (user := await value(connection, query, email)) is None:
                raise SlopwebError(f"Nobody has signed up here as {email[:100]}.")
            found[name] = user
    return found


def _require_editable(table: Table, cells: Cells) -> None:
    if table.schema != "public" or not cells.keys() <= {column.name for column in table.columns}:
        raise SlopwebError("These cells cannot be edited here.")


def _key(table: Table) -> list[Composable]:
    return [_of(name) for name in table.key or ([] if table.is_view else ["ctid"])]


def _is_row(table: Table, key: Sequence[str]) -> Composable:
    if not key or len(key) != len(_key(table)):
        raise SlopwebError("A view's rows cannot be edited. Edit the table that they come from.")
    return SQL("({}) = ({})").format(_commas(_key(table)), _commas(map(Literal, key)))


def _sortable(table: Table, name: str) -> Composable:
    of = next(column.type for column in table.columns if column.name == name)
    has_order = of.category in "ABDEINST" or of.name == "uuid"
    return _of(name) if has_order else _of(name) + SQL("::text")


def _containing(table: Table, search: str) -> Composable:
    if not search:
        return SQL("true")
    text = SQL("concat_ws(E'\\n', {})").format(_commas(_of(one.name) for one in table.columns))
    return SQL("strpos(lower({}), lower({})) > 0").format(text, search.replace("\0", ""))


def _of(column: str) -> Composable:
    return Identifier("t", column)


def _commas(parts: Iterable[Composable]) -> Composable:
    return SQL(", ").join(parts)
