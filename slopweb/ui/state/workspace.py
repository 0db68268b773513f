"""The workspace's state. `follow` keeps it up to date, and the other handlers choose the view."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import reflex as rx
from reflex.event import Event

from slopweb.addresses import Address
from slopweb.runs.watcher import Watcher
from slopweb.store.chat.comms import PAGE as COMMS_PAGE
from slopweb.store.people.access import Guest, NoSuchProjectError
from slopweb.ui import islands
from slopweb.ui.chat_extras import PendingView
from slopweb.ui.comms import CommView
from slopweb.ui.history import PAGE as HISTORY_PAGE
from slopweb.ui.history import VersionView
from slopweb.ui.panes import OpenViews, Panes
from slopweb.ui.picker import ModelOption
from slopweb.ui.state.access import account, address, credential_of, studio
from slopweb.ui.views import NoteView, RowView, TurnView
from slopweb.web.credentials import Credential

PAGE = 10
KEEP_ALIVE = 60
PANES = ("chat", "preview", "code", "data", "history", "checks", "instructions", "comms")

logger = logging.getLogger(__name__)


class WorkspaceState(rx.State):
    # One var for each field of `Frame`.
    page_key: rx.Field[str] = rx.field("")
    role: rx.Field[int] = rx.field(0)
    may_remix: rx.Field[bool] = rx.field(False)
    project_id: rx.Field[str] = rx.field("")
    title: rx.Field[str] = rx.field("")
    earlier: rx.Field[int] = rx.field(0)
    settled_turns: rx.Field[list[TurnView]] = rx.field(default_factory=list)
    live_turns: rx.Field[list[TurnView]] = rx.field(default_factory=list)
    first_notes: rx.Field[list[NoteView]] = rx.field(default_factory=list)
    pending: rx.Field[list[PendingView]] = rx.field(default_factory=list)
    running: rx.Field[bool] = rx.field(False)
    instructions: rx.Field[str] = rx.field("")
    files_version: rx.Field[str] = rx.field("")
    latest_version: rx.Field[int] = rx.field(0)
    api_url: rx.Field[str] = rx.field("")
    preview_origin: rx.Field[str] = rx.field("")
    preview_revision: rx.Field[int] = rx.field(0)
    build_problems: rx.Field[list[str]] = rx.field(default_factory=list)
    model_id: rx.Field[str] = rx.field("")
    models: rx.Field[list[ModelOption]] = rx.field(default_factory=list)
    details_id: rx.Field[str] = rx.field("")
    details_title: rx.Field[str] = rx.field("")
    details_running: rx.Field[bool] = rx.field(False)
    details_tokens: rx.Field[str] = rx.field("")
    details_cost: rx.Field[str] = rx.field("")
    details_changes_url: rx.Field[str] = rx.field("")
    details_change_count: rx.Field[int] = rx.field(0)
    settled_rows: rx.Field[list[RowView]] = rx.field(default_factory=list)
    live_rows: rx.Field[list[RowView]] = rx.field(default_factory=list)

    # And for each field of `CommsView` and `HistoryView`.
    comms: rx.Field[list[CommView]] = rx.field(default_factory=list)
    comms_range: rx.Field[str] = rx.field("")
    comms_newer: rx.Field[bool] = rx.field(False)
    comms_older: rx.Field[bool] = rx.field(False)
    versions: rx.Field[list[VersionView]] = rx.field(default_factory=list)
    has_older_versions: rx.Field[bool] = rx.field(False)

    viewed: rx.Field[list[VersionView]] = rx.field(default_factory=list)
    """The old version that the preview shows, if any."""
    missing: rx.Field[bool] = rx.field(False)
    pane: rx.Field[str] = rx.field("chat")
    """One of `PANES`. A wide screen shows the chat beside any other, or else beside the preview."""

    _watched: str = ""
    _history: int = PAGE
    _details_wanted: str = ""
    _comms_skipped: int = 0
    _versions_wanted: int = HISTORY_PAGE

    @rx.var
    def page_title(self) -> str:
        return f"{self.title} · slopweb" if self.title else "slopweb"

    @rx.event(background=True, supersedes=True)
    async def follow(self) -> AsyncIterator[Any]:
        """Keeps the tab up to date with its project.

        It runs on each load and reconnect. Reflex cancels it when the tab leaves the page.
        """
        async with self:
            page_key, shown, where = self._addressed(), credential_of(self), address(self)
            if page_key != self.page_key:
                self._forget()
        while True:
            try:
                async with aclosing(self._keep_up(page_key, shown, where)) as events:
                    async for event in events:
                        yield event
                async with self:
                    self._forget()
                    self.missing = True
                return
            except Exception:
                # This covers a Redis outage too, as restarting by an event would need Redis.
                logger.exception("A tab lost track of its project, and starts over.")
                await asyncio.sleep(2)

    async def _keep_up(
        self, page_key: str, shown: Credential, where: Address
    ) -> AsyncGenerator[Event, None]:
        """Updates the state and yields text updates, until the reader loses access."""
        if (who := await studio().db.read(shown.holder)) is None:
            return
        project_id = who.project_id if isinstance(who, Guest) else page_key
        with suppress(NoSuchProjectError), studio().feed.watch(who, project_id) as watcher:
            panes = Panes(studio(), who, where, page_key, watcher)
            before: dict[str, Any] = {}
            asked_at = -math.inf
            while True:
                # Locking the state is slow with Redis, but an untouched state expires.
                if watcher.was_nudged or time.monotonic() > asked_at + KEEP_ALIVE:
                    watcher.was_nudged, asked_at = False, time.monotonic()
                    async with self:
                        self._watched, open_views = project_id, self._open_views(watcher)
                        before = before if self.page_key == page_key else {}
                frame = await panes.draw(open_views)
                # A linked turn can lie further back than the first look went.
                watcher.was_nudged |= watcher.history_to(open_views.details_id) > open_views.history
                if updates := panes.texts.take():
                    yield islands.texts(updates)
                if changed := {k: v for k, v in frame.items() if before.get(k) != v}:
                    if before and _progress(before) != _progress(frame):
                        changed["viewed"] = []
                    async with self:
                        self._watched, is_intact = project_id, self.page_key == page_key
                        for name, value in (changed if is_intact else frame).items():
                            setattr(self, name, value)
                before = frame
                await watcher.wait()

    @rx.event
    def show_earlier(self) -> None:
        self._history += PAGE
        self._redraw()

    @rx.event
    def arrive(self) -> None:
        """Opens a reloaded tab on the app or on a linked turn, despite its restored state."""
        self.viewed = []
        self._show("chat", str(self.router.url.query_parameters.get("turn", "")))

    @rx.event
    def open_details(self, turn_id: str) -> None:
        self._show("chat", str(turn_id))

    @rx.event
    def close_details(self) -> None:
        self._show("chat")

    @rx.event
    def show_pane(self, pane: str) -> None:
        self._show(pane if pane in PANES else "chat")

    @rx.event
    def page_comms(self, older: bool) -> None:
        if self.comms_older if older else self.comms_newer:
            self._comms_skipped = max(
                0, self._comms_skipped + (COMMS_PAGE if older else -COMMS_PAGE)
            )
            self._redraw()

    @rx.event
    def show_older_versions(self) -> None:
        self._versions_wanted += HISTORY_PAGE
        self._redraw()

    @rx.event
    def view(self, number: int) -> None:
        """Previews an old version.

        Any number that the history does not have goes back to the latest.
        """
        self.viewed = [version for version in self.versions if version.number == number]
        self._show("preview")

    def _open_views(self, watcher: Watcher) -> OpenViews:
        self._history = max(self._history, watcher.history_to(self._details_wanted))
        return OpenViews(
            history=self._history,
            details_id=self._details_wanted,
            comms_skipped=self._comms_skipped if self.pane == "comms" else None,
            versions=self._versions_wanted if self.pane == "history" else 0,
        )

    def _show(self, pane: str, details_id: str = "") -> None:
        self.pane, self._details_wanted, self._comms_skipped = pane, details_id, 0
        self._redraw()

    async def _actor(self) -> tuple[str, str]:
        """Returns the ids of the signed-in account and of the project, which every change takes."""
        return await account(self), self._addressed()

    def _addressed(self) -> str:
        """Returns the URL's last segment.

        After a restart, an event can come before `follow` reads it.
        """
        return self.router.url.path.rstrip("/").rpartition("/")[2]

    def _forget(self) -> None:
        self.reset()  # type: ignore[no-untyped-call]

    def _redraw(self) -> None:
        studio().feed.nudge(self._watched)


def _progress(frame: dict[str, Any]) -> object:
    """Returns what differs once a turn has started or the files have changed."""
    latest = [(turn.id, turn.started_at_ms) for turn in frame["live_turns"]]
    return latest, frame["latest_version"]
