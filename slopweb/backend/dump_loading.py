"""Puts a dump's rows in place of those of the same tables: all of them, or none.

The rows first go into temporary tables that have the dump's columns. From there they are moved
with triggers and foreign keys out of the way, so that their order does not matter.
"""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from slopweb.backend import catalog, statements
from slopweb.backend.catalog import Table
from slopweb.backend.dump_reading import Dump, DumpError, Name, Piece
from slopweb.backend.server import Connection, rows, value
from slopweb.backend.tables import explaining

GUESSED = "Some of its columns were made from types.ts."
"""The comment on a table whose columns may not be in the order that they had at the source."""

_USERS, _IDENTITIES, _BUCKETS = ("auth", "users"), ("auth", "identities"), ("storage", "buckets")
_SYSTEM = re.compile(r"auth|storage|slopweb|cron|net|extensions|information_schema|pg_.*")
_BATCH = 500_000
_TRIGGERS = """
    SELECT format('ALTER TABLE %%s DISABLE TRIGGER %%I', tgrelid::regclass, tgname),
           format('ALTER TABLE %%s ENABLE TRIGGER %%I', tgrelid::regclass, tgname)
    FROM pg_trigger WHERE tgrelid = ANY (%s::regclass[]) AND NOT tgisinternal AND tgenabled = 'O'"""
# A check such as `day >= current_date` held when its rows were written, and not now.
_CONSTRAINTS = """
    SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
           format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s', conrelid::regclass, conname,
                  pg_get_constraintdef(oid) || CASE contype WHEN 'c' THEN ' NOT VALID' ELSE '' END)
    FROM pg_constraint
    WHERE ARRAY[conrelid, confrelid]::regclass[] && %s::regclass[] AND conislocal
      AND connamespace NOT IN ('auth'::regnamespace, 'storage'::regnamespace)
      AND (contype = 'f' OR contype = 'c' AND pg_get_constraintdef(oid) ~* 'now\\(|current_')"""
_MOVE_FORWARD = """SELECT setval(seqrelid, least(%s, seqmax)::bigint) FROM pg_sequence
    WHERE seqrelid = to_regclass(%s)
      AND %s > coalesce(pg_sequence_last_value(seqrelid), seqstart - 1)"""


@dataclass
class Loaded:
    added: dict[str, int] = field(default_factory=dict)
    """How many rows each table got."""
    replaced: int = 0
    """How many rows those tables had before."""
    skipped: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


async def load(connection: Connection, dump: Dump) -> Loaded:
    loaded = Loaded(remarks=list(dump.remarks))
    async with explaining(connection), connection.transaction():
        size = await value(connection, "SELECT slopweb.size()")
        tables = await _targets(connection, dump)
        if not any(dump.tables[name] for name in tables):
            raise DumpError("None of the tables that it has rows for is a table of this app.")
        loaded.skipped += _left_out(dump, tables)
        moves = await _stage_all(connection, dump, tables)
        async with _unguarded(connection, list(tables.values())):
            for name, table in tables.items():
                loaded.replaced += await _clear(connection, name, table)
            for name, move in moves:
                added = (await connection.execute(move)).rowcount
                loaded.added[_shown(name)] = loaded.added.get(_shown(name), 0) + added
        await statements.require_room(connection, size)
        # No rollback takes a sequence back, so these come last, and only go forward.
        await _move_sequences(connection, dump, tables)
        await connection.execute("UPDATE slopweb.state SET schema_stamp = DEFAULT; DISCARD TEMP")
    return loaded


async def _targets(connection: Connection, dump: Dump) -> dict[Name, Table]:
    """Returns the dump's tables that are here and may be filled, with users before identities."""
    found = {}
    for schema in sorted({schema for schema, _ in dump.tables}):
        for table in reversed(await catalog.tables(connection, schema)):
            name = (schema, table.name)
            is_open = name in (_USERS, _IDENTITIES, _BUCKETS) or not _SYSTEM.fullmatch(schema)
            if name in dump.tables and is_open and not table.is_view:
                found[name] = table
    return found


def _left_out(dump: Dump, tables: dict[Name, Table]) -> Iterator[str]:
    others = [name for name, pieces in dump.tables.items() if pieces and name not in tables]
    if unknown := [_shown(name) for name in others if name[0] == "public"]:
        yield f"the rows of tables that the app does not have: {', '.join(unknown)}"
    if ("storage", "objects") in others:
        yield "stored files, as a dump has only their names"
    if rest := [_shown(n) for n in others if n[0] != "public" and n != ("storage", "objects")]:
        yield f"the rows of tables that are not the app's own: {', '.join(rest)}"
    for name, table in tables.items():
        named = {column for columns in dump.tables[name] for column in columns}
        if extra := sorted(named - {column.name for column in table.columns}):
            yield f"columns that {_shown(name)} does not have here: {', '.join(extra)}"
    if dump.not_run:
        kinds = ", ".join(f"{word} ({many:,})" for word, many in dump.not_run.most_common(8))
        yield f"statements that hold no rows: {kinds}"


async def _stage_all(
    connection: Connection, dump: Dump, tables: dict[Name, Table]
) -> list[tuple[Name, Composed]]:
    """Fills the temporary tables, and returns the statements that move their rows."""
    schema = await value(connection, "SELECT slopweb.schema_digest()")
    moves: list[tuple[Name, Composed]] = []
    for name, table in tables.items():
        for named, pieces in dump.tables[name].items():
            columns = named or await _all_columns(connection, table, pieces[0])
            staged = Identifier("pg_temp", f"staged_{len(moves)}")
            moves.append((name, await _stage(connection, table, staged, columns)))
            for batch in _batches(pieces):
                await _fill(connection, staged, batch, _shown(name))
    if await value(connection, "SELECT slopweb.schema_digest()") != schema:
        raise DumpError("A value in it changes the schema, which only a migration may do.")
    return moves


