"""Finds out who can do what, by trying: as a stranger, and as one user against another's rows.

It spoils the database, which must be a scratch copy.
"""

import json
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from slopweb.backend import catalog, limits, sample_rows
from slopweb.backend.access_report import Access, Verb
from slopweb.backend.catalog import Function, Table
from slopweb.backend.sample_rows import ALICE, BOB, Row, claims_of, insertion, sample, succeeds
from slopweb.backend.server import Connection, rows, value

_BYPASSED = """
    WITH RECURSIVE reads (relation, as_owner) AS (
      SELECT %s::regclass::oid, false
      UNION
      SELECT refobjid, relkind = 'm' OR as_owner OR NOT coalesce(
        (SELECT option_value::boolean FROM pg_options_to_table(reloptions)
         WHERE option_name = 'security_invoker'), false)
      FROM reads JOIN pg_class c ON c.oid = relation JOIN pg_rewrite w ON ev_class = relation
      JOIN pg_depend ON objid = w.oid AND refclassid = 'pg_class'::regclass AND refobjid <> relation
    )
    SELECT DISTINCT relation::regclass::text FROM reads JOIN pg_class c ON c.oid = relation
    WHERE as_owner AND relkind IN ('r', 'p')
      AND (relrowsecurity OR NOT has_table_privilege('anon', relation, 'SELECT'))
    ORDER BY 1"""
_IS_GRANTED = """SELECT bool_or(has_any_column_privilege(role, %s, 'SELECT, INSERT, UPDATE'))
    FROM unnest(ARRAY['anon', 'authenticated']) AS role"""
_ALLOWED_COLUMNS = """SELECT attname FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0
      AND has_column_privilege(%s, attrelid, attnum, %s)"""
_WRITES = "SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables"


async def report(connection: Connection) -> list[Access]:
    tables, functions = await catalog.tables(connection), await catalog.functions(connection)
    await sample_rows.fill(connection, tables)
    await connection.execute(f"SET statement_timeout = '{limits.VISITOR_SECONDS}s'")
    found = [await (_view if one.is_view else _table)(connection, one) for one in tables]
    found += [await _function(connection, one) for one in functions]
    return sorted([*found, *await _buckets(connection)], key=lambda access: not access.is_open)


async def bypassed_by(connection: Connection, view: Table) -> str:
    """Names the guarded tables that a view reads with its owner's rights. It changes nothing."""
    return ", ".join(name for (name,) in await rows(connection, _BYPASSED, view.sql.as_string()))


@dataclass(frozen=True)
class _Visitor:
    connection: Connection
    user: str | None

    @asynccontextmanager
    async def acting(self) -> AsyncIterator[None]:
        """Runs statements with the visitor's rights, and takes them back."""
        claims = claims_of(self.user)
        async with self.connection.transaction(force_rollback=True):
            await self.connection.execute(
                "SELECT set_config('role', %s, true), set_config('request.jwt.claims', %s, true)",
                [claims["role"], json.dumps(claims)],
            )
            yield

    async def reaches(self, statement: Composable) -> int:
        """Returns how many rows a statement reads or writes.

        Constraints are checked after policies, so a statement that breaks one was let through.
        """
        try:
            async with self.acting():
                return (await self.connection.execute(statement.as_bytes())).rowcount
        except psycopg.IntegrityError:
            return 2**31
        except psycopg.DatabaseError:
            if self.connection.broken:
                raise
            return 0

    async def verbs(self, table: Table, row: Row) -> tuple[Verb, ...]:
        """Tries each verb on the rows that are not the visitor's own. `row` is one to add."""
        select = SQL("SELECT FROM {} AS t").format(table.sql)
        is_own = SQL("strpos(t::text, {}) > 0").format(self.user or "no one's id")
        own = await self.reaches(select + SQL(" WHERE ") + is_own)
        done: dict[Verb, bool] = {
            "read": await self.reaches(select + SQL(" LIMIT {}").format(own + 1)) > own,
            "add": any([await self.reaches(one) for one in await self._additions(table, row)]),
            "change": any(
                [await self.reaches(one) > own for one in await self._changes(table, row)]
            ),
            "delete": await self.reaches(SQL("DELETE FROM {}").format(table.sql)) > own,
        }
        return tuple(verb for verb, is_done in done.items() if is_done)

    async def _additions(self, table: Table, row: Row) -> list[Composable]:
        allowed = await self._columns(table, "INSERT")
        owners = {name for one in table.references if one.table == "users" for name in one.columns}
        if self.user and owners and owners.isdisjoint(allowed):
            return []  # The row would be the visitor's own, whatever they send.
        hers = {name: cell for name, cell in row.items() if name in allowed}
        nobodys = {name: cell for name, cell in hers.items() if cell != ALICE}
        # Without an owner, a signed-in user's row would become their own by default.
        return [insertion(table, one) for one in ([hers] if self.user else [hers, nobodys])]

    async def _changes(self, table: Table, row: Row) -> list[Composable]:
        """Returns an update of one plain column, and one that also makes the rows the visitor's."""
        allowed = await self._columns(table, "UPDATE")
        columns = [one for one in table.columns if one.name in allowed and not one.is_generated]
        plain = [one for one in columns if one.name not in table.key and sample(one) != ALICE]
        edit = {one.name: sample(one) for one in (plain or columns)[:1]}
        takeover = {name: self.user for name in allowed if row.get(name) == ALICE and self.user}
        return [_update(table, cells) for cells in (edit, takeover) if cells]

    async def _columns(self, table: Table, privilege: str) -> set[str]:
        who = table.sql.as_string(), claims_of(self.user)["role"], privilege
        return {name for (name,) in await rows(self.connection, _ALLOWED_COLUMNS, *who)}


