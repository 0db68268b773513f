"""Images that have been checked, and whose they are."""

from sqlmodel import Session, col, exists, func, select

from slopweb.errors import SlopwebError
from slopweb.images import Picture
from slopweb.store.apps import files
from slopweb.store.engine.database import insert_into
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.store.tables import ImageRow, Project, ProjectImage

MAX_UNSENT = 500
"""The most images that one account may have uploaded and not sent."""
UNSENT_DAYS = 7
UNSENT = ~exists().where(col(ProjectImage.hash) == ImageRow.hash)


def keep_upload(session: Session, owner_id: str, picture: Picture) -> str:
    unsent = select(func.count()).select_from(ImageRow).where(ImageRow.owner_id == owner_id, UNSENT)
    if session.exec(unsent).one() >= MAX_UNSENT:
        raise SlopwebError(
            f"You have attached {MAX_UNSENT} images without sending them. "
            f"Send some, or wait: each is dropped after {UNSENT_DAYS} days."
        )
    return keep(session, owner_id, picture)


def keep(session: Session, owner_id: str, picture: Picture) -> str:
    """Stores an image and its small copy, and returns the image's hash."""
    digest, view = files.put(session, picture.content), files.put(session, picture.view)
    image = ImageRow(
        owner_id=owner_id,
        hash=digest,
        suffix=picture.suffix,
        width=picture.width,
        height=picture.height,
        view=view,
        view_type=picture.view_type,
        parts=[keep(session, owner_id, part) for part in picture.parts],
    ).model_dump()
    row = insert_into(session, ImageRow).values(image)
    session.exec(row.on_conflict_do_update(index_elements=["owner_id", "hash"], set_=image))
    return digest


def keep_for_project(session: Session, project_id: str, picture: Picture) -> str:
    digest = keep(session, session.get_one(Project, project_id).owner_id, picture)
    for one in (digest, *(files.blob_hash(part.content) for part in picture.parts)):
        show_in(session, project_id, one)
    return digest


def show_in(session: Session, project_id: str, digest: str) -> None:
    session.merge(ProjectImage(project_id=project_id, hash=digest))


def shown_in(session: Session, project_id: str) -> set[str]:
    return set(session.exec(select(ProjectImage.hash).where(ProjectImage.project_id == project_id)))


def find(session: Session, reader: Reader, digest: str) -> ImageRow | None:
    """Returns the image, if the reader uploaded it or can read a chat that has it."""
    if not digest.isalnum():
        return None
    rows = session.exec(select(ImageRow).where(ImageRow.hash == digest)).all()
    chats = session.exec(select(ProjectImage.project_id).where(ProjectImage.hash == digest)).all()
    accesses = filter(None, (access.find(session, reader, project) for project in chats))
    is_theirs = any(row.owner_id == reader for row in rows)
    may_see = is_theirs or any(
        project_access.role >= Role.CHAT_GUEST for project_access in accesses
    )
    return rows[0] if rows and may_see else None


def view(session: Session, reader: Reader, digest: str) -> tuple[bytes, str] | None:
    """Returns an image's small copy and its media type, if the reader may see it."""
    image = find(session, reader, digest)
    return (files.blob(session, image.view), image.view_type) if image else None
