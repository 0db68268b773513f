"""Copies a project."""

from typing import Any, TypeVar

from sqlmodel import Session, SQLModel, col, select

from slopweb.store import tables as t
from slopweb.store.apps import projects
from slopweb.store.engine.database import allow_long_transaction
from slopweb.store.tables import Project, new_id

Row = TypeVar("Row", t.TurnRow, t.Version, t.EventRow, t.ProjectImage, t.DocumentRow)

_REFERENCES = ("project_id", "turn_id", "parent_id", "after_turn_id")


def duplicate(
    session: Session, original: Project, owner_id: str, title: str, copy_id: str = ""
) -> Project:
    """Copies a project's chat, versions and preview, but no Comms, cost, members, links or site."""

    def rows(table: type[Row], order: Any) -> list[Row]:
        ours = select(table).where(table.project_id == original.id)
        return list(session.exec(ours.order_by(order)))

    def add(row: SQLModel, **changes: Any) -> None:
        fields = row.model_dump()
        renamed = {name: ids[old] for name in _REFERENCES if (old := fields.get(name))}
        session.add(type(row)(**fields | renamed | changes))

    projects.require_room(session, owner_id)
    allow_long_transaction(session)
    turns = rows(t.TurnRow, t.TurnRow.seq)
    copy = Project(id=copy_id or new_id(), owner_id=owner_id, title=title)
    ids = {original.id: copy.id} | {turn.id: new_id() for turn in turns}
    for name in ("last_seq", "preview_revision", "build_problems", "model_id", "instructions"):
        setattr(copy, name, getattr(original, name))
    copy.head_turn_id = ids.get(original.head_turn_id or "")
    session.add(copy)
    session.flush()

    for turn in turns:
        add(turn, id=ids[turn.id], cost_limit=None)
        session.flush()
    add(session.get_one(t.Tree, original.id))
    for version in rows(t.Version, t.Version.number):
        add(version, id=new_id())
    for event in rows(t.EventRow, t.EventRow.seq):
        add(event)
    for image in rows(t.ProjectImage, t.ProjectImage.hash):
        add(image)
    for document in rows(t.DocumentRow, t.DocumentRow.id):
        add(document, id=new_id())
    entries = select(t.EntryRow).join(t.TurnRow).where(t.TurnRow.project_id == original.id)
    for entry in session.exec(entries.order_by(col(t.EntryRow.id))).all():
        add(entry, id=None)
    return copy
