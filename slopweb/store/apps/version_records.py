"""A project's versions as a whole, read out for a history file and written in from one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlmodel import Session, col, delete, func, insert, select

from slopweb.store.apps import files, versions
from slopweb.store.tables import Blob, Manifest, Version, new_id
from slopweb.trajectory.record import VersionRecord

_HASHES_A_QUERY = 500
_PATHS_A_BATCH = 20_000

T = TypeVar("T")


def of(session: Session, project_id: str) -> tuple[list[VersionRecord], int]:
    """Returns the versions, oldest first, and how many files they list in all."""
    ours = select(Version).where(Version.project_id == project_id).order_by(col(Version.number))
    records, before, listed = [], Manifest(), 0
    for version in session.exec(ours.execution_options(yield_per=20)):
        record = VersionRecord(
            number=version.number,
            kind=version.kind,
            title=version.title,
            at_ms=version.created_at_ms,
            turn_id=version.turn_id,
            after_turn_id=version.after_turn_id,
            restores=version.restores,
            changes=difference(before, version.manifest),
        )
        records.append(record)
        before, listed = version.manifest, listed + len(version.manifest)
    return records, listed


def difference(before: Manifest, after: Manifest) -> dict[str, str | None]:
    changed = {path: digest for path, digest in after.items() if before.get(path) != digest}
    return {**dict.fromkeys(before.keys() - after.keys()), **changed}


def manifests(records: Iterable[VersionRecord]) -> Iterator[Manifest]:
    manifest = Manifest()
    for record in records:
        manifest = {path: digest for path, digest in (manifest | record.changes).items() if digest}
        yield manifest


def replace_all(
    session: Session,
    project_id: str,
    records: Sequence[VersionRecord],
    contents: Mapping[str, bytes],
) -> None:
    """Gives a project that has just been made these versions, in place of its first."""
    for hashes in _batches(list(contents)):
        files.put_all(session, {digest: contents[digest] for digest in hashes})
    session.exec(delete(Version).where(col(Version.project_id) == project_id))
    _insert(session, project_id, zip(records, manifests(records), strict=True))


def add_unchanged(session: Session, project_id: str, records: Sequence[VersionRecord]) -> None:
    """Adds versions that only tell of something: each has the latest version's files."""
    manifest = versions.latest(session, project_id).manifest
    _insert(session, project_id, ((record, manifest) for record in records))


def size_of(session: Session, hashes: Sequence[str]) -> int:
    total = select(func.coalesce(func.sum(func.length(Blob.content)), 0))
    return sum(
        session.exec(total.where(col(Blob.hash).in_(batch))).one() for batch in _batches(hashes)
    )


def contents_of(session: Session, hashes: Sequence[str]) -> dict[str, bytes]:
    wanted = select(Blob.hash, Blob.content).order_by(col(Blob.hash))
    return {
        digest: content
        for batch in _batches(hashes)
        for digest, content in session.exec(wanted.where(col(Blob.hash).in_(batch)))
    }


def _insert(
    session: Session, project_id: str, rows: Iterable[tuple[VersionRecord, Manifest]]
) -> None:
    """Inserts a few at a time, since all the manifests together can fill the memory."""
    batch: list[dict[str, Any]] = []
    listed = 0
    for record, manifest in rows:
        own = ("number", "kind", "title", "turn_id", "after_turn_id", "restores")
        row = {"id": new_id(), "project_id": project_id, "created_at_ms": record.at_ms}
        batch.append({**row, "manifest": manifest, **{name: getattr(record, name) for name in own}})
        if (listed := listed + len(manifest)) >= _PATHS_A_BATCH:
            session.connection().execute(insert(Version), batch)
            batch, listed = [], 0
    if batch:
        session.connection().execute(insert(Version), batch)


def _batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[at : at + _HASHES_A_QUERY] for at in range(0, len(items), _HASHES_A_QUERY))
