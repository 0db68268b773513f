"""Keeps the index of which change wrote each line, by replaying the versions that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from sqlmodel import Session, col, func, insert, select

from slopweb.store.apps import files, versions
from slopweb.store.chat import turns
from slopweb.store.engine.database import Database
from slopweb.store.tables import EventRow, FileOrigin, Manifest, Version
from slopweb.trajectory import lines
from slopweb.trajectory.diffs import bare_lines
from slopweb.trajectory.events import FileChange, ToolFinished

_NEWEST_FIRST = (col(FileOrigin.version).desc(), col(FileOrigin.number).desc())


class Origins:
    """A project's changes up to its current files: the stored ones, and those found since."""

    def __init__(self, session: Session, project_id: str) -> None:
        self._session = session
        self._project_id = project_id
        self._ours = select(FileOrigin).where(FileOrigin.project_id == project_id)
        last = session.exec(self._ours.order_by(col(FileOrigin.number).desc()).limit(1)).first()
        self._stored, self._version = (last.number, last.version) if last else (0, 0)
        self._new: list[FileOrigin] = []
        self._new_by_path = defaultdict[str, list[FileOrigin]](list)
        self._manifest: Manifest = {}
        self.running_turn_id: str | None = None
        self._replay_versions()
        self.unsaved = list(self._new)
        """The changes to store. Those of a running turn are not among them."""
        if turn := turns.running(session, project_id):
            self.running_turn_id = turn.id
            self._replay(files.listing(session, project_id), turn.id)

    def get(self, number: int) -> FileOrigin:
        if number > self._stored:
            return self._new[number - self._stored - 1]
        return self._session.get_one(FileOrigin, (self._project_id, number))

    def of_file(self, path: str, version: int | None = None) -> FileOrigin:
        """Returns the last change to a file, as of a version. It is change 0 if there was none."""
        version = self._version if version is None else version
        new = (row for row in reversed(self._new_by_path[path]) if row.version <= version)
        stored = self._ours.where(FileOrigin.path == path, FileOrigin.version <= version)
        return (
            next(new, None)
            or self._session.exec(stored.order_by(*_NEWEST_FIRST).limit(1)).first()
            or self._first(path)
        )

    def of_content(self, path: str, blob: str) -> FileOrigin | None:
        """Returns the last change that left a file with this content."""
        new = (row for row in reversed(self._new_by_path[path]) if row.blob == blob)
        stored = self._ours.where(FileOrigin.path == path, FileOrigin.blob == blob)
        found = (
            next(new, None)
            or self._session.exec(stored.order_by(*_NEWEST_FIRST).limit(1)).first()
            or self._first(path)
        )
        return found if found.blob == blob else None

    def of_steps(self, steps: Sequence[int]) -> list[FileOrigin]:
        stored = self._session.exec(self._ours.where(col(FileOrigin.step).in_(steps)))
        return [*stored, *(row for row in self._new if row.step in steps)]

    def paths_changed_after(self, version: int) -> set[str]:
        later = (FileOrigin.project_id == self._project_id, FileOrigin.version > version)
        stored = self._session.exec(select(FileOrigin.path).where(*later).distinct())
        return {*stored, *(row.path for row in self._new if row.version > version)}

    @cached_property
    def _first_files(self) -> Manifest:
        return versions.get(self._session, self._project_id, 0).manifest

    def _first(self, path: str) -> FileOrigin:
        blob = self._first_files.get(path)
        return FileOrigin(project_id=self._project_id, number=0, version=0, path=path, blob=blob)

    def _replay_versions(self) -> None:
        due = select(Version).where(
            Version.project_id == self._project_id, Version.number >= self._version
        )
        in_order = due.order_by(col(Version.number)).execution_options(yield_per=20)
        for version in self._session.exec(in_order):
            if version.number == self._version:
                self._manifest = dict(version.manifest)
            else:
                self._replay(version.manifest, version.turn_id, version)

    def _replay(self, after: Manifest, turn_id: str | None, version: Version | None = None) -> None:
        self._version += 1
        if version and version.restores is not None:
            self._bring_back(version.restores, after)
        for step, change in self._steps(turn_id, version) if turn_id else ():
            # A step that was taken back, by a resend or by the user, no longer fits the files.
            if self._manifest.get(change.old_path or change.path) == change.before:
                self._change(change.path, change.after, step, change.old_path)
        gone = {blob: path for path, blob in self._manifest.items() if path not in after}
        for path, blob in after.items():
            if self._manifest.get(path) != blob:
                self._change(path, blob, old_path=gone.pop(blob, None))
        for path in self._manifest.keys() - after.keys():
            self._change(path, None)

    def _steps(self, turn_id: str, version: Version | None) -> Iterator[tuple[int, FileChange]]:
        """Yields a turn's steps since its last version. One that waited or failed has several."""
        earlier = select(func.max(Version.created_at_ms)).where(
            Version.turn_id == turn_id, col(Version.number) < self._version
        )
        steps = select(EventRow).where(
            EventRow.turn_id == turn_id,
            EventRow.title == ToolFinished.title,
            col(EventRow.at_ms) > (self._session.exec(earlier).one() or 0),
        )
        for event in self._session.exec(steps.order_by(col(EventRow.seq))).all():
            is_due = version is None or event.at_ms <= version.created_at_ms
            if is_due and (change := event.payload.get("change")):
                yield event.seq, FileChange(**change)

    def _bring_back(self, version: int, after: Manifest) -> None:
        for path in sorted(self.paths_changed_after(version)):
            if (then := self.of_file(path, version)).blob == after.get(path):
                self._add(path, then.blob, runs=then.runs)

    def _change(
        self, path: str, blob: str | None, step: int | None = None, old_path: str | None = None
    ) -> None:
        if blob is None:
            self._add(path, None, step=step)
            return
        before = self.of_file(old_path or path)
        if old_path:
            self._add(old_path, None, step=step)
        old, new = (
            bare_lines(files.blob(self._session, one)) if one else [] for one in (before.blob, blob)
        )
        runs = lines.after_change(before.runs, old, new, self._stored + len(self._new) + 1)
        self._add(
            path, blob, step=step, previous=before.number, previous_blob=before.blob, runs=runs
        )

    def _add(self, path: str, blob: str | None, **more: Any) -> None:
        more |= {"number": self._stored + len(self._new) + 1, "version": self._version}
        row = FileOrigin(project_id=self._project_id, path=path, blob=blob, **more)
        self._new.append(row)
        self._new_by_path[path].append(row)
        if blob:
            self._manifest[path] = blob
        else:
            self._manifest.pop(path, None)


async def catch_up(db: Database, project_id: str) -> None:
    await save(db, (await db.read(Origins, project_id)).unsaved)


async def save(db: Database, rows: Sequence[FileOrigin]) -> None:
    """Stores changes that a read has found, unless the index has changed meanwhile."""

    def add(session: Session) -> None:
        last = select(func.max(FileOrigin.number)).where(
            FileOrigin.project_id == rows[0].project_id
        )
        if (session.exec(last).one() or 0) == rows[0].number - 1:
            session.connection().execute(insert(FileOrigin), [row.model_dump() for row in rows])

    if rows:
        await db.write_to(rows[0].project_id, add)