def _update(table: Table, cells: Row) -> Composable:
    pairs = (SQL("{} = {}").format(Identifier(name), cell) for name, cell in cells.items())
    return SQL("UPDATE {} SET {}").format(table.sql, SQL(", ").join(pairs))


async def _both(connection: Connection, table: Table) -> Sequence[tuple[Verb, ...]]:
    row = sample_rows.row_of(table)
    return [await _Visitor(connection, user).verbs(table, row) for user in (None, BOB)]


async def _table(connection: Connection, table: Table) -> Access:
    strangers, users = await _both(connection, table)
    is_granted = await value(connection, _IS_GRANTED, table.sql.as_string())
    is_open = not table.is_protected and (strangers or users or is_granted)
    has_rows = await rows(connection, SQL("SELECT FROM {} LIMIT 1").format(table.sql))
    remark = "" if has_rows else "No row could be made to try it on."
    remark = "Row-level security is off, so no policy guards it." if is_open else remark
    return Access("table", table.name, strangers, users, remark, bool(is_open))


async def _view(connection: Connection, view: Table) -> Access:
    strangers, users = await _both(connection, view)
    name = view.sql.as_string()
    bypassed = await bypassed_by(connection, view)
    shows_alice = await _Visitor(connection, ALICE).reaches(
        SQL("SELECT FROM {} LIMIT 1").format(view.sql)
    )
    # A view that had no rows to try has not shown that it keeps them apart.
    may_leak = (
        strangers or users or (not shows_alice and await value(connection, _IS_GRANTED, name))
    )
    is_open = bool(bypassed and may_leak)
    remark = f"It goes round the policies of {bypassed}, as it is not security_invoker." * is_open
    return Access("view", view.name, strangers, users, remark, is_open)


async def _function(connection: Connection, function: Function) -> Access:
    needed = [one for one in function.arguments if not one.has_default]
    arguments = (SQL("{}::{}").format(sample(one), SQL(one.type.sql)) for one in needed)
    call = SQL("SELECT t::text FROM {}({}) AS t LIMIT 1000").format(
        Identifier("public", function.name), SQL(", ").join(arguments)
    )
    strangers, users = [await _call(_Visitor(connection, user), call) for user in (None, BOB)]
    remark = "It runs with the owner's rights, so only its own code guards the data."
    is_exposed = function.is_definer and bool(strangers or users)
    return Access("function", function.name, strangers, users, remark * is_exposed)


async def _call(visitor: _Visitor, call: Any) -> tuple[Verb, ...]:
    connection = visitor.connection
    try:
        async with visitor.acting():
            before = await value(connection, _WRITES)
            answer = " ".join(text or "" for (text,) in await rows(connection, call))
            done: dict[Verb, bool] = {
                "call": True,
                "read": ALICE in answer,
                "change": await value(connection, _WRITES) != before,
            }
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.RaiseException):
        return ()
    except psycopg.DatabaseError:
        if connection.broken:
            raise
        return ("call",)
    return tuple(verb for verb, is_done in done.items() if is_done)


async def _buckets(connection: Connection) -> list[Access]:
    """Tries each bucket alone, with a file in Alice's folder, as Supabase's guides lay them out."""
    objects = next(t for t in await catalog.tables(connection, "storage") if t.name == "objects")
    await sample_rows.loosen(connection, objects)
    found = []
    for name, is_public in await rows(
        connection, "SELECT id, public FROM storage.buckets ORDER BY 1"
    ):
        hers = {"bucket_id": name, "name": f"{ALICE}/a.png", "owner": ALICE, "owner_id": ALICE}
        await connection.execute("DELETE FROM storage.objects")
        await succeeds(connection, insertion(objects, hers))
        strangers, users = [
            await _Visitor(connection, user).verbs(
                objects, hers | {"name": f"{ALICE}/b.png", "owner": user, "owner_id": user}
            )
            for user in (None, BOB)
        ]
        if is_public:
            strangers = tuple(dict.fromkeys(("read", *strangers)))
        remark = "It is public: a file's address is enough to read it." * bool(is_public)
        found.append(Access("bucket", name, strangers, users, remark))
    return found
