"""Fills a scratch copy with two users, and with a row of the first in every table."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.sql import SQL, Composed, Identifier, Literal

from slopweb.backend.catalog import Column, Table
from slopweb.backend.server import Connection, rows

ALICE = "a11ce000-0000-4000-8000-000000000001"
"""The user whose rows are at stake. Every id in them is hers, so that they all join."""
BOB = "b0b00000-0000-4000-8000-000000000002"

Row = Mapping[str, str | None]

_KEY = "32000"
_KEPT_PAGES = 50
_NAMES_A_USER = re.compile(r"(^|_)(id|by|user|owner|author|uid)$")
_BY_NAME = {"uuid": ALICE, "json": "{}", "jsonb": "{}", "bytea": "", "inet": "192.0.2.1"}
_BY_CATEGORY = {"N": "1", "B": "true", "S": "Sample", "D": "now", "T": "1 day", "R": "empty"}
_CONSTRAINTS = """SELECT conname FROM pg_constraint
    WHERE conrelid = %s::regclass AND contype IN ('c', 'f', 'x') AND conislocal"""


def email_of(user: str) -> str:
    return f"{user}@example.com"


def claims_of(user: str | None) -> dict[str, str]:
    if user is None:
        return {"role": "anon"}
    return {"role": "authenticated", "sub": user, "email": email_of(user)}


def sample(column: Column, *, is_key: bool = False) -> str | None:
    of = column.type
    if of.is_array:
        return "{}"
    if of.labels:
        return of.labels[0]
    if of.category == "S" and "email" in column.name:
        return email_of(ALICE)
    if is_key or _NAMES_A_USER.search(column.name):
        return {"N": _KEY, "S": ALICE}.get(of.category) or _plain(column)
    return _plain(column)


def row_of(table: Table) -> Row:
    """Returns Alice's row. It leaves out the columns whose defaults say nothing of who she is."""
    keys = {*table.key, *(name for reference in table.references for name in reference.columns)}
    return {
        column.name: sample(column, is_key=column.name in keys)
        for column in table.columns
        if not column.is_generated
        if not column.has_default or column.name in keys or sample(column) == ALICE
    }


def insertion(table: Table, row: Row) -> Composed:
    if not row:
        return SQL("INSERT INTO {} DEFAULT VALUES").format(table.sql)
    names, values = SQL(", ").join(map(Identifier, row)), SQL(", ").join(map(Literal, row.values()))
    return SQL("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE VALUES ({})").format(
        table.sql, names, values
    )


async def fill(connection: Connection, tables: Sequence[Table]) -> None:
    """Also takes away constraints and triggers, so that only privileges and policies refuse."""
    for user in (ALICE, BOB):
        about = json.dumps(dict.fromkeys(("name", "full_name", "username"), user[:8]))
        sign_up = SQL(
            "INSERT INTO auth.users (id, email, email_confirmed_at, raw_user_meta_data) "
            "VALUES ({}, {}, now(), {})"
        ).format(user, email_of(user), about)
        if not await succeeds(connection, sign_up):
            await succeeds(connection, SQL("ALTER TABLE auth.users DISABLE TRIGGER USER"))
            await succeeds(connection, sign_up)
    for table in [one for one in tables if not one.is_view]:
        await loosen(connection, table)
    for table in tables:
        if not table.is_view:
            trim = SQL("DELETE FROM {} WHERE ctid > {}").format(table.sql, f"({_KEPT_PAGES},0)")
            await succeeds(connection, trim)
            await succeeds(connection, insertion(table, row_of(table)))
    for table in [one for one in tables if one.is_view]:
        await succeeds(connection, SQL("REFRESH MATERIALIZED VIEW {}").format(table.sql))


async def loosen(connection: Connection, table: Table) -> None:
    constraints = await rows(connection, _CONSTRAINTS, table.sql.as_string())
    unknown = [one.name for one in table.columns if not one.is_nullable and sample(one) is None]
    changes = [
        SQL("DISABLE TRIGGER USER"),
        *(SQL("DROP CONSTRAINT {}").format(Identifier(name)) for (name,) in constraints),
        *(SQL("ALTER {} DROP NOT NULL").format(Identifier(name)) for name in unknown),
    ]
    await succeeds(connection, SQL("ALTER TABLE {} {}").format(table.sql, SQL(", ").join(changes)))


async def succeeds(connection: Connection, statement: Any) -> bool:
    with suppress(psycopg.DatabaseError):
        await connection.execute(statement)
        return True
    return False


def _plain(column: Column) -> str | None:
    return _BY_NAME.get(column.type.name, _BY_CATEGORY.get(column.type.category))
