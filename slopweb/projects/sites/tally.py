"""Counts visits and errors in memory, and adds them to the database in batches."""

import asyncio
import hashlib
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from sqlmodel import Session

from slopweb.projects.sites.lines import Frame, Lines
from slopweb.store.apps import site_reports
from slopweb.store.apps.site_reports import MOST_ERRORS, MOST_PATHS, OTHER_PATHS
from slopweb.store.engine.database import Database, StorageError
from slopweb.store.tables import Site, SiteError

PACE = 5
"""Seconds between batches."""
LONGEST_PATH, LONGEST_MESSAGE = 200, 300

_MOST_FRAMES = 20
_FRAME = re.compile(r"(/_assets/[\w-]{1,40}\.js):(\d{1,7}):(\d{1,9})", re.ASCII)
_VARYING = re.compile(r"\b[0-9a-f-]*\d[0-9a-f-]*\b|\d+")
"""Numbers and ids, by which one fault's messages differ."""


@dataclass
class _Batch:
    visits: defaultdict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    errors: dict[tuple[str, tuple[Frame, ...]], SiteError] = field(default_factory=dict)


class Tally:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._batches = defaultdict[str, _Batch](_Batch)

    def count_visit(self, project_id: str, path: str) -> None:
        counts, path = self._batches[project_id].visits[site_reports.today()], _page(path)
        counts[path if path in counts or len(counts) < MOST_PATHS else OTHER_PATHS] += 1

    def count_error(self, project_id: str, path: str, message: str, stack: str) -> None:
        errors, message = self._batches[project_id].errors, _plain(message, LONGEST_MESSAGE)
        frames = _FRAME.findall(stack)[:_MOST_FRAMES]
        key = _VARYING.sub("#", message), tuple(Frame(s, int(y), int(x)) for s, y, x in frames)
        if key not in errors and len(errors) < MOST_ERRORS:
            errors[key] = SiteError(project_id=project_id, id="", message=message, path=_page(path))
        if key in errors:
            errors[key].count += 1

    async def keep_storing(self) -> None:
        while True:
            await asyncio.sleep(PACE)
            await self.store()

    async def store(self) -> None:
        for project_id in list(self._batches):
            await self.store_for(project_id)

    async def store_for(self, project_id: str) -> None:
        """Stores what has been counted for one site. If the database is away, that is lost."""
        if batch := self._batches.pop(project_id, None):
            if batch.errors:
                await self._db.read(_place_errors, project_id, batch)
            await self._db.write_to(project_id, _add, project_id, batch)

    async def close(self) -> None:
        with suppress(StorageError):
            await self.store()


def _place_errors(session: Session, project_id: str, batch: _Batch) -> None:
    """Gives each error its line, and the id of its group: those like it, on the same line."""
    lines = Lines(session, project_id)
    for (likeness, stack), error in batch.errors.items():
        if place := lines.innermost(stack):
            error.version, error.file, error.line = place
        error.id = hashlib.sha256(f"{error.file}:{error.line} {likeness}".encode()).hexdigest()[:12]


def _add(session: Session, project_id: str, batch: _Batch) -> None:
    if session.get(Site, project_id) is None:
        return  # A restore has taken the site away.
    for day, counts in batch.visits.items():
        site_reports.add_visits(session, project_id, day, counts)
    if batch.errors:
        site_reports.add_errors(session, project_id, batch.errors.values())


def _page(path: str) -> str:
    """Returns a page's path without its query, which can say who the visitor is."""
    return "/" + _plain(path.partition("?")[0], LONGEST_PATH).strip("/")


def _plain(text: str, longest: int) -> str:
    """Returns the start of a text as one line, with nothing in it that a reader cannot see."""
    words = " ".join(text[:longest].split())
    return words if words.isprintable() else "".join(filter(str.isprintable, words))
