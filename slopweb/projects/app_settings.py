"""What a project's people set for its functions: their secrets, and their use of the model.

Editors set the preview's secrets. The published app's, and the allowance, are the owner's.
"""

import re
from dataclasses import dataclass

from sqlmodel import Session

from slopweb.backend import app_secrets
from slopweb.backend.backends import Backends
from slopweb.backend.names import Side
from slopweb.errors import SlopwebError
from slopweb.runs.answers import Answers
from slopweb.store.apps import allowances, files
from slopweb.store.chat import waits
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.supabase_layout import FUNCTIONS

_READ = re.compile(rb"""(?:Deno\.env\.get\(\s*["'`]|process\.env\.)(\w+)""")


@dataclass(frozen=True)
class Overview:
    sides: list[Side]
    """Those whose secrets the reader may set."""
    secrets: dict[str, dict[str, int]]
    """When each was set, by side. One that a function reads, and that is not set, has no side."""
    daily_tokens: int
    tokens_today: int


@dataclass(frozen=True)
class AppSettings:
    db: Database
    backends: Backends
    answers: Answers

    async def overview(self, reader: Reader, project_id: str) -> Overview:
        sides = await self._sides(reader, project_id, None)
        read = await self.db.read(_names_in_functions, project_id)
        secrets: dict[str, dict[str, int]] = {name: {} for name in read}
        secrets |= await self.backends.secrets.names(project_id)
        return Overview(sides, secrets, *await self.db.read(allowances.of, project_id))

    async def set_secret(
        self, account_id: str, project_id: str, name: str, value: str, only: Side | None = None
    ) -> None:
        """Sets a secret for each side that the account may, or `only` for one."""
        sides = await self._sides(account_id, project_id, only)
        await self.backends.secrets.set(project_id, name, value, sides)

    async def go_on(self, account_id: str, project_id: str, name: str) -> str | None:
        """Tells a turn that waits for this secret whether it is set. Returns that turn's id."""
        await self._sides(account_id, project_id, None)
        wait = await self.db.read(waits.of, project_id)
        if wait is None or not name or wait.event.secret != name:
            return None
        sides = (await self.backends.secrets.names(project_id)).get(name, {})
        said = f"{name} is set" + ("." if "published" in sides else ", for the preview only.")
        if "preview" not in sides:
            said = f"{name} was not given. Go on, and say what fails until it is set in Data."
        await self.answers.tell(account_id, project_id, wait, said)
        return wait.turn_id

    async def delete_secret(
        self, account_id: str, project_id: str, name: str, only: Side | None = None
    ) -> None:
        sides = await self._sides(account_id, project_id, only)
        if name not in await self.backends.secrets.names(project_id):
            raise SlopwebError(f"The app has no secret {name[:80]}.")
        await self.backends.secrets.delete(project_id, name, sides)

    async def allow_ai(self, account_id: str, project_id: str, daily_tokens: int) -> None:
        await self.db.read(access.require, account_id, project_id, Role.OWNER)
        await self.db.write_to(project_id, allowances.allow, project_id, daily_tokens)

    async def _sides(self, reader: Reader, project_id: str, only: Side | None) -> list[Side]:
        least = Role.OWNER if only == "published" else Role.EDITOR
        role = (await self.db.read(access.require, reader, project_id, least)).role
        return [only] if only else ["preview", "published"] if role == Role.OWNER else ["preview"]


def _names_in_functions(session: Session, project_id: str) -> list[str]:
    listing = files.listing(session, project_id)
    sources = {path: digest for path, digest in listing.items() if path.startswith(FUNCTIONS)}
    code = b"\n".join(files.contents(session, sources).values())
    return sorted(filter(app_secrets.is_needed, {name.decode() for name in _READ.findall(code)}))
