"""Images that have been checked, and whose they are."""

from sqlmodel import Session

from slopweb.images import Picture
from slopweb.store import files
from slopweb.store.tables import Blob, ImageRow, Project


def keep(session: Session, owner_id: str, picture: Picture) -> str:
    """Return the image's hash."""
    digest, view = files.put(session, picture.content), files.put(session, picture.view)
    session.flush()
    session.merge(
        ImageRow(
            owner_id=owner_id,
            hash=digest,
            suffix=picture.suffix,
            width=picture.width,
            height=picture.height,
            view=view,
            view_type=picture.view_type,
        )
    )
    return digest


def keep_for_project(session: Session, project_id: str, picture: Picture) -> str:
    return keep(session, session.get_one(Project, project_id).owner_id, picture)


def find(session: Session, account_id: str, digest: str) -> ImageRow | None:
    return session.get(ImageRow, (account_id, digest)) if digest.isalnum() else None


def view(session: Session, account_id: str, digest: str) -> tuple[bytes, str] | None:
    """The small copy, and its media type."""
    image = find(session, account_id, digest)
    return (session.get_one(Blob, image.view).content, image.view_type) if image else None
