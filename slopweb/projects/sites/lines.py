"""Finds the source's file and line for a place in a published script."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlmodel import Session

from slopweb.store.apps import files, sites

_RELEASES = 5
"""How many builds back a tab that was left open can be."""


class Frame(NamedTuple):
    """A place in a stack trace. Its line and column count from 1."""

    script: str
    line: int
    column: int


class Place(NamedTuple):
    version: int
    file: str
    line: int


class Lines:
    """Reads the tables that preview/js/lines.js makes, each when it is first needed."""

    def __init__(self, session: Session, project_id: str) -> None:
        self._session = session
        self._releases = sites.last_published(session, project_id, _RELEASES)
        self._tables: dict[str, tuple[Sequence[str], Sequence[list[int]]]] = {}

    def innermost(self, stack: Iterable[Frame]) -> Place | None:
        """Returns the first place that is in the app's own code."""
        return next(filter(None, map(self._place, stack)), None)

    def _place(self, frame: Frame) -> Place | None:
        key = f"lines:{frame.script}"
        release = next((one for one in self._releases if key in one.manifest), None)
        if release is None:
            return None
        if key not in self._tables:
            self._tables[key] = json.loads(files.blob(self._session, release.manifest[key]))
        paths, runs = self._tables[key]
        _, _, file, line = runs[bisect_right(runs, [frame.line, frame.column, len(paths)]) - 1]
        return Place(release.number, paths[file], line) if line else None
