"""Apps' secrets. They are encrypted at rest, and only functions and sign-in get their values."""

import asyncio
import base64
import json
import re
from collections.abc import Collection, Iterable, Mapping
from urllib.parse import quote

from cachetools import TTLCache
from sqlmodel import Session, col, delete, select

from slopweb.backend.names import AppDatabase, Side
from slopweb.errors import SlopwebError
from slopweb.store.engine import sealing, vault
from slopweb.store.engine.database import Database
from slopweb.store.tables import AppSecret

MOST = 100
LONGEST = 24_000
FRESH_SECONDS = 1
"""How long a function can go on with a value that another process has changed."""

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_OURS = re.compile(r"SUPABASE_\w*|AI_(BASE_URL|API_KEY|MODEL)|MAIL_(URL|API_KEY)")
_SHORTEST_MASKED = 4
_ORDINARY = re.compile(r".{1,7}|[A-Z]?[a-z]{1,14}|[\w.+-]+@[\w.-]+\.[a-z]+|https?://[\w.:-]+/?")
"""A word, an e-mail address or an origin."""


def require_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise SlopwebError("A secret's name is like STRIPE_SECRET_KEY: letters, digits and _.")
    if _OURS.fullmatch(name):
        raise SlopwebError(f"slopweb gives every function {name} itself.")
    if name.startswith("VITE_"):
        raise SlopwebError("A VITE_ variable is for the browser, where nothing is secret.")


def is_needed(name: str) -> bool:
    """Returns whether a function that reads this variable finds nothing, unless it is set."""
    return not _OURS.fullmatch(name) and name not in ("RESEND_API_KEY", "LOVABLE_API_KEY")


class Mask:
    """Takes values out of a text: as they are, and as JSON, a URL or Base64 would have them."""

    def __init__(self, values: Iterable[str]) -> None:
        forms = {form for one in values if len(one) >= _SHORTEST_MASKED for form in _forms(one)}
        longest_first = sorted(forms, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[redacted]", text)


class AppSecrets:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._recent = TTLCache[AppDatabase, Mapping[str, str]](1000, FRESH_SECONDS)

    async def names(self, project_id: str) -> dict[str, dict[str, int]]:
        """Returns when each secret was set, for each side that has it."""
        found: dict[str, dict[str, int]] = {}
        for row in await self._db.read(_rows, project_id):
            found.setdefault(row.name, {})[row.side] = row.set_at_ms
        return found

    async def values(self, database: AppDatabase) -> Mapping[str, str]:
        if (values := self._recent.get(database.live)) is None:
            opened = await self._opened(database.project_id)
            values = {row.name: value for row, value in opened if row.side == database.side}
            self._recent[database.live] = values
        return values

    async def mask(self, project_id: str) -> Mask:
        """Returns the mask for prompts and files. It leaves values that code can have too."""
        values = (value for _, value in await self._opened(project_id))
        return Mask(value for value in values if not _ORDINARY.fullmatch(value))

    async def set(self, project_id: str, name: str, value: str, sides: Collection[Side]) -> None:
        def store(session: Session) -> None:
            if len({name, *(row.name for row in _rows(session, project_id))}) > MOST:
                raise SlopwebError(f"An app can have {MOST} secrets.")
            for side in sides:
                row = AppSecret(project_id=project_id, side=side, name=name, sealed=b"")
                row.sealed = sealing.seal(value.encode(errors="replace"), key, _place(row))
                session.merge(row)

        require_name(name)
        if not 0 < len(value := value.strip()) <= LONGEST:
            raise SlopwebError(f"A secret needs a value, of up to {LONGEST:,} characters.")
        key = await self._key()
        await self._db.write(store)
        self._recent.clear()

    async def delete(self, project_id: str, name: str, sides: Collection[Side]) -> None:
        its = (col(AppSecret.project_id) == project_id) & (col(AppSecret.name) == name)
        statement = delete(AppSecret).where(its, col(AppSecret.side).in_(sides))
        await self._db.write(lambda session: session.exec(statement))
        self._recent.clear()

    async def _opened(self, project_id: str) -> list[tuple[AppSecret, str]]:
        """A secret whose key has been lost counts as not set."""
        rows = await self._db.read(_rows, project_id)
        key = await self._key() if rows else b""
        opened = ((row, sealing.unseal(row.sealed, key, _place(row))) for row in rows)
        return [(row, value.decode()) for row, value in opened if value]

    async def _key(self) -> bytes:
        return await asyncio.to_thread(vault.key, self._db.vault, vault.SECRETS_KEY)


def _rows(session: Session, project_id: str) -> list[AppSecret]:
    ours = select(AppSecret).where(AppSecret.project_id == project_id)
    return list(session.exec(ours.order_by(AppSecret.name)))


def _place(row: AppSecret) -> str:
    return f"{row.project_id} {row.side} {row.name}"


def _forms(value: str) -> list[str]:
    lines = [line for line in value.splitlines() if len(line) >= 16]
    return [value, json.dumps(value)[1:-1], quote(value, safe=""), *_in_base64(value), *lines]


def _in_base64(value: str) -> list[str]:
    """Returns what Base64 makes of a value after any other text, as in `user:VALUE`."""
    content = value.encode()
    shifted = (base64.b64encode(bytes(n) + content).decode().rstrip("=") for n in range(3))
    cores = (text[start:-1] for text, start in zip(shifted, (0, 2, 3), strict=True))
    return [base64.b64encode(content).decode(), *(core for core in cores if len(core) >= 8)]
