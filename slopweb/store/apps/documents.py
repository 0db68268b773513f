"""Attached files that are not pictures, and who may have them."""

from collections.abc import Sequence

from sqlmodel import Session, col, delete, func, select

from slopweb.documents.reading import Description
from slopweb.errors import SlopwebError
from slopweb.store.apps import files, images
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import DocumentRow, Project

MAX_UNSENT = 100
"""The most files that one account may have uploaded and not sent."""
UNSENT = col(DocumentRow.project_id).is_(None)


def keep_upload(
    session: Session, owner_id: str, name: str, content: bytes, description: Description
) -> DocumentRow:
    theirs = (col(DocumentRow.owner_id) == owner_id, UNSENT)
    same = (col(DocumentRow.hash) == files.blob_hash(content), col(DocumentRow.name) == name)
    session.exec(delete(DocumentRow).where(*theirs, *same))
    if session.exec(select(func.count()).where(*theirs)).one() >= MAX_UNSENT:
        raise SlopwebError(
            f"You have attached {MAX_UNSENT} files without sending them. "
            f"Send some, or wait: each is dropped after {images.UNSENT_DAYS} days."
        )
    return _keep(session, owner_id, name, content, description)


def keep_for_project(
    session: Session, project: Project, name: str, content: bytes, description: Description
) -> None:
    show_in(session, project.id, _keep(session, project.owner_id, name, content, description))


def show_in(session: Session, project_id: str, document: DocumentRow) -> None:
    """Gives a project's chat the document. An upload then no longer counts as unsent."""
    ours = _of_project(session, project_id, document.hash)
    if all(other.name != document.name for other in ours):
        fields = document.model_dump(exclude={"id", "project_id"})
        session.add(DocumentRow(project_id=project_id, **fields))
    if document.project_id is None:
        session.delete(document)
    for page in document.pages:
        images.show_in(session, project_id, page)


def in_project(session: Session, project_id: str, digest: str, name: str) -> DocumentRow | None:
    return _best(_of_project(session, project_id, digest), name)


def find(session: Session, reader: Reader, digest: str, name: str) -> DocumentRow | None:
    """Returns the document, if the reader uploaded it or is a member of a project that has it.

    A guest gets none: a link shows what was said about a bank statement, but not the statement.
    """

    def may_read(row: DocumentRow) -> bool:
        if row.project_id is None:
            return row.owner_id == reader
        found = access.find(session, reader, row.project_id)
        return found is not None and found.role >= Role.VIEWER

    if not digest.isalnum():
        return None
    rows = session.exec(select(DocumentRow).where(DocumentRow.hash == digest)).all()
    return _best(list(filter(may_read, rows)), name)


def _keep(
    session: Session, owner_id: str, name: str, content: bytes, description: Description
) -> DocumentRow:
    row = DocumentRow(
        owner_id=owner_id,
        hash=files.put(session, content),
        name=name,
        kind=description.kind,
        suffix=description.suffix,
        label=description.label,
        # PostgreSQL's text cannot hold this character.
        description=description.text.replace("\0", ""),
        pages=[images.keep(session, owner_id, page) for page in description.pictures.values()],
    )
    session.add(row)
    session.flush()
    return row


def _of_project(session: Session, project_id: str, digest: str) -> Sequence[DocumentRow]:
    ours = select(DocumentRow).where(DocumentRow.project_id == project_id)
    return session.exec(ours.where(DocumentRow.hash == digest)).all()


def _best(rows: Sequence[DocumentRow], name: str) -> DocumentRow | None:
    """Prefers the row with this name, as a name's ending decides how the content is read."""
    return max(rows, key=lambda row: (row.name == name, row.project_id is None), default=None)
