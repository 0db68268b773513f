"""Whole conversations, read out of the log and written into it."""

from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, insert, select

from slopweb.store.apps import versions
from slopweb.store.chat import log, waits
from slopweb.store.tables import EntryRow, EventRow, Project, TurnRow, new_id
from slopweb.trajectory.events import TurnEnded
from slopweb.trajectory.record import Stamped, TurnRecord

_BATCH = 2000


def of(session: Session, project_id: str) -> list[TurnRecord]:
    records = {turn_id: TurnRecord([]) for turn_id in log.conversation(session, project_id)}
    for event in log.events_after(session, project_id, 0):
        if event.turn_id in records:
            records[event.turn_id].events.append(Stamped(event.id, event.at_ms, event.payload))
    entries = select(EntryRow).join(TurnRow).where(TurnRow.project_id == project_id)
    for row in session.exec(entries.order_by(col(EntryRow.id))):
        if row.turn_id in records:
            records[row.turn_id].entries.append(log.ENTRY.validate_python(row.entry))
    return list(records.values())


def append(session: Session, project: Project, branches: Sequence[Sequence[TurnRecord]]) -> None:
    """Appends branches after the project's latest turn. The last becomes the conversation."""
    waits.stop(session, project.id)
    version, root = versions.latest(session, project.id).number, project.head_turn_id
    seq, head = project.last_seq, root
    rows: dict[Any, list[dict[str, Any]]] = {TurnRow: [], EventRow: [], EntryRow: []}
    for branch in branches:
        head = root
        for record in branch:
            ending, turn_id = record.events[-1].payload, new_id()
            assert isinstance(ending, TurnEnded)
            ours = {"project_id": project.id}
            place = {
                "parent_id": head,
                "seq": seq + 1,
                "first_version": version,
                "last_version": version,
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
