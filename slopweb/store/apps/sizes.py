"""Measures what projects take in the database."""

from typing import Any

from sqlalchemy import Text, cast
from sqlmodel import Session, col, func, select

from slopweb.store import tables as t
from slopweb.store.apps import purging

_AT_ONCE = 5000


def of_project(session: Session, project_id: str) -> int:
    """Returns the bytes of its files in all versions, its images, its chat and its Comms.

    A file counts once in a project, and in full in each project that has it.
    """

    def text_in(column: Any, *which: Any) -> int:
        return (
            session.exec(select(func.sum(func.length(cast(column, Text)))).where(*which)).one() or 0
        )

    turn_ids = select(t.TurnRow.id).where(t.TurnRow.project_id == project_id)
    size = text_in(t.EntryRow.entry, col(t.EntryRow.turn_id).in_(turn_ids))
    size += text_in(t.EventRow.payload, t.EventRow.project_id == project_id)
    size += text_in(t.Comm.response, t.Comm.project_id == project_id)
    size += text_in(t.Piece.content, t.Piece.project_id == project_id)
    size += text_in(t.Version.manifest, t.Version.project_id == project_id)
    hashes = sorted(purging.blobs_of(session, project_id))
    for start in range(0, len(hashes), _AT_ONCE):
        these = col(t.Blob.hash).in_(hashes[start : start + _AT_ONCE])
        size += session.exec(select(func.sum(func.length(t.Blob.content))).where(these)).one() or 0
    return size


def of_postgres(session: Session) -> int:
    """Returns the bytes of slopweb's own database, when that is in PostgreSQL."""
    return int(session.scalar(select(func.pg_database_size(func.current_database()))) or 0)
