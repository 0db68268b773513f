"""Keeps connections to PostgreSQL for another use, as each new one starts a process there."""

import asyncio
from contextlib import suppress
from typing import Any

import psycopg

MOST = 3
_PATIENCE = 5


class SpareConnections:
    """Holds a few idle connections to one database. Nobody ever waits for one, as in a pool."""

    def __init__(self) -> None:
        self._idle: list[psycopg.AsyncConnection[Any]] = []

    async def take(self) -> psycopg.AsyncConnection[Any] | None:
        """Returns a connection that still answers, if there is one."""
        while self._idle:
            if await _runs(connection := self._idle.pop(), ""):
                return connection
        return None

    async def keep(self, connection: psycopg.AsyncConnection[Any]) -> None:
        """Takes a connection back, and gives up its locks and settings, as closing it would."""
        is_idle = connection.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        if is_idle and await _runs(connection, "DISCARD ALL") and len(self._idle) < MOST:
            self._idle.append(connection)
        else:
            await connection.close()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()


async def _runs(connection: psycopg.AsyncConnection[Any], statement: Any) -> bool:
    """Returns whether a statement ran. If not, or if it is cancelled, the connection is closed."""
    has_run = False
    try:
        with suppress(psycopg.Error, TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                await connection.execute(statement, prepare=False)
            has_run = True
    finally:
        if not has_run:
            await connection.close()
    return has_run
