"""Removes for good what has expired, with the files and images that nothing else has."""

from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, delete, select

from slopweb.store import tables as t
from slopweb.store.apps import documents, images, migration_files, site_reports
from slopweb.store.engine.database import allow_long_transaction
from slopweb.store.people import charges
from slopweb.store.tables import DAY_MS, Project, now_ms
from slopweb.trajectory.events import ToolFinished

KEPT_DAYS = 30

_SHARING = (t.Member, t.Share, t.Site, t.Release, t.AppSecret, t.AppAllowance, t.GitRemote)
_SITE = (t.FormerName, t.SiteImage, t.SiteVisits, t.SiteError)
_WORK = (t.Comm, t.Piece, t.Pending, t.EventRow, t.ProjectImage, t.Version, t.Tree, t.TurnRow)


def expired_with_data(session: Session) -> list[str]:
    """Returns the projects whose databases must be dropped before they are purged."""
    expired = _expired(session, now_ms())
    return [one for one in expired if migration_files.ever_had_backend(session, one)]


def purge(session: Session, as_of_ms: int | None = None) -> None:
    """A project that has expired only since `as_of_ms` stays, as its databases may still exist."""
    for link in (t.Share, t.Invite):
        session.exec(delete(link).where(col(link.expires_at_ms) < now_ms()))
    site_reports.drop_old(session)
    unused = col(t.DeployKey.created_at_ms) < now_ms() - KEPT_DAYS * DAY_MS
    session.exec(delete(t.DeployKey).where(unused))
    forgotten = col(t.ImageRow.kept_at_ms) < now_ms() - images.UNSENT_DAYS * DAY_MS
    unsent: set[str] = set()
    for image in session.exec(select(t.ImageRow).where(images.UNSENT, forgotten)).all():
        unsent |= {image.hash, image.view}
        session.delete(image)
    forgotten = col(t.DocumentRow.kept_at_ms) < now_ms() - images.UNSENT_DAYS * DAY_MS
    for document in session.exec(select(t.DocumentRow).where(documents.UNSENT, forgotten)).all():
        unsent.add(document.hash)
        session.delete(document)

    loose: set[str] = set()
    for project_id in _expired(session, as_of_ms or now_ms()):
        allow_long_transaction(session)
        loose |= blobs_of(session, project_id)
        turn_ids = select(t.TurnRow.id).where(t.TurnRow.project_id == project_id)
        session.exec(delete(t.EntryRow).where(col(t.EntryRow.turn_id).in_(turn_ids)))
        for table in (*_SHARING, *_SITE, t.McpChoice, t.FileOrigin, t.DocumentRow, *_WORK):
            session.exec(delete(table).where(col(table.project_id) == project_id))
        charges.forget_project(session, project_id)
        session.exec(delete(Project).where(col(Project.id) == project_id))
    if loose or unsent:
        allow_long_transaction(session)
        _drop_unused(session, loose, unsent)


def _expired(session: Session, as_of_ms: int) -> Sequence[str]:
    is_expired = col(Project.deleted_at_ms) < as_of_ms - KEPT_DAYS * DAY_MS
    return session.exec(select(Project.id).where(is_expired)).all()


def blobs_of(session: Session, project_id: str) -> set[str]:
    kept = {
        digest
        for table in (t.Version, t.Release)
        for manifest in session.exec(select(table.manifest).where(table.project_id == project_id))
        for digest in manifest.values()
    }
    steps = _blobs_of_steps(session, col(t.EventRow.project_id) == project_id)
    attached = session.exec(
        select(t.DocumentRow.hash).where(t.DocumentRow.project_id == project_id)
    )
    return kept | set(steps) | set(attached) | images.shown_in(session, project_id)


def _blobs_of_steps(session: Session, *which: ColumnElement[bool]) -> Iterator[str]:
    """Yields the hashes of the files before and after each tool step.

    A file that was rewritten within its turn is in no version, but Changes still reads it.
    """
    steps = select(t.EventRow.payload).where(t.EventRow.title == ToolFinished.title, *which)
    for step in session.exec(steps.execution_options(yield_per=500)):
        yield from filter(None, map(step.get("change", {}).get, ("before", "after")))


def _drop_unused(session: Session, blobs: set[str], unsent: set[str]) -> None:
    used = {*_blobs_of_steps(session), *session.exec(select(t.ProjectImage.hash))}
    for column in (t.Version.manifest, t.Release.manifest, t.Tree.current, t.Tree.previewed):
        for manifest in session.exec(select(column)):
            used.update(manifest.values())
    for shown in session.exec(select(t.Pending.shown)):
        used.update(image["hash"] for image in shown["images"])

    for image in session.exec(select(t.ImageRow)).all():
        if image.hash in blobs and image.hash not in used:
            blobs.add(image.view)
            session.delete(image)
    session.flush()
    used.update(*session.exec(select(t.ImageRow.hash, t.ImageRow.view)))
    used.update(session.exec(select(t.DocumentRow.hash)))
    for digest in (blobs | unsent) - used:
        session.exec(delete(t.Blob).where(col(t.Blob.hash) == digest))
