"""Finds the built functions that go with a preview's database, or with a published one."""

from cachetools import LRUCache, TTLCache
from sqlmodel import Session, select

from slopweb import fairness
from slopweb.backend.names import AppDatabase
from slopweb.preview import functions
from slopweb.preview.bundler import MAX_SCRIPT_BYTES, Bundler
from slopweb.preview.functions import Script, Scripts
from slopweb.store.apps import files
from slopweb.store.engine.database import Database
from slopweb.store.tables import Manifest, Release, Site, Tree

FRESH_SECONDS = 0.5
"""How long a site can go on with the functions of the release before."""


class ScriptFinder:
    def __init__(self, db: Database, bundler: Bundler) -> None:
        self._db = db
        self._bundler = bundler
        self._live = TTLCache[str, dict[str, tuple[str, bool]]](1000, FRESH_SECONDS)
        self._code = LRUCache[str, bytes](4 * MAX_SCRIPT_BYTES, len)

    async def find(self, database: AppDatabase, name: str) -> Script | None:
        if database.side == "preview":
            return (await self._previewed(database.project_id)).get(name)
        if name not in (live := await self._published(database.project_id)):
            return None
        digest, verifies_jwt = live[name]
        if (code := self._code.get(digest)) is None:
            code = self._code[digest] = await self._db.read(files.blob, digest)
        return Script(code, verifies_jwt)

    async def listed(self, database: AppDatabase) -> dict[str, bool]:
        """Returns each function's name, and whether it verifies tokens."""
        find = self._previewed if database.side == "preview" else self._published
        return {name: one[1] for name, one in (await find(database.project_id)).items()}

    async def _previewed(self, project_id: str) -> Scripts:
        manifest = await self._db.read(lambda session: session.get_one(Tree, project_id).previewed)
        with fairness.working_for(project_id):
            built = self._bundler.cache.find(
                frozenset(manifest.items())
            ) or await self._bundler.build(await self._db.read(files.app, manifest))
        return {} if isinstance(built, list) else built.functions

    async def _published(self, project_id: str) -> dict[str, tuple[str, bool]]:
        if (live := self._live.get(project_id)) is None:
            live = functions.among(await self._db.read(_live_release, project_id))
            self._live[project_id] = live
        return live


def _live_release(session: Session, project_id: str) -> Manifest:
    number = session.exec(select(Site.live).where(Site.project_id == project_id)).first()
    return {} if number is None else session.get_one(Release, (project_id, number)).manifest
