"""Keeps what functions print, without their secrets, in their app's database."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from slopweb.backend import limits
from slopweb.backend.names import AppDatabase
from slopweb.backend.server import Server
from slopweb.errors import SlopwebError

DELAY = 1.0
"""Seconds for which lines are gathered, so that a call waits for no write."""
LONGEST_LINE = 4000

_MOST_AT_ONCE = 300
_ADD = """
    WITH added AS (
      INSERT INTO slopweb.function_log (at, function, level, text)
      SELECT * FROM unnest(%s::timestamptz[], %s::text[], %s::text[], %s::text[]) RETURNING id
    )
    DELETE FROM slopweb.function_log WHERE id <= (SELECT max(id) FROM added) - %s"""


class Line(NamedTuple):
    at: datetime
    function: str
    level: str
    """It is "log", "error", or "call" for the line that slopweb adds after each call."""
    text: str

    @classmethod
    def now(cls, function: str, level: str, text: str) -> "Line":
        storable = text[:LONGEST_LINE].replace("\0", "").encode(errors="replace").decode()
        return cls(datetime.now(UTC), function, level, storable)

    @property
    def listed(self) -> dict[str, object]:
        about = {"function": self.function, "level": self.level, "text": self.text}
        return {"at_ms": int(self.at.timestamp() * 1000), **about}


class FunctionLog:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._unsaved: dict[AppDatabase, list[Line]] = {}
        self._turn_taking = asyncio.Lock()
        self._saving: asyncio.Task[None] | None = None

    def add(self, database: AppDatabase, line: Line) -> None:
        lines = self._unsaved.setdefault(database, [])
        if len(lines) < _MOST_AT_ONCE:
            lines.append(line)
        elif len(lines) == _MOST_AT_ONCE:
            lines.append(
                line._replace(level="error", text="Lines came too fast. Some are left out.")
            )
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._save_soon())

    async def save(self) -> None:
        async with self._turn_taking:
            unsaved, self._unsaved = self._unsaved, {}
            await self._write(unsaved)

    async def _write(self, unsaved: dict[AppDatabase, list[Line]]) -> None:
        for database, lines in unsaved.items():
            with suppress(SlopwebError):
                async with self._server.connect(database) as connection:
                    columns = map(list, zip(*lines, strict=True))
                    await connection.execute(_ADD, [*columns, limits.LOG_LINES])

    async def close(self) -> None:
        if self._saving:
            await self._saving

    async def _save_soon(self) -> None:
        while self._unsaved:
            await asyncio.sleep(DELAY)
            await self.save()
