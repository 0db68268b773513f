"""Keeps what serving a site takes in memory, so that a visitor's request costs no query."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from cachetools import TTLCache
from sqlmodel import Session, col, select

from slopweb.shielding import shield
from slopweb.store.apps import sites, versions
from slopweb.store.engine.database import Database
from slopweb.store.people import members
from slopweb.store.tables import Manifest, Project, Release, SignIn, Site, now_ms
from slopweb.supabase_layout import has_backend

FRESH = 0.5
"""Seconds within which a change that another process has made takes effect."""
ASSETS = "/_assets/"
"""The files under this path are named by their content."""

_OVERLAP_MS = 10_000
"""How long the last build's assets outlive it, for pages that were on their way."""


@dataclass(frozen=True)
class LiveSite:
    row: Site
    files: Manifest
    has_backend: bool
    images: Mapping[str, str]
    browsers: frozenset[str]
    """The hashes of its members' sign-ins, if it is for members only."""


class LiveSites:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._reads = TTLCache[str, asyncio.Task[LiveSite | None]](1000, FRESH)

    async def at(self, name: str, *, afresh: bool = False) -> LiveSite | None:
        """Returns what is published at a label or a domain. Callers at once share one query."""
        read = None if afresh else self._reads.get(name)
        # That nothing is there is not remembered, so a site is up as soon as it is published.
        if read is None or (read.done() and (read.exception() or read.result() is None)):
            read = self._reads[name] = asyncio.create_task(self._db.read(_live_at, name))
        return read.result() if read.done() else await shield(read)

    def forget(self) -> None:
        """Has a change that this process has made take effect at once."""
        self._reads.clear()


def _live_at(session: Session, name: str) -> LiveSite | None:
    site = sites.named(session, name)
    if site is None or (release := sites.live_release(session, site)) is None:
        return None
    return LiveSite(
        site,
        _outgoing_assets(session, release) | release.manifest,
        has_backend(versions.get(session, site.project_id, release.number).manifest),
        sites.images(session, site.project_id),
        _browsers(session, site.project_id) if site.audience == "members" else frozenset(),
    )


def _outgoing_assets(session: Session, live: Release) -> Manifest:
    if now_ms() - live.published_at_ms > _OVERLAP_MS:
        return {}
    return {
        path: digest
        for release in sites.last_published(session, live.project_id, 2)
        for path, digest in release.manifest.items()
        if path.startswith(ASSETS)
    }


def _browsers(session: Session, project_id: str) -> frozenset[str]:
    people = [member.account_id for member in members.of(session, project_id)]
    theirs = col(SignIn.account_id).in_([session.get_one(Project, project_id).owner_id, *people])
    return frozenset(session.exec(select(SignIn.token_hash).where(theirs)))
