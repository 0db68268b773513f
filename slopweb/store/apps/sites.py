"""Published apps: their addresses, and the builds that have been live there."""

import secrets
from collections.abc import Mapping, Sequence

from sqlmodel import Session, col, select

from slopweb.errors import SlopwebError
from slopweb.store.apps import files
from slopweb.store.tables import (
    FormerName,
    Manifest,
    Project,
    Release,
    Site,
    SiteImage,
    Version,
    now_ms,
)

MOST_FORMER_NAMES = 20


def create(session: Session, project_id: str, name: str) -> Site:
    """Gives a project its address: `name` and a unique ending."""
    session.add(site := Site(project_id=project_id, label=f"{name}-{secrets.token_hex(4)}"))
    return site


def named(session: Session, name: str) -> Site | None:
    """Returns the site that has or had a label, or that has a domain."""
    former = session.get(FormerName, name)
    if former:
        return session.get(Site, former.project_id)
    return session.exec(select(Site).where((Site.label == name) | (Site.domain == name))).first()


def names(session: Session) -> dict[str, str]:
    """Returns the project's id for each label that a site has or had."""
    return {
        label: project_id
        for table in (Site, FormerName)
        for label, project_id in session.exec(select(table.label, table.project_id))
    }


def former_names(session: Session, project_id: str) -> list[str]:
    return sorted(session.exec(select(FormerName.label).where(FormerName.project_id == project_id)))


def rename(session: Session, site: Site, label: str) -> None:
    """Changes a site's label. The old one stays the site's, if anything was ever published."""
    if label == site.label:
        return
    if (holder := named(session, label)) and holder.project_id != site.project_id:
        raise SlopwebError(f"Another app has the name “{label}”, or once had it. Choose another.")
    if former := session.get(FormerName, label):
        session.delete(former)
    elif len(former_names(session, site.project_id)) >= MOST_FORMER_NAMES:
        raise SlopwebError(
            f"A site can have {MOST_FORMER_NAMES} former names. Go back to one of those."
        )
    if releases(session, site.project_id):
        session.add(FormerName(label=site.label, project_id=site.project_id))
    site.label = label


def give_domain(session: Session, site: Site, domain: str) -> None:
    """Gives a site a domain that was just proved. A site that proved it earlier loses it."""
    if holder := named(session, domain):
        holder.domain, holder.wanted_domain = None, holder.wanted_domain or domain
        session.flush()
    site.domain, site.wanted_domain = domain, None


def add_release(
    session: Session, project_id: str, number: int, built: Mapping[str, bytes], name: str
) -> None:
    """Stores a build. The first also gives the project its address, if it has none."""
    manifest = files.put_all(session, built)
    session.merge(Release(project_id=project_id, number=number, manifest=manifest))
    if session.get(Site, project_id) is None:
        create(session, project_id, name)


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


def live_release(session: Session, site: Site) -> Release | None:
    if site.live is None or session.get_one(Project, site.project_id).deleted_at_ms:
        return None
    return session.get_one(Release, (site.project_id, site.live))


def last_published(session: Session, project_id: str, most: int) -> Sequence[Release]:
    """Returns releases, beginning with the one that went live last."""
    ours = select(Release).where(Release.project_id == project_id)
    return session.exec(ours.order_by(col(Release.published_at_ms).desc()).limit(most)).all()


def served_at(session: Session, label: str) -> Manifest | None:
    site = named(session, label)
    release = live_release(session, site) if site else None
    return release.manifest if release else None


def images(session: Session, project_id: str) -> dict[str, str]:
    """Returns the file name of each of a site's images, by its kind."""
    names = select(SiteImage.kind, SiteImage.name).where(SiteImage.project_id == project_id)
    return dict(session.exec(names).all())


def image(session: Session, project_id: str, kind: str) -> SiteImage | None:
    return session.get(SiteImage, (project_id, kind))


def image_named(session: Session, project_id: str, name: str) -> bytes | None:
    ours = select(SiteImage.content).where(SiteImage.project_id == project_id)
    return session.exec(ours.where(SiteImage.name == name)).first()
