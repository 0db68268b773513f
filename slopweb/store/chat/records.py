"""Whole conversations, read out of the log and written into it."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, insert, select

from slopweb.store.apps import versions
from slopweb.store.chat import log, waits
from slopweb.store.tables import EntryRow, EventRow, Project, TurnRow, new_id
from slopweb.trajectory.events import TurnEnded
from slopweb.trajectory.record import Place, Stamped, TurnRecord

_BATCH = 2000


def of(session: Session, project_id: str) -> list[TurnRecord]:
    """Returns the turns of the branch that is shown."""
    records = every(session, project_id)
    return [records[turn_id] for turn_id in log.conversation(session, project_id)]


def every(session: Session, project_id: str, *, with_entries: bool = True) -> dict[str, TurnRecord]:
    """Returns the turns of all branches by their ids, oldest first."""
    ours = TurnRow.project_id == project_id
    records = {
        row.id: TurnRecord(
            [], place=Place(row.id, row.parent_id, row.first_version, row.last_version)
        )
        for row in session.exec(select(TurnRow).where(ours).order_by(col(TurnRow.seq)))
    }
    for event in log.events_after(session, project_id, 0):
        records[event.turn_id].events.append(Stamped(event.id, event.at_ms, event.payload))
    if with_entries:
        entries = select(EntryRow).join(TurnRow).where(ours).order_by(col(EntryRow.id))
        for row in session.exec(entries):
            records[row.turn_id].entries.append(log.ENTRY.validate_python(row.entry))
    return records


def append(session: Session, project: Project, branches: Sequence[Sequence[TurnRecord]]) -> None:
    """Appends branches after the project's latest turn. The last becomes the conversation.

    A turn that has a place goes there instead.
    """
    waits.stop(session, project.id)
    version, root = versions.latest(session, project.id).number, project.head_turn_id
    seq, head = project.last_seq, root
    rows: dict[Any, list[dict[str, Any]]] = {TurnRow: [], EventRow: [], EntryRow: []}
    for branch in branches:
        head = root
        for record in branch:
            at = record.place or Place(new_id(), head)
            ending, turn_id = record.events[-1].payload, at.id
            assert isinstance(ending, TurnEnded)
            ours = {"project_id": project.id}
            place = {
                "parent_id": at.parent_id,
                "seq": seq + 1,
                "first_version": version if at.first_version is None else at.first_version,
                "last_version": version if at.last_version is None else at.last_version,
            }
            rows[TurnRow].append(
                {
                    "id": turn_id,
                    "status": ending.status,
                    "payer_id": project.owner_id,
                    **ours,
                    **place,
                }
            )
            for event_id, at_ms, payload in record.events:
                seq += 1
                stamp = {"id": event_id, "seq": seq, "turn_id": turn_id, "at_ms": at_ms}
                rows[EventRow].append({**ours, **stamp, **log.stored_event(payload)})
            rows[EntryRow] += [
                {"turn_id": turn_id, **log.stored_entry(entry)} for entry in record.entries
            ]
            head = turn_id
            if len(rows[EventRow]) >= _BATCH:
                _insert(session, rows)
    _insert(session, rows)
    project.last_seq, project.head_turn_id = seq, head
    project.touch()


def _insert(session: Session, rows: dict[Any, list[dict[str, Any]]]) -> None:
    """Inserts the rows in bulk, without ORM objects, since there can be a hundred thousand."""
    for table, values in rows.items():
        if values:
            session.connection().execute(insert(table), values)
            values.clear()
