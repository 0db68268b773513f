"""Applies migrations. Each commits together with its record, so none runs twice."""

import hashlib
from collections.abc import Mapping

import psycopg

from slopweb.backend import statements
from slopweb.backend.server import Connection, rows
from slopweb.backend.statements import SqlError

Migrations = Mapping[str, bytes]
"""The content of each migration's file, by its path, in the order that they apply."""
Applied = Mapping[str, str]
"""The SHA-256 of each migration, by its path."""


class MigrationError(SqlError):
    def __init__(self, path: str, cause: SqlError) -> None:
        super().__init__(f"The migration {path} fails. {cause}")
        self.path, self.message, self.line = path, cause.message, cause.line


def digests(migrations: Migrations) -> dict[str, str]:
    return {path: hashlib.sha256(sql).hexdigest() for path, sql in migrations.items()}


async def applied(connection: Connection) -> dict[str, str]:
    return dict(await rows(connection, "SELECT path, digest FROM slopweb.migrations"))


async def pending(connection: Connection, migrations: Migrations) -> Migrations:
    done = await applied(connection)
    return {path: sql for path, sql in migrations.items() if path not in done}


async def apply_one(connection: Connection, path: str, sql: bytes) -> None:
    """Runs and records a migration, in the transaction that the caller has begun."""
    await statements.run(connection, sql.decode("utf-8-sig", "replace"))
    try:
        await connection.execute(
            "INSERT INTO slopweb.migrations VALUES (%s, %s)", [path, digests({path: sql})[path]]
        )
        await connection.execute("SELECT slopweb.finish_migration()")
    except psycopg.ProgrammingError as error:
        raise SqlError(
            f"Leave the schema slopweb as it is. {statements.explained(error)}"
        ) from error


async def apply(connection: Connection, migrations: Migrations) -> None:
    """Applies those that are pending: all or none, where PostgreSQL allows that."""
    wanted = await pending(connection, migrations)
    try:
        await _apply_together(connection, wanted)
    except MigrationError as error:
        # A value that one migration adds to an enum can be used only after a commit.
        cause = error.__cause__ and error.__cause__.__cause__
        if not isinstance(cause, psycopg.errors.UnsafeNewEnumValueUsage):
            raise
        for path, sql in wanted.items():
            await _apply_together(connection, {path: sql})


async def _apply_together(connection: Connection, migrations: Migrations) -> None:
    async with connection.transaction():
        for path, sql in migrations.items():
            try:
                await apply_one(connection, path, sql)
            except SqlError as error:
                raise MigrationError(path, error) from error