async def _all_columns(connection: Connection, table: Table, piece: Piece) -> Sequence[str]:
    comment = await value(connection, "SELECT obj_description(%s::regclass)", table.sql.as_string())
    if comment == GUESSED or _SYSTEM.fullmatch(table.schema):
        raise DumpError(
            f"Line {piece.line}: the rows of {table.name} do not name their columns, which have "
            "another order here. Make the dump with --column-inserts, or without --inserts."
        )
    return [one.name for one in table.columns if not (piece.is_copy and one.is_generated)]


async def _stage(
    connection: Connection, table: Table, staged: Identifier, columns: Sequence[str]
) -> Composed:
    here = {column.name: column for column in table.columns}
    cells = (
        Identifier(name) if name in here else SQL("NULL::text AS {}").format(Identifier(name))
        for name in columns
    )
    create = SQL("CREATE TABLE {} AS SELECT {} FROM {} WITH NO DATA")
    await connection.execute(create.format(staged, SQL(", ").join(cells), table.sql))
    kept = [Identifier(name) for name in columns if name in here and not here[name].is_generated]
    move = SQL("INSERT INTO {0} ({1}) OVERRIDING SYSTEM VALUE SELECT {1} FROM {2}").format(
        table.sql, SQL(", ").join(kept), staged
    )
    if (table.schema, table.name) != _BUCKETS:
        return move
    updates = SQL(", ").join(SQL("{0} = excluded.{0}").format(name) for name in kept)
    return move + SQL(" ON CONFLICT (id) DO UPDATE SET {}").format(updates)


def _batches(pieces: Sequence[Piece]) -> Iterator[list[Piece]]:
    """Joins INSERTs, as a dump can have one for each row. A COPY stands alone."""
    batch, size = list[Piece](), 0
    for piece in pieces:
        if batch and (piece.is_copy or batch[0].is_copy or size > _BATCH):
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += len(piece.text)
    yield batch


async def _fill(connection: Connection, staged: Identifier, batch: list[Piece], name: str) -> None:
    head = f"INSERT INTO {staged.as_string()} VALUES "
    try:
        if batch[0].is_copy:
            async with connection.cursor().copy(SQL("COPY {} FROM STDIN").format(staged)) as copy:
                await copy.write(batch[0].text)
        else:
            await statements.execute(connection, head + "\n,".join(one.text for one in batch), 0)
    except psycopg.DatabaseError as error:
        if connection.broken:
            raise
        line = _line_of(error, batch, len(head))
        raise DumpError(f"Line {line}, in {name}: {statements.explained(error)}") from error


def _line_of(error: psycopg.Error, batch: list[Piece], head: int) -> int:
    if row := re.search(r"COPY \w+, line (\d+)", error.diag.context or ""):
        return batch[0].line + int(row[1]) - 1
    position = max(0, int(error.diag.statement_position or 0) - head - 1)
    for piece in batch:
        if position < len(piece.text) + 2:
            return piece.line + piece.text.count("\n", 0, position)
        position -= len(piece.text) + 2
    return batch[-1].line


@asynccontextmanager
async def _unguarded(connection: Connection, tables: list[Table]) -> AsyncIterator[None]:
    """Takes triggers and foreign keys away for a while. The keys are checked as they come back.

    A superuser would set `session_replication_role`.
    """
    names = [table.sql.as_string() for table in tables]
    pairs = await rows(connection, _TRIGGERS, names) + await rows(connection, _CONSTRAINTS, names)
    for away, _ in pairs:
        await statements.execute(connection, away, 0)
    yield
    await connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
    for _, back in pairs:
        try:
            await statements.execute(connection, back, 0)
        except psycopg.errors.ForeignKeyViolation as error:
            raise DumpError(
                f"A row of {error.diag.table_name} would refer to one that is not there. "
                f"{error.diag.message_detail} Dump both tables together. Users are in auth.users."
            ) from error


async def _clear(connection: Connection, name: Name, table: Table) -> int:
    if name == _BUCKETS:  # They may hold files.
        return 0
    had: int = await value(connection, SQL("SELECT count(*) FROM {}").format(table.sql))
    # Deleting a user ends their sessions too.
    clear = "DELETE FROM {}" if table.schema == "auth" else "TRUNCATE {}"
    await connection.execute(SQL(clear).format(table.sql))
    return had


async def _move_sequences(connection: Connection, dump: Dump, tables: dict[Name, Table]) -> None:
    last = [
        (Identifier(*name).as_string(), number)
        for name, number in dump.sequences.items()
        if not _SYSTEM.fullmatch(name[0])
    ]
    for table in tables.values():
        for column in (one for one in table.columns if one.type.is_number):
            find = "SELECT pg_get_serial_sequence(%s, %s)"
            if sequence := await value(connection, find, table.sql.as_string(), column.name):
                most = SQL("SELECT max({}) FROM {}").format(Identifier(column.name), table.sql)
                last.append((sequence, await value(connection, most) or 0))
    for sequence, number in last:
        await connection.execute(_MOVE_FORWARD, [number, sequence, number])


def _shown(name: Name) -> str:
    return ".".join(name).removeprefix("public.")
