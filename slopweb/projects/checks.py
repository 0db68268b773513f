"""Checks an app when a person asks for it, and lists, runs and deletes its scenarios."""

from dataclasses import dataclass

from sqlmodel import Session

from slopweb.agent.checking import as_event
from slopweb.errors import SlopwebError
from slopweb.inspection import scenarios
from slopweb.inspection.findings import Files, Report
from slopweb.inspection.inspector import Inspector
from slopweb.models.registry import Models
from slopweb.projects.editing import ProjectEditor
from slopweb.store.apps import files, versions
from slopweb.store.engine.database import Database
from slopweb.store.people import access
from slopweb.store.people.access import Reader, Role
from slopweb.trajectory.events import CheckFinished

_TURNED_OFF = Report(not_checked="Checks are turned off by SLOPWEB_CHECKS.")


@dataclass(frozen=True)
class KeptScenario:
    slug: str
    name: str
    steps: list[str]
    """Its steps in words, or why they cannot be read."""


class Checks:
    def __init__(
        self, db: Database, inspector: Inspector | None, editor: ProjectEditor, models: Models
    ) -> None:
        self._db = db
        self._inspector = inspector
        self._editor = editor
        self._models = models

    async def run(
        self, account_id: str, project_id: str, number: int | None = None
    ) -> CheckFinished:
        """Checks a version, or the app as it is. A problem that it came with counts too."""

        def read(session: Session) -> tuple[Files, set[str]]:
            access.require(session, account_id, project_id, Role.EDITOR)
            first = set(versions.get(session, project_id, 0).manifest)
            if number is None:
                return files.current(session, project_id), first
            manifest = versions.get(session, project_id, number).manifest
            return files.app(session, manifest), first

        app, first = await self._db.read(read)
        return await self._shown(
            await self._inspector.check(app, first, project_id) if self._inspector else _TURNED_OFF
        )

    async def scenarios(self, reader: Reader, project_id: str) -> list[KeptScenario]:
        def read(session: Session) -> Files:
            access.require(session, reader, project_id, Role.VIEWER)
            listing = files.listing(session, project_id)
            return files.contents(session, {at: listing[at] for at in scenarios.paths_in(listing)})

        return [_described(*file) for file in (await self._db.read(read)).items()]

    async def run_scenario(self, account_id: str, project_id: str, name: str) -> CheckFinished:
        await self._db.read(access.require, account_id, project_id, Role.EDITOR)
        path = scenarios.path_of((await self._find(account_id, project_id, name)).slug)
        app = await self._db.read(files.current, project_id)
        return await self._shown(
            await self._inspector.replay(app, path, project_id) if self._inspector else _TURNED_OFF
        )

    async def delete_scenario(self, account_id: str, project_id: str, name: str) -> None:
        """Deletes a scenario in a version of its own, which can be undone."""
        kept = await self._find(account_id, project_id, name)
        path, title = scenarios.path_of(kept.slug), f"Deleted the scenario “{kept.name}”"
        await self._editor.delete_file(account_id, project_id, path, title)

    async def _find(self, account_id: str, project_id: str, name: str) -> KeptScenario:
        kept = await self.scenarios(account_id, project_id)
        found = [one for one in kept if one.slug == name] or [o for o in kept if o.name == name]
        if not found:
            raise SlopwebError(f"The app has no scenario “{name[:100]}”.")
        return found[0]

    async def _shown(self, report: Report) -> CheckFinished:
        return (await self._models.current_redactor()).event(as_event(report))


def _described(path: str, content: bytes) -> KeptScenario:
    slug = scenarios.slug_of(path) or ""
    try:
        scenario = scenarios.read(path, content)
    except SlopwebError as error:
        return KeptScenario(slug, slug, [str(error)])
    return KeptScenario(slug, scenario.name, list(map(str, scenario.steps)))
