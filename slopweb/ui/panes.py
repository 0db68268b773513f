"""All that one tab shows of a project, as the values of its vars."""

import functools
from dataclasses import dataclass
from typing import Any

from slopweb.addresses import Address
from slopweb.runs.watcher import Watcher
from slopweb.store.people.access import Guest, Reader
from slopweb.studio import Studio
from slopweb.ui.comms import CommsScreen
from slopweb.ui.history import HistoryScreen
from slopweb.ui.picker import Picker
from slopweb.ui.screen import Screen

_picker_of = functools.cache(Picker)


@dataclass(frozen=True)
class OpenViews:
    """What the reader has opened."""

    history: int
    details_id: str
    comms_skipped: int | None
    versions: int


class Panes:
    def __init__(
        self, studio: Studio, reader: Reader, address: Address, page_key: str, watcher: Watcher
    ) -> None:
        self._studio = studio
        self._watcher = watcher
        self._screen = Screen(address, page_key, is_guest=isinstance(reader, Guest))
        self.texts = self._screen.texts
        self._versions = HistoryScreen(studio, reader, address)
        self._comms = CommsScreen(studio, reader, self.texts)
        self._picker = _picker_of(studio)
        self._is_joining = True

    async def draw(self, open_views: OpenViews) -> dict[str, Any]:
        snapshot = await self._watcher.look(open_views.history)
        if self._is_joining:
            self._is_joining = False
            self._studio.editor.catch_up(snapshot.project.id)
        models = await self._picker.options(snapshot.project_access)
        return {
            **vars(self._screen.draw(snapshot, open_views.details_id, models)),
            **vars(await self._comms.draw(snapshot, open_views.comms_skipped)),
            **vars(await self._versions.draw(snapshot, open_views.versions)),
        }
