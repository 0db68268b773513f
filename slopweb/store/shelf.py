"""What happens to a project as a whole: copying it, and clearing it out once it is long deleted."""

from typing import Any, TypeVar

from sqlmodel import Session, SQLModel, col, delete, select

from slopweb.store import tables as t
from slopweb.store.tables import Project, new_id, now_ms

KEPT_DAYS = 30

Row = TypeVar("Row", bound=SQLModel)


def duplicate(session: Session, original: Project, title: str) -> Project:
    """A copy with its own chat, versions and preview. Comms stay with the calls' own project."""

    def rows(table: type[Row], order: Any) -> list[Row]:
        ours = select(table).where(getattr(table, "project_id") == original.id)  # noqa: B009
        return list(session.exec(ours.order_by(order)))

    def add(row: SQLModel, **changes: Any) -> None:
        fields = row.model_dump()
        renamed = {name: ids[old] for name in _REFERENCES if (old := fields.get(name))}
        session.add(type(row)(**fields | renamed | changes))

    turns = rows(t.TurnRow, t.TurnRow.seq)
    copy = Project(owner_id=original.owner_id, title=title)
    ids = {original.id: copy.id} | {turn.id: new_id() for turn in turns}
    for name in ("last_seq", "preview_revision", "build_problems", "model_id", "instructions"):
        setattr(copy, name, getattr(original, name))
    copy.head_turn_id = ids.get(original.head_turn_id or "")
    session.add(copy)
    session.flush()

    for turn in turns:
        add(turn, id=ids[turn.id])
        session.flush()
    add(session.get_one(t.Tree, original.id))
    for version in rows(t.Version, t.Version.number):
        add(version, id=new_id())
    for event in rows(t.EventRow, t.EventRow.seq):
        add(event)
    entries = select(t.EntryRow).where(col(t.EntryRow.turn_id).in_(_turn_ids(original.id)))
    for entry in session.exec(entries.order_by(col(t.EntryRow.id))).all():
        add(entry, id=None)
    return copy


_REFERENCES = ("project_id", "turn_id", "parent_id", "after_turn_id")


def purge(session: Session) -> None:
    """Remove long-deleted projects for good, with the files that nothing else has."""
    expired = col(Project.deleted_at_ms) < now_ms() - KEPT_DAYS * 86_400_000
    loose: set[str] = set()
    for project_id in session.exec(select(Project.id).where(expired)).all():
        for manifest in session.exec(
            select(t.Version.manifest).where(t.Version.project_id == project_id)
        ):
            loose.update(manifest.values())
        session.exec(delete(t.EntryRow).where(col(t.EntryRow.turn_id).in_(_turn_ids(project_id))))
        for table in (t.Comm, t.Piece, t.Pending, t.EventRow, t.Version, t.Tree, t.TurnRow):
            session.exec(delete(table).where(col(table.project_id) == project_id))
        session.exec(delete(Project).where(col(Project.id) == project_id))
    if not loose:
        return
    for column in (t.Version.manifest, t.Tree.current, t.Tree.previewed):
        for manifest in session.exec(select(column)):
            loose.difference_update(manifest.values())
    loose.difference_update(*session.exec(select(t.ImageRow.hash, t.ImageRow.view)))
    for digest in loose:
        session.exec(delete(t.Blob).where(col(t.Blob.hash) == digest))


def _turn_ids(project_id: str) -> Any:
    return select(t.TurnRow.id).where(t.TurnRow.project_id == project_id)
