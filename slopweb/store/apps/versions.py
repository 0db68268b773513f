"""A project's history. A version is only ever added, so going back destroys nothing."""

from collections.abc import Collection, Sequence
from typing import Literal

from sqlalchemy.orm import defer
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from slopweb.errors import SlopwebError
from slopweb.store.apps import migration_files
from slopweb.store.tables import Manifest, Project, Tree, Version

Kind = Literal["start", "turn", "edit", "restore", "branch", "git"]
"""What made a version. `branch` is the files following the chat to another of its branches."""
KEEPING_MIGRATIONS = ", keeping the published migrations"


def save(
    session: Session,
    project_id: str,
    kind: Kind,
    title: str,
    turn_id: str | None = None,
    restores: int | None = None,
) -> Version:
    """Saves the current files as a version, unless the latest has them. Returns the latest."""
    project, last = session.get_one(Project, project_id), latest(session, project_id)
    manifest = session.get_one(Tree, project_id).current
    if last.manifest != manifest:
        last = Version(
            project_id=project_id,
            number=last.number + 1,
            kind=kind,
            title=title,
            turn_id=turn_id,
            after_turn_id=project.head_turn_id if kind in ("edit", "restore", "git") else None,
            restores=restores,
            manifest=manifest,
        )
        session.add(last)
    project.touch()
    return last


def check_out(session: Session, project_id: str, number: int, kind: Kind, title: str) -> None:
    """Makes a version's files the current ones. A migration that has been published stays."""
    manifest = get(session, project_id, number).manifest
    kept = migration_files.with_published(session, project_id, manifest)
    session.get_one(Tree, project_id).current = kept
    title += KEEPING_MIGRATIONS * (kept != manifest)
    save(session, project_id, kind, title, restores=number)


def before(session: Session, version: Version) -> int:
    """Returns the number of the version that Undo goes back to. A retried turn is undone whole."""
    number = version.number - 1
    while version.turn_id and get(session, version.project_id, number).turn_id == version.turn_id:
        number -= 1
    return number


def get(session: Session, project_id: str, number: int) -> Version:
    wanted = select(Version).where(Version.project_id == project_id, Version.number == number)
    version = session.exec(wanted).first() if 0 <= number < 2**31 else None
    if version is None:
        raise SlopwebError(f"There is no version {number}.")
    return version


def find(session: Session, project_id: str, number: int) -> Version | None:
    """Returns a version without loading its manifest."""
    return session.exec(_listed(project_id).where(Version.number == number)).first()


def latest(session: Session, project_id: str) -> Version:
    newest = select(Version).where(Version.project_id == project_id)
    return session.exec(newest.order_by(col(Version.number).desc()).limit(1)).one()


def latest_number(session: Session, project_id: str) -> int:
    highest = select(func.max(Version.number)).where(Version.project_id == project_id)
    return session.exec(highest).one()


def every(session: Session, project_id: str) -> Sequence[Version]:
    ours = select(Version).where(Version.project_id == project_id)
    return session.exec(ours.order_by(col(Version.number))).all()


def newest(session: Session, project_id: str, limit: int | None = None) -> Sequence[Version]:
    """Returns the project's versions, newest first, without loading their manifests."""
    return session.exec(_listed(project_id).order_by(col(Version.number).desc()).limit(limit)).all()


def made_after(session: Session, project_id: str, turn_ids: Collection[str]) -> Sequence[Version]:
    """Returns the edits, restores and commits that followed these turns, oldest first."""
    own = _listed(project_id).where(col(Version.after_turn_id).in_(turn_ids))
    return session.exec(own.order_by(col(Version.number))).all()


def made_before_turns(session: Session, project_id: str, most: int) -> Sequence[Version]:
    """Returns the latest of the user's own versions in a project with no chat, oldest first."""
    return [version for version in reversed(newest(session, project_id, most)) if version.number]


def manifest_of(session: Session, project_id: str, version_id: str) -> Manifest | None:
    version = session.get(Version, version_id)
    return version.manifest if version and version.project_id == project_id else None


def _listed(project_id: str) -> SelectOfScalar[Version]:
    return select(Version).where(Version.project_id == project_id).options(defer(Version.manifest))  # type: ignore[arg-type]
