"""Lets a project's watchers read in one transaction, and ask each question of it only once."""

import asyncio
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.shielding import shield
from slopweb.store.engine.database import Database

T = TypeVar("T")
_Query = Callable[[Session], Any]


class SharedReads:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._gathering: dict[str, tuple[list[_Query], asyncio.Task[list[Any]]]] = {}

    async def read(self, project_id: str, query: Callable[[Session], T]) -> T:
        """Runs `query` with those that are asked for the project in this turn of the event loop."""
        if project_id not in self._gathering:
            self._gathering[project_id] = [], asyncio.create_task(self._run(project_id))
        queries, running = self._gathering[project_id]
        place = len(queries)
        queries.append(query)
        result = (await shield(running))[place]
        if isinstance(result, SlopwebError):
            raise result
        return cast(T, result)

    async def _run(self, project_id: str) -> list[Any]:
        queries, _ = self._gathering.pop(project_id)
        return await self._db.read(lambda session: [_outcome(session, one) for one in queries])


def once(session: Session, query: Callable[..., T], *arguments: Hashable) -> T:
    """Returns a query's result, which the caller must not change, as others may have it too."""
    known = session.info.setdefault("once", {})
    if (key := (query, arguments)) not in known:
        known[key] = query(session, *arguments)
    return cast(T, known[key])


def _outcome(session: Session, query: _Query) -> Any:
    """One reader's refusal is no concern of the others."""
    try:
        return query(session)
    except SlopwebError as refusal:
        return refusal
