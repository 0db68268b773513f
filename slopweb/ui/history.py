"""A project's versions as the screen needs them."""

from dataclasses import dataclass, field

from slopweb.addresses import Address
from slopweb.runs.watcher import Snapshot
from slopweb.store.people.access import Reader, Role
from slopweb.studio import Studio

PAGE = 50


@dataclass(frozen=True)
class VersionView:
    number: int
    kind: str
    title: str
    at_ms: int
    is_latest: bool
    origin: str


@dataclass(frozen=True)
class HistoryView:
    versions: list[VersionView] = field(default_factory=list)
    has_older_versions: bool = False


class HistoryScreen:
    def __init__(self, studio: Studio, reader: Reader, address: Address) -> None:
        self._studio = studio
        self._reader = reader
        self._address = address
        self._view = HistoryView()
        self._as_of: object = None

    async def draw(self, snapshot: Snapshot, count: int) -> HistoryView:
        """Returns the view of the latest `count` versions.

        `count` is 0 while the history is closed.
        """
        project, latest = snapshot.project, snapshot.extras.latest_version
        key, is_member = (
            snapshot.project_access.preview_key,
            snapshot.project_access.role >= Role.VIEWER,
        )
        if count and is_member and (now := (count, project.revision)) != self._as_of:
            self._as_of = now
            found = await self._studio.editor.history(self._reader, project.id, count)
            views = [
                VersionView(
                    number=version.number,
                    kind=version.kind,
                    title=version.title,
                    at_ms=version.created_at_ms,
                    is_latest=version.number == latest,
                    origin=self._address.app_origin(f"{key}-{version.id}"),
                )
                for version in found
            ]
            self._view = HistoryView(views, has_older_versions=views[-1].number > 0)
        return self._view
