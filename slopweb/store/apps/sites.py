"""Published apps: their addresses, and the builds that have been live there."""

import secrets
from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, select

from slopweb.store.apps import files, versions
from slopweb.store.tables import Manifest, Project, Release, Site, Version, now_ms


def add_release(
    session: Session, project_id: str, number: int, built: Mapping[str, bytes], name: str
) -> None:
    """Stores a build. The first also gives the project its address: `name` and a unique ending."""
    manifest = {path: files.put(session, content) for path, content in built.items()}
    session.merge(Release(project_id=project_id, number=number, manifest=manifest))
    if session.get(Site, project_id) is None:
        session.add(Site(project_id=project_id, label=f"{name}-{secrets.token_hex(4)}"))


def go_live(session: Session, project_id: str, number: int | None) -> None:
    if site := session.get(Site, project_id):
        site.live = number
    if number is not None:
        session.get_one(Release, (project_id, number)).published_at_ms = now_ms()


def releases(session: Session, project_id: str) -> Sequence[tuple[int, str, int]]:
    """Returns each release's number, title and time of publishing, newest version first."""
    its_version = (col(Version.project_id) == project_id) & (col(Version.number) == Release.number)
    listed = select(Release.number, Version.title, Release.published_at_ms).join(
        Version, its_version
    )
    ours = listed.where(Release.project_id == project_id)
    return session.exec(ours.order_by(col(Release.number).desc())).all()


def drop_release(session: Session, project_id: str, number: int) -> None:
    session.delete(session.get_one(Release, (project_id, number)))


def served_at(session: Session, label: str) -> Manifest | None:
    site = _live_site(session, label)
    return session.get_one(Release, (site.project_id, site.live)).manifest if site else None


def live_version(session: Session, label: str) -> Version | None:
    site = _live_site(session, label)
    return versions.get(session, site.project_id, site.live or 0) if site else None


def _live_site(session: Session, label: str) -> Site | None:
    site = session.exec(select(Site).where(Site.label == label)).first()
    if site is None or site.live is None or session.get_one(Project, site.project_id).deleted_at_ms:
        return None
    return site
