"""A view of one project's log. Handlers ask for changes, and `follow` shows them."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.ui.islands import sent, signal
from slopweb.ui.screen import Screen
from slopweb.ui.state.access import account, studio
from slopweb.ui.views import RowView, TurnView
from slopweb.web.addresses import Address

PAGE = 10

logger = logging.getLogger(__name__)


class WorkspaceState(rx.State):
    # One var for each field of `Frame`.
    project_id: rx.Field[str] = rx.field("")
    title: rx.Field[str] = rx.field("")
    earlier: rx.Field[int] = rx.field(0)
    settled_turns: rx.Field[list[TurnView]] = rx.field(default_factory=list)
    live_turns: rx.Field[list[TurnView]] = rx.field(default_factory=list)
    running: rx.Field[bool] = rx.field(False)
    preview_origin: rx.Field[str] = rx.field("")
    preview_revision: rx.Field[int] = rx.field(0)
    build_problems: rx.Field[list[str]] = rx.field(default_factory=list)
    details_id: rx.Field[str] = rx.field("")
    details_title: rx.Field[str] = rx.field("")
    details_running: rx.Field[bool] = rx.field(False)
    settled_rows: rx.Field[list[RowView]] = rx.field(default_factory=list)
    live_rows: rx.Field[list[RowView]] = rx.field(default_factory=list)

    missing: rx.Field[bool] = rx.field(False)
    model: rx.Field[str] = rx.field("")
    pane: rx.Field[str] = rx.field("chat")
    """Which of chat and preview a narrow screen shows."""

    _history: int = PAGE
    _details_wanted: str = ""

    @rx.var
    def page_title(self) -> str:
        return f"{self.title} · slopweb" if self.title else "slopweb"

    @rx.event(background=True, supersedes=True)
    async def follow(self) -> AsyncIterator[Any]:
        """Runs on each load and reconnect. Reflex cancels it when the tab leaves the page."""
        async with self:
            project_id = self._addressed()
            screen = Screen(Address.parse(self.router.headers.host))
            if project_id != self.project_id:
                self._forget()
            self.model = _model_name()
        shown: dict[str, Any] = {}
        try:
            with studio().feed.watch(await account(self), project_id) as watcher:
                while True:
                    async with self:
                        history, details_id = self._history, self._details_wanted
                    frame = vars(screen.draw(await watcher.look(history), details_id))
                    if updates := screen.texts.take():
                        yield signal("texts", updates)
                    if changed := {k: v for k, v in frame.items() if shown.get(k) != v}:
                        async with self:
                            for name, value in changed.items():
                                setattr(self, name, value)
                    shown = frame
                    await watcher.wait()
        except SlopwebError:
            async with self:
                self._forget()
                self.missing = True
        except Exception:
            logger.exception("A tab lost track of project %r, and starts over.", project_id)
            await asyncio.sleep(2)
            yield WorkspaceState.follow

    @rx.event
    async def send(self, prompt: str) -> EventSpec:
        try:
            await studio().send(await account(self), str(prompt), self._addressed())
        except SlopwebError as error:
            return sent(str(error))
        self._details_wanted = ""
        return sent()

    @rx.event
    async def stop(self) -> None:
        await studio().stop(await account(self), self._addressed())

    @rx.event
    async def retry(self, turn_id: str) -> EventSpec:
        try:
            await studio().retry(await account(self), self._addressed(), str(turn_id))
        except SlopwebError as error:
            return sent(str(error))
        return sent()

    @rx.event
    def show_earlier(self) -> None:
        self._history += PAGE
        self._redraw()

    @rx.event
    def open_details(self, turn_id: str) -> None:
        self._details_wanted = str(turn_id)
        self._redraw()

    @rx.event
    def close_details(self) -> None:
        self._details_wanted = ""
        self._redraw()

    @rx.event
    def show_pane(self, pane: str) -> None:
        self.pane, self._details_wanted = ("preview" if pane == "preview" else "chat"), ""
        self._redraw()

    def _addressed(self) -> str:
        """The project in the address bar. After a restart, an event can come before `follow`."""
        return self.router.url.path.rstrip("/").rpartition("/")[2]

    def _forget(self) -> None:
        self.reset()  # type: ignore[no-untyped-call]

    def _redraw(self) -> None:
        studio().feed.nudge(self.project_id)


def _model_name() -> str:
    try:
        return studio().model().endpoint.model
    except SlopwebError:
        return ""
