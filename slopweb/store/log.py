"""A project's two append-only records: events for people, the transcript for the model."""

from collections.abc import Sequence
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
    session.add(EntryRow(turn_id=turn.id, entry=stored_entry(entry)))


def stored_event(payload: Payload) -> dict[str, Any]:
    return {"title": payload.title, "payload": payload.model_dump(mode="json", exclude_none=True)}


def stored_entry(entry: Entry) -> dict[str, Any]:
    return {**asdict(entry), "visibility": entry.visibility}


def events_after(session: Session, project_id: str, seq: int) -> list[Event]:
    return _events(session, (col(EventRow.project_id) == project_id) & (col(EventRow.seq) > seq))


def events_of(session: Session, turn_ids: Sequence[str]) -> list[Event]:
    return _events(session, col(EventRow.turn_id).in_(turn_ids))


def transcript(session: Session, project_id: str) -> list[Entry]:
    in_conversation = col(EntryRow.turn_id).in_(conversation(session, project_id))
    rows = session.exec(select(EntryRow).where(in_conversation).order_by(col(EntryRow.id)))
    return [ENTRY.validate_python(row.entry) for row in rows]


def latest_text(session: Session, project_id: str, entry_type: str) -> str | None:
    """Of the conversation's last entry of that type."""
    in_conversation = col(EntryRow.turn_id).in_(conversation(session, project_id))
    of_type = col(EntryRow.entry)["type"].as_string() == entry_type
    newest = select(EntryRow).where(in_conversation, of_type).order_by(col(EntryRow.id).desc())
    row = session.exec(newest.limit(1)).first()
    return str(row.entry["text"]) if row else None


def conversation(session: Session, project_id: str) -> list[str]:
    """The ids of the latest turn's ancestors and its own, oldest first."""
    links = select(TurnRow.id, TurnRow.parent_id).where(TurnRow.project_id == project_id)
    parents = dict(session.exec(links).all())
    line = []
    turn_id = session.get_one(Project, project_id).head_turn_id
    while turn_id:
        line.append(turn_id)
        turn_id = parents[turn_id]
    return line[::-1]


def _events(session: Session, which: ColumnElement[bool]) -> list[Event]:
    rows = session.exec(select(EventRow).where(which).order_by(col(EventRow.seq)))
    return [Event.model_validate(row, from_attributes=True) for row in rows]
