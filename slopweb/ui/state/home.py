"""The home page's state."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.demo import scripted
from slopweb.errors import SlopwebError
from slopweb.runs.messages import Message
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Project, new_preview_key
from slopweb.ui import picker
from slopweb.ui.islands import composer_mode, sent, toast
from slopweb.ui.picker import ModelOption
from slopweb.ui.state.access import account, address, studio
from slopweb.ui.state.refusals import refused_in_composer, refused_in_toast
from slopweb.web.api import thumbnail_url

PAGE = 24
ROLES_POLL = 1.5
"""Seconds between an open home page's checks of its account's roles."""


@dataclass(frozen=True)
class ProjectView:
    id: str
    title: str
    updated_at_ms: int
    role: int
    cover_url: str = ""


class HomeState(rx.State):
    loaded: rx.Field[bool] = rx.field(False)
    models: rx.Field[list[ModelOption]] = rx.field(default_factory=list)
    model_id: rx.Field[str] = rx.field("")
    setup_error: rx.Field[str] = rx.field("")
    runs_the_server: rx.Field[bool] = rx.field(False)
    projects: rx.Field[list[ProjectView]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    query: rx.Field[str] = rx.field("")
    renaming: rx.Field[str] = rx.field("")
    deleted: rx.Field[list[ProjectView]] = rx.field(default_factory=list)
    just_deleted: rx.Field[str] = rx.field("")
    was_published: rx.Field[bool] = rx.field(False)
    """Whether a site went offline with the project that was just deleted."""
    next_origin: rx.Field[str] = rx.field("")
    """Where the preview of the project that this tab begins next will be."""

    _next_key: str = ""

    @rx.event
    @refused_in_toast
    async def load(self) -> None:
        self.query = self.renaming = self.just_deleted = self.setup_error = ""
        self.models, is_owner = [], await account(self) == OWNER
        self.loaded, self.runs_the_server = True, is_owner
        self._next_key = new_preview_key()
        self.next_origin = address(self).app_origin(self._next_key)
        try:
            self.models = picker.options(await studio().models.catalog())
        except SlopwebError as error:
            self.setup_error = str(error) if is_owner else ""
        self.model_id = picker.choice(self.models, None)
        await self._list(PAGE)

    @rx.event(background=True, supersedes=True)
    async def follow(self) -> None:
        """Lists the projects anew whenever this account gains, loses or changes a role."""
        roles = None
        while True:
            with suppress(SlopwebError):
                roles, before = await studio().library.roles(await account(self)), roles
                if roles != before:
                    async with self:
                        await self._list()
            await asyncio.sleep(ROLES_POLL)

    @rx.event
    def pick_model(self, model_id: str) -> None:
        self.model_id = picker.choice(self.models, model_id)

    @rx.event
    @refused_in_toast
    async def show_more(self) -> None:
        await self._list(len(self.projects) + PAGE)

    @rx.event
    @refused_in_toast
    async def search(self, query: str) -> None:
        self.query = str(query).strip()[:200]
        await self._list(PAGE)

    @rx.event
    def begin_renaming(self, project_id: str) -> None:
        self.renaming = str(project_id)

    @rx.event
    @refused_in_toast
    async def rename(self, title: str) -> None:
        await studio().library.rename(await account(self), self.renaming, str(title))
        self.renaming = ""
        await self._list()

    @rx.event
    @refused_in_toast
    async def duplicate(self, project_id: str) -> EventSpec | None:
        copy = await studio().library.duplicate(await account(self), str(project_id))
        await self._list()
        said = "The copy has the preview's data. Published data stays with the original."
        return toast(said) if await studio().data.exists(await account(self), copy.id) else None

    @rx.event
    @refused_in_toast
    async def delete(self, project_id: str) -> None:
        self.just_deleted = ""
        self.was_published = await studio().library.delete(await account(self), str(project_id))
        self.just_deleted = project_id
        await self._list()

    @rx.event
    @refused_in_toast
    async def leave(self, project_id: str) -> None:
        me = await account(self)
        await studio().sharing.give_role(me, str(project_id), me, None)
        await self._list()

    @rx.event
    @refused_in_toast
    async def bring_back(self, project_id: str) -> None:
        self.just_deleted = ""
        await studio().library.bring_back(await account(self), str(project_id))
        await self._list()

    @rx.event
    def dismiss(self) -> None:
        self.just_deleted = ""

    @rx.event
    @refused_in_composer
    async def send(self, sent_message: dict[str, Any]) -> list[EventSpec]:
        message = Message.read(sent_message)
        lease = await studio().prompts.send(
            await account(self), message, model_id=self.model_id, preview_key=self._next_key
        )
        self._next_key = ""
        modes = composer_mode(lease.project_id, message.mode), composer_mode("home", "build")
        return [sent(), *modes, rx.redirect(f"/projects/{lease.project_id}")]

    @rx.event
    @refused_in_toast
    async def start_demo(self) -> EventSpec:
        lease = await studio().prompts.start_demo(await account(self))
        return rx.redirect(f"/projects/{lease.project_id}")

    @rx.event
    @refused_in_toast
    async def start_booking_demo(self) -> EventSpec:
        lease = await studio().prompts.start_demo(await account(self), scripted.BOOKING)
        return rx.redirect(f"/projects/{lease.project_id}")

    async def _list(self, count: int = 0) -> None:
        """Lists `count` projects, or else as many as are shown."""
        account_id, count = await account(self), count or max(PAGE, len(self.projects))
        found = await studio().library.recent(account_id, count + 1, self.query)
        self.has_more = len(found) > count
        covers = await studio().library.covers(found[:count])
        self.projects = [
            _view(one.project, one.role, cover) for one, cover in zip(found, covers, strict=False)
        ]
        self.deleted = [
            _view(one, Role.OWNER) for one in await studio().library.deleted(account_id)
        ]


def _view(project: Project, role: Role, cover: str | None = None) -> ProjectView:
    cover_url = thumbnail_url(cover) if cover else ""
    return ProjectView(project.id, project.title, project.updated_at_ms, int(role), cover_url)
