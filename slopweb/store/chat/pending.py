"""Messages that were sent while a turn ran, and that the model has not had yet."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.chat import log, pointers, turns, waits
from slopweb.store.tables import Pending, Project, TurnRow
from slopweb.trajectory.events import MessageAdded, Mode, TurnStarted
from slopweb.trajectory.transcript import Entry

MAX_PENDING = 20

_DUE = (
    select(Project.owner_id, Pending)
    .join(Pending, col(Pending.project_id) == Project.id)
    .join(TurnRow, col(TurnRow.id) == Project.head_turn_id)
    .where(col(TurnRow.status).in_(["completed", "waiting"]), TurnRow.id == Pending.turn_id)
    .where(col(Project.deleted_at_ms).is_(None))
    .order_by(col(Pending.id).desc())
)


def add(session: Session, project: Project, shown: TurnStarted, entry: Entry) -> None:
    if len(of(session, project.id)) >= MAX_PENDING:
        raise SlopwebError(f"{MAX_PENDING} messages are already waiting. Let the model catch up.")
    assert project.head_turn_id is not None
    stored: dict[str, Any] = {"shown": shown.model_dump(), "entry": asdict(entry)}
    session.add(Pending(project_id=project.id, turn_id=project.head_turn_id, **stored))
    project.touch()


def of(session: Session, project_id: str) -> Sequence[Pending]:
    waiting = select(Pending).where(Pending.project_id == project_id)
    return session.exec(waiting.order_by(col(Pending.id))).all()


def take(session: Session, project_id: str, pending_id: int | None) -> tuple[TurnStarted, Entry]:
    row = next((row for row in of(session, project_id) if row.id == pending_id), None)
    if row is None:
        raise SlopwebError("That message has already reached the model.")
    session.delete(row)
    session.get_one(Project, project_id).touch()
    shown, entry = TurnStarted(**row.shown), log.ENTRY.validate_python(row.entry)
    text = pointers.with_fresh_notes(session, project_id, entry.text, shown.pointers)
    return shown, replace(entry, text=text)


def explain(session: Session, pending_id: int | None, refusal: str) -> None:
    """Records why a message could not start a turn, for the chat to show."""
    if (row := session.get(Pending, pending_id)) and row.refusal != refusal:
        row.refusal = refusal
        session.get_one(Project, row.project_id).revision += 1


def deliver(session: Session, lease: turns.Lease, mode: Mode) -> None:
    """Adds the waiting messages to a running turn. One in another mode needs a turn of its own."""
    for row in (row for row in of(session, lease.project_id) if row.turn_id == lease.turn_id):
        if row.shown["mode"] != mode:
            return
        shown, entry = take(session, lease.project_id, row.id)
        added = MessageAdded(
            text=shown.prompt,
            images=shown.images,
            files=shown.files,
            pointers=shown.pointers,
            author=shown.author,
        )
        said = Entry(type="interjection", text=entry.text, attachments=entry.attachments)
        turns.record(session, lease, [added], [said])


def hand_over(session: Session, lease: turns.Lease) -> None:
    """Reassigns the project's other waiting messages to the turn that one of them has begun."""
    for row in of(session, lease.project_id):
        row.turn_id, row.refusal = lease.turn_id, ""


def due(session: Session) -> list[tuple[str, str, int | None]]:
    """Returns the author, project and first message that each completed or waiting turn has left.

    After a stop or a failure they wait for the user. So they do at a limit of cost, which a new
    turn would pass unasked.
    """
    firsts = {
        row.project_id: (row.shown.get("author") or owner_id, row.project_id, row.id)
        for owner_id, row in session.exec(_DUE)
    }
    return [first for one, first in firsts.items() if not waits.is_paused(session, one)]
