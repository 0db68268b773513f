"""Replays an app's migrations on a scratch database, and keeps what can run.

Each migration is first tried and rolled back. What then runs is the file as it will be kept.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

import psycopg

from slopweb.backend import migrations, statements
from slopweb.backend.server import Connection
from slopweb.backend.statements import SqlError
from slopweb.moving import faults, migration_names, verdicts
from slopweb.moving.described import Schema
from slopweb.moving.faults import Cause, Fault
from slopweb.moving.filling import Filling
from slopweb.moving.guessed import Present
from slopweb.moving.migration_text import Migration, Step

_FROM_TYPES = "from_types.sql"


@dataclass(frozen=True)
class Kept:
    name: str
    content: bytes
    original: Migration | None = None
    """None for one that was made from `types.ts`."""
    left_out: Mapping[Step, str] = field(default_factory=dict)


class Replay:
    def __init__(self, connection: Connection, schema: Schema, every: Sequence[Migration]) -> None:
        self._connection = connection
        self._schema = schema
        self._waiting = list(every)
        self._postponed: set[Migration] = set()
        self._has_run: set[str] = set()
        self.filling = Filling(connection, schema, every)
        self.kept: list[Kept] = []
        self.skipped: dict[Migration, str] = {}

    async def run(self, refused: Mapping[str, str]) -> None:
        """Replays all but the `refused` migrations, and then makes what only `types.ts` has."""
        while self._waiting:
            migration = self._waiting.pop(0)
            if reason := refused.get(migration.name) or await self._replay(migration):
                self.skipped[migration] = reason
        if made := await self.filling.the_rest():
            names = [one.name for one in self.kept]
            self.kept.append(Kept(migration_names.named_after(names, _FROM_TYPES), made))

    async def _replay(self, migration: Migration) -> str | None:
        """Applies or postpones a migration, or returns why it is skipped."""
        last = self.kept[-1].original if self.kept else None
        if last and _plain(last) == _plain(migration) != []:
            return f"It repeats {last.name}."
        failed, after = await self._try(migration)
        while await self.filling.supply(failed, migration, self._waiting):
            failed, after = await self._try(migration)
        if made := self.filling.take():
            self.kept.append(Kept(migration_names.named_before(migration.name, _FROM_TYPES), made))

        before = await Present.of(self._connection)
        trial = verdicts.Trial(migration, failed, before, after, self._schema, self._waiting)
        if migration not in self._postponed and (needed := trial.waits_for()):
            self._postponed.add(migration)
            at = self._waiting.index(needed) + 1
            while self._postponed.intersection(self._waiting[at : at + 1]):
                at += 1
            self._waiting.insert(at, migration)
            return None
        if reason := trial.why_skipped(self._has_run, is_incomplete=self.filling.has_made):
            return reason
        left_out = trial.left_out()
        content = migration.without(left_out)
        try:
            async with self._connection.transaction():
                await migrations.apply_one(self._connection, migration.name, content)
        except SqlError as error:
            if self._connection.broken:
                raise
            return f"It fails. {error.message}"
        self.kept.append(Kept(migration.name, content, migration, left_out))
        self._has_run.update(_plain(migration, left_out))
        self.filling.note(after)
        return None

    async def _try(self, migration: Migration) -> tuple[list[Fault], Present]:
        """Returns the statements that fail, and the schema that the others would leave."""
        failed, connection = list[Fault](), self._connection
        async with connection.transaction(force_rollback=True):
            for step in migration.steps:
                if statements.REFUSED.match(step.opening):
                    word = step.opening.split()[0].upper()
                    cause = Cause.PLATFORM if word in ("BEGIN", "START", "COMMIT") else Cause.WRONG
                    failed.append(Fault(step, cause, f"{word} cannot be part of a migration."))
                elif step.sql and not statements.BUILT_IN.match(step.sql):
                    try:
                        async with connection.transaction():
                            await statements.execute(connection, step.sql, 0)
                    except psycopg.Error as error:
                        if connection.broken:
                            message = f"The migration {migration.name} ended its connection."
                            raise SqlError(f"{message} {statements.explained(error)}") from error
                        failed.append(faults.of(step, error))
            await connection.execute("RESET ALL; RESET ROLE")
            return failed, await Present.of(connection)


def _plain(migration: Migration, without: Container[Step] = ()) -> list[str]:
    return [step.plain for step in migration.steps if step not in without]
