"""Writes an app's database to a file, and reads it back, with PostgreSQL's own programs.

They log in as the app's owner, so a dump's SQL has no more rights than a migration.
"""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from psycopg.sql import SQL, Identifier

from slopweb.backend import catalog, programs
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import SESSION_OPTIONS, Connection, Server, rows
from slopweb.backend.snapshots import SKIP_PAST_TICKS
from slopweb.errors import SlopwebError
from slopweb.preview.toolchain import Toolchain
from slopweb.processes import ProcessGroup

_OF_THE_TEMPLATE = re.compile(
    rb"\d+; \d+ \d+ (SCHEMA - extensions|EXTENSION - (vector|pgcrypto|uuid-ossp)"
    rb"|COMMENT - (EXTENSION|SCHEMA public))\s"
)
_CHECKS = """SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'c' AND conislocal AND conrelid >= 16384"""
_LEFT_OUT = (b"SET transaction_timeout = 0;", b"SELECT pg_catalog.set_config('search_path', '',")
_MAINTAIN = re.compile(rb"^((?:GRANT|REVOKE) [A-Z,]+),MAINTAIN")
_EXPORTED = ("public.*", "auth.users", "auth.identities")
_PREAMBLE = """-- The rows and users of an app, for a database that has had the app's migrations:
--   psql --single-transaction --set ON_ERROR_STOP=1 --file THIS_FILE DATABASE_URL
-- It replaces the rows of the app's tables. Stored files are not in it.
SET session_replication_role = replica;
"""


class Dumps:
    def __init__(self, server: Server, tools: Toolchain) -> None:
        self._server = server
        self._tools = tools

    async def save(self, database: AppDatabase, path: Path) -> None:
        options = ("--format=custom", "--no-unlogged-table-data", f"--file={path}")
        await self._run("pg_dump", database, *options)

    async def load(self, path: Path, database: AppDatabase) -> None:
        """Restores a dump into a copy of the bare template."""
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            wanted, script = Path(folder, "wanted"), Path(folder, "script")
            await self._run("pg_restore", database, "--list", f"--file={wanted}", str(path))
            await asyncio.to_thread(_rewrite, wanted, _unless_of_the_template)

            async def restore(section: str) -> None:
                options = (f"--section={section}", f"--use-list={wanted}", f"--file={script}")
                await self._run("pg_restore", database, *options, "--no-owner", str(path))
                await asyncio.to_thread(_rewrite, script, _portable)
                whole = ("--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1")
                await self._run("psql", database, *whole, f"--file={script}")

            await restore("pre-data")
            # A check such as `day >= current_date` held when its rows were written, and not now.
            async with self._server.connect(database) as connection:
                checks = await rows(connection, _CHECKS)
                for table, name, _ in checks:
                    drop = SQL("ALTER TABLE {} DROP CONSTRAINT {}")
                    await connection.execute(drop.format(SQL(table), Identifier(name)))
            await restore("data")
            await restore("post-data")
        async with self._server.connect(database) as connection:
            for check in checks:
                await _add_check(connection, *check)
            await connection.execute(SKIP_PAST_TICKS)

    async def save_as_sql(self, database: AppDatabase, path: Path) -> None:
        async with self._server.connect(database) as connection:
            tables = [one.sql for one in await catalog.tables(connection) if not one.is_view]
        clearing = SQL("TRUNCATE {};\n").format(SQL(", ").join(tables)).as_string() * bool(tables)
        await asyncio.to_thread(path.write_text, _PREAMBLE + clearing, "utf-8")
        wanted = [f"--table={pattern}" for pattern in _EXPORTED]
        options = ("--data-only", "--column-inserts", "--rows-per-insert=100", *wanted)
        await self._run("pg_dump", database, *options, append_to=path)
        await asyncio.to_thread(_rewrite, path, _portable)

    async def _run(
        self, program: str, database: AppDatabase, *options: str, append_to: Path | None = None
    ) -> None:
        async with self._server.connect(database) as connection:
            version = connection.info.server_version // 10_000
        # Other users can read a command's arguments, but not its environment.
        url = urlsplit(await self._server.url_of(database, "owner"))
        address = url._replace(netloc=url.netloc.replace(f":{url.password}", "")).geturl()
        env = {"PGPASSWORD": url.password or "", "PGOPTIONS": SESSION_OPTIONS}
        # Without a database, pg_restore writes a script.
        arguments = options if program == "pg_restore" else (f"--dbname={address}", *options)

        def run() -> None:
            with ProcessGroup() as group, (append_to or Path(os.devnull)).open("ab") as output:
                done = subprocess.run(
                    [self._program(program, version), *arguments],
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.PIPE,
                    process_group=group.id,
                )
            if done.returncode:
                cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
                cause = cause.rpartition("ERROR:")[2].strip()
                raise SlopwebError(
                    f"The data of project {database.project_id} was not copied. {cause}"
                )

        await asyncio.to_thread(run)

    def _program(self, name: str, version: int) -> str:
        """Returns our own program, unless the server is too new for it."""
        if version <= programs.VERSION:
            return str(programs.folder(self._tools) / name)
        places = os.pathsep.join([f"/usr/lib/postgresql/{version}/bin", os.environ.get("PATH", "")])
        if found := shutil.which(name, path=places):
            return found
        raise SlopwebError(f"{name} was not found. Install the client of PostgreSQL {version}.")


def _rewrite(path: Path, change: Callable[[Iterator[bytes]], Iterator[bytes]]) -> None:
    with path.open("rb") as lines, (draft := path.with_name(f"{path.name}.new")).open("wb") as file:
        file.writelines(change(lines))
    draft.replace(path)


def _unless_of_the_template(lines: Iterator[bytes]) -> Iterator[bytes]:
    return (line for line in lines if not _OF_THE_TEMPLATE.match(line))


def _portable(lines: Iterator[bytes]) -> Iterator[bytes]:
    """Leaves out the setting and the privilege that came with PostgreSQL 17.

    It also keeps the search path, which the app's own functions rely on as rows are written.
    """
    for line in lines:
        if line.startswith(b"COPY "):
            yield line
            yield from lines
        elif not line.startswith(_LEFT_OUT):
            yield _MAINTAIN.sub(rb"\1", line)


async def _add_check(connection: Connection, table: str, name: str, definition: str) -> None:
    add = SQL("ALTER TABLE {} ADD CONSTRAINT {} {}").format(
        SQL(table), Identifier(name), SQL(definition)
    )
    try:
        await connection.execute(add)
    except psycopg.DatabaseError:
        await connection.execute(add + SQL(" NOT VALID"))
