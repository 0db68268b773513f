"""The template databases that apps' databases begin as."""

from pathlib import Path

from psycopg.sql import SQL, Identifier

from slopweb.backend.names import OWNER_ROLE
from slopweb.backend.server import Connection, Server, value
from slopweb.backend.sidecar import SOURCE, Sidecar
from slopweb.preview.toolchain import fingerprint, read_files

_SQL = Path(__file__).with_name("sql")
_SYSTEM = ("supabase.sql", "slopweb.sql", "realtime.sql", "schedules.sql")


class Templates:
    def __init__(self, server: Server, sidecar: Sidecar) -> None:
        self._server = server
        self._sidecar = sidecar

    async def bare(self) -> str:
        """Returns the name of the template that dumps are restored into."""
        return (await self._made())[0]

    async def whole(self) -> str:
        """Returns the name of the template with the tables for sign-in, storage and realtime."""
        return (await self._made())[1]

    async def _made(self) -> tuple[str, str]:
        scripts = read_files(_SQL)
        version = fingerprint(scripts | {"lite": (SOURCE / "bun.lock").read_bytes()})
        bare, whole = f"slopweb_bare_{version}", f"slopweb_template_{version}"
        async with self._server.admin() as admin:
            await admin.execute("SELECT pg_advisory_lock(hashtext('slopweb templates'))")
            if not await _exists(admin, whole):
                await admin.execute(scripts["roles.sql"])
                await self._build(admin, bare, "template0", scripts["base.sql"])
                owner = f"SET ROLE {OWNER_ROLE}; SET search_path = public, extensions;".encode()
                system = [owner, await self._sidecar.system_schema(), *map(scripts.get, _SYSTEM)]
                await self._build(admin, whole, bare, b"\n".join(filter(None, system)))
        return bare, whole

    async def _build(self, admin: Connection, name: str, base: str, script: bytes) -> None:
        """Builds a template under another name, so that one with its own name is whole."""
        if await _exists(admin, name):
            return
        draft = Identifier(draft_name := "slopweb_template_draft")
        await admin.execute(SQL("DROP DATABASE IF EXISTS {} (FORCE)").format(draft))
        await admin.execute(
            SQL("CREATE DATABASE {} TEMPLATE {} ENCODING UTF8").format(draft, Identifier(base))
        )
        await admin.execute(SQL("GRANT CREATE ON DATABASE {} TO slopweb_owner").format(draft))
        async with self._server.admin(draft_name) as inside:
            await inside.execute(script)
        await admin.execute(
            SQL(
                "ALTER DATABASE {0} ALLOW_CONNECTIONS false; ALTER DATABASE {0} RENAME TO {1}"
            ).format(draft, Identifier(name))
        )


async def _exists(admin: Connection, name: str) -> bool:
    return bool(await value(admin, "SELECT true FROM pg_database WHERE datname = %s", name))
