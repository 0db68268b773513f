"""A project's two append-only records: events for people, the transcript for the model."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from slopweb.store.tables import EntryRow, EventRow, Project, TurnRow, new_id, now_ms
from slopweb.trajectory.events import Event, Payload
from slopweb.trajectory.transcript import Entry

ENTRY = TypeAdapter(Entry)


def append_event(
    session: Session, turn: TurnRow, payload: Payload, at_ms: int | None = None
) -> None:
    with session.no_autoflush:  # A step's rows are then written in one flush.
        project = session.get_one(Project, turn.project_id)
    project.last_seq += 1
    project.updated_at_ms = now_ms()
    session.add(
        EventRow(
            project_id=project.id,
            seq=project.last_seq,
            id=new_id(),
            turn_id=turn.id,
            at_ms=project.updated_at_ms if at_ms is None else at_ms,
            **stored_event(payload),
        )
    )


def append_entry(session: Session, turn: TurnRow, entry: Entry) -> None:
    session.add(EntryRow(turn_id=turn.id, **stored_entry(entry)))


def stored_event(payload: Payload) -> dict[str, Any]:
    return {"title": payload.title, "payload": payload.model_dump(mode="json", exclude_none=True)}


def stored_entry(entry: Entry) -> dict[str, Any]:
    return {"type": entry.type, "entry": {**asdict(entry), "visibility": entry.visibility}}


def events_after(session: Session, project_id: str, seq: int) -> list[Event]:
    return _events(session, (col(EventRow.project_id) == project_id) & (col(EventRow.seq) > seq))


def first_event(session: Session, turn_id: str) -> Event:
    turn = session.get_one(TurnRow, turn_id)
    return _events(
        session, (col(EventRow.project_id) == turn.project_id) & (col(EventRow.seq) == turn.seq)
    )[0]


def events_of(session: Session, turn_ids: Sequence[str]) -> list[Event]:
    return _events(session, col(EventRow.turn_id).in_(turn_ids))


def transcript(session: Session, project_id: str) -> list[Entry]:
    return [entry for _, entry in numbered_entries(session, project_id)]


def numbered_entries(session: Session, project_id: str) -> list[tuple[int, Entry]]:
    return _numbered(_in_conversation(session, project_id))


def entries_after(session: Session, turn_id: str, number: int) -> list[tuple[int, Entry]]:
    newer = select(EntryRow).where(EntryRow.turn_id == turn_id, col(EntryRow.id) > number)
    return _numbered(session.exec(newer.order_by(col(EntryRow.id))))


def latest_text(session: Session, project_id: str, entry_type: str) -> str | None:
    """Returns the text of the conversation's last entry of this type, if it has one."""
    rows = _in_conversation(session, project_id, col(EntryRow.type) == entry_type)
    return str(rows[-1].entry["text"]) if rows else None


def conversation(session: Session, project_id: str) -> list[str]:
    """Returns the ids of the latest turn's ancestors and its own, oldest first."""
    links = select(TurnRow.id, TurnRow.parent_id).where(TurnRow.project_id == project_id)
    parents = dict(session.exec(links).all())
    line = []
    turn_id = session.get_one(Project, project_id).head_turn_id
    while turn_id:
        line.append(turn_id)
        turn_id = parents[turn_id]
    return line[::-1]


def _in_conversation(
    session: Session, project_id: str, *which: ColumnElement[bool]
) -> list[EntryRow]:
    line = set(conversation(session, project_id))
    ours = select(EntryRow).join(TurnRow).where(TurnRow.project_id == project_id, *which)
    return [row for row in session.exec(ours.order_by(col(EntryRow.id))) if row.turn_id in line]


def _numbered(rows: Iterable[EntryRow]) -> list[tuple[int, Entry]]:
    return [(row.id or 0, ENTRY.validate_python(row.entry)) for row in rows]


def _events(session: Session, which: ColumnElement[bool]) -> list[Event]:
    rows = session.exec(select(EventRow).where(which).order_by(col(EventRow.seq)))
    return [Event.model_validate(row, from_attributes=True) for row in rows]
