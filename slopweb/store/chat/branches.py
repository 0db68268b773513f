"""Resending an earlier prompt forks the conversation. The files follow the branch that is shown."""

from collections import defaultdict

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.apps import versions
from slopweb.store.chat import log, waits
from slopweb.store.tables import EntryRow, EventRow, Project, TurnRow
from slopweb.trajectory.events import TurnStarted
from slopweb.trajectory.transcript import Entry


def forks(session: Session, project_id: str) -> dict[str, list[str]]:
    """Maps each turn that has alternatives to all of them and itself, oldest first."""
    families = (family for family in _children(session, project_id).values() if len(family) > 1)
    return {turn_id: family for family in families for turn_id in family}


def prompt_of(session: Session, project_id: str, turn_id: str) -> TurnStarted:
    seq = _turn(session, project_id, turn_id).seq
    return TurnStarted(**session.get_one(EventRow, (project_id, seq)).payload)


def prompt_entry(session: Session, project_id: str, turn_id: str) -> Entry:
    """Returns a turn's prompt as the model got it."""
    ours = EntryRow.turn_id == _turn(session, project_id, turn_id).id
    row = session.exec(select(EntryRow).where(ours, EntryRow.type == "prompt")).first()
    assert row is not None
    return log.ENTRY.validate_python(row.entry)


def rewind(session: Session, project: Project, turn_id: str) -> None:
    """Puts the chat and the files back to just before a turn, for another to take its place."""
    turn = _turn(session, project.id, turn_id)
    title = f"Back to version {turn.first_version}, to resend a prompt"
    versions.check_out(session, project.id, turn.first_version, "branch", title)
    project.head_turn_id = turn.parent_id


def switch(session: Session, project: Project, turn_id: str) -> None:
    """Switches to the latest turn that descends from this one, with the files as they were left."""
    waits.stop(session, project.id)
    children = _children(session, project.id)
    last = _turn(session, project.id, turn_id).id
    while children[last]:
        last = children[last][-1]
    by_hand = versions.made_after(session, project.id, [last])
    number = max([session.get_one(TurnRow, last).last_version, *(v.number for v in by_hand)])
    title = f"Back to version {number}, with its branch of the chat"
    versions.check_out(session, project.id, number, "branch", title)
    project.head_turn_id = last


def _turn(session: Session, project_id: str, turn_id: str) -> TurnRow:
    turn = session.get(TurnRow, turn_id) if turn_id.isalnum() else None
    if turn is None or turn.project_id != project_id:
        raise SlopwebError("That prompt is not in this project.")
    return turn


def _children(session: Session, project_id: str) -> dict[str | None, list[str]]:
    links = select(TurnRow.id, TurnRow.parent_id).where(TurnRow.project_id == project_id)
    children = defaultdict(list)
    for turn_id, parent_id in session.exec(links.order_by(col(TurnRow.seq))):
        children[parent_id].append(turn_id)
    return children
