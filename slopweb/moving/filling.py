"""Makes the tables, columns, keys and enums that `types.ts` describes and no migration makes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import psycopg

from slopweb.backend import catalog, statements
from slopweb.backend.server import Connection
from slopweb.moving import guessed
from slopweb.moving.described import Relationship, Schema
from slopweb.moving.faults import Cause, Fault
from slopweb.moving.guessed import Guesses, Present
from slopweb.moving.migration_text import Migration
from slopweb.supabase_layout import TYPES

_HEADING = f"""-- Made from {TYPES} when the app moved in, as no migration makes these.
-- That file has no SQL types, defaults or policies, so the types and defaults are guesses.
"""
_STAMPS = re.compile(r"(update|set|handle)_updated_at(_column)?")


class Filling:
    def __init__(self, connection: Connection, schema: Schema, every: Sequence[Migration]) -> None:
        self._connection = connection
        self._schema = schema
        self._sql = " ".join(step.plain for one in every for step in one.steps)
        self._statements: list[str] = []
        self._ever: set[tuple[str, str]] = set()
        self.tables: set[str] = set()
        self.columns: set[tuple[str, str]] = set()
        """The columns that were added to tables of the app's own making."""

    @property
    def has_made(self) -> bool:
        return bool(self.tables or self.columns)

    def note(self, present: Present) -> None:
        """Remembers what there has been. If a migration drops it, `types.ts` is out of date."""
        self._ever |= present.columns

    def take(self) -> bytes:
        """Returns the migration for what has been made since the last call, if anything has."""
        made, self._statements = self._statements, []
        return (_HEADING + "".join(f"\n{one};\n" for one in made)).encode() if made else b""

    async def supply(
        self, failed: Iterable[Fault], migration: Migration, later: Sequence[Migration]
    ) -> bool:
        """Makes one thing for lack of which a statement failed. Returns whether there was one."""
        coming = migration.makes.union(*(one.makes for one in later))
        for fault in (one for one in failed if one.cause == Cause.MISSING):
            guesses, (kind, name) = await self._guesses(), fault.missing
            if kind == "relation" and f"table {name}" not in coming:
                if await self._make_table(guesses, name, coming):
                    return True
            elif kind == "type" and name in self._schema.enums and f"type {name}" not in coming:
                if await self._run([guesses.enum(name)]):
                    return True
            elif kind == "function" and _STAMPS.fullmatch(name):
                is_due = f"function {name}" not in migration.makes
                if is_due and await self._run([guessed.stamping_function(name)]):
                    return True
            elif kind == "column":
                for table in sorted(set(re.findall(r"\w+", fault.step.plain))):
                    is_due = f"column {table}.{name}" not in coming
                    if is_due and await self._add_columns(guesses, table, [name]):
                        return True
        return False

    async def the_rest(self) -> bytes:
        for name, table in self._schema.tables.items():
            guesses = await self._guesses()
            if not await self._make_table(guesses, name, set()):
                await self._add_columns(guesses, name, table.columns)
        present = {one.name: one for one in await catalog.tables(self._connection)}
        for name, table in self._schema.tables.items():
            for one in table.relationships if name in present else ():
                keys = [(other.columns, other.table) for other in present[name].references]
                dropped = rf'drop constraint (if exists )?"?{re.escape(one.name.lower())}\b'
                is_out_of_date = name not in self.tables and re.search(dropped, self._sql)
                if (one.columns, one.table) not in keys and not is_out_of_date:
                    await self._relate(name, one)
        return self.take()

    async def _make_table(self, guesses: Guesses, name: str, coming: set[str]) -> bool:
        table = self._schema.tables.get(name)
        if table is None or name in guesses.present.tables or name in dict(self._ever):
            return False
        # A migration that adds a column knows its type and its default.
        without = {one for one in table.columns if f"column {name}.{one}" in coming}
        if is_made := await self._run(guesses.table(name, without)):
            self.tables.add(name)
        return is_made

    async def _add_columns(self, guesses: Guesses, name: str, wanted: Iterable[str]) -> bool:
        if name not in self._schema.tables or name not in guesses.present.tables:
            return False
        absent = self._schema.tables[name].columns.keys() - guesses.present.tables[name].keys()
        names = [one for one in wanted if one in absent and (name, one) not in self._ever]
        is_made = bool(names) and await self._run(guesses.columns(name, names))
        if is_made and name not in self.tables:
            self.columns.update((name, one) for one in names)
        return is_made

    async def _relate(self, table: str, one: Relationship) -> None:
        is_unique = one.is_one_to_one and table in self.tables and one.columns != ["id"]
        key = [guessed.foreign_key(table, one), *[guessed.unique(table, one.columns)] * is_unique]
        if not await self._run(key) and one.table in self.tables:
            await self._run([guessed.unique(one.table, one.to), *key])

    async def _guesses(self) -> Guesses:
        return Guesses(self._schema, await Present.of(self._connection), self._sql)

    async def _run(self, made: list[str]) -> bool:
        with suppress(psycopg.DatabaseError):
            async with self._connection.transaction():
                for one in made:
                    await statements.execute(self._connection, one, 0)
            self._statements += made
            return True
        return False
