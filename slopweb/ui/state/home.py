"""The home page's state."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.runs.messages import Message
from slopweb.store import members
from slopweb.store.access import Role
from slopweb.store.accounts import OWNER
from slopweb.store.tables import Project
from slopweb.ui import picker
from slopweb.ui.islands import composer_mode, sent, toast
from slopweb.ui.picker import ModelOption
from slopweb.ui.state.access import account, studio

PAGE = 24
ROLES_POLL = 1.5
"""Seconds between an open home page's looks at its account's roles."""


@dataclass(frozen=True)
class ProjectView:
    id: str
    title: str
    updated_at_ms: int
    role: int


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

    @rx.event
    async def load(self) -> EventSpec | None:
        async def offer_models(me: str) -> None:
            self.loaded, self.runs_the_server = True, me == OWNER
            try:
                self.models = picker.options(await studio().models.catalog())
            except SlopwebError as error:
                self.setup_error = str(error) if me == OWNER else ""
            self.model_id = picker.choice(self.models, None)

        self.query = self.renaming = self.just_deleted = self.setup_error = ""
        self.models = []
        return await self._try(offer_models, count=PAGE)

    @rx.event(background=True, supersedes=True)
    async def follow(self) -> None:
        """Lists the projects anew whenever this account gains, loses or changes a role."""
        roles = None
        while True:
            with suppress(SlopwebError):
                account_id, before = await account(self), roles
                roles = await studio().db.read(members.roles_of, account_id)
                if roles != before:
                    async with self:
                        await self._list(account_id, max(PAGE, len(self.projects)))
            await asyncio.sleep(ROLES_POLL)

    @rx.event
    def pick_model(self, model_id: str) -> None:
        self.model_id = picker.choice(self.models, model_id)

    @rx.event
    async def show_more(self) -> EventSpec | None:
        return await self._try(count=len(self.projects) + PAGE)

    @rx.event
    async def search(self, query: str) -> EventSpec | None:
        self.query = str(query).strip()[:200]
        return await self._try(count=PAGE)

    @rx.event
    def begin_renaming(self, project_id: str) -> None:
        self.renaming = str(project_id)

    @rx.event
    async def rename(self, title: str) -> EventSpec | None:
        refusal = await self._try(lambda me: studio().shelf.rename(me, self.renaming, str(title)))
        self.renaming = self.renaming if refusal else ""
        return refusal

    @rx.event
    async def duplicate(self, project_id: str) -> EventSpec | None:
        return await self._try(lambda me: studio().shelf.duplicate(me, str(project_id)))

    @rx.event
    async def delete(self, project_id: str) -> EventSpec | None:
        refusal = await self._try(lambda me: studio().shelf.delete(me, str(project_id)))
        self.just_deleted = "" if refusal else project_id
        return refusal

    @rx.event
    async def leave(self, project_id: str) -> EventSpec | None:
        return await self._try(lambda me: studio().sharing.give_role(me, str(project_id), me, None))

    @rx.event
    async def bring_back(self, project_id: str) -> EventSpec | None:
        self.just_deleted = ""
        return await self._try(lambda me: studio().shelf.bring_back(me, str(project_id)))

    @rx.event
    def dismiss(self) -> None:
        self.just_deleted = ""

    @rx.event
    async def send(self, sent_message: dict[str, Any]) -> list[EventSpec]:
        try:
            message = Message.read(sent_message)
            lease = await studio().send(await account(self), message, model_id=self.model_id)
        except SlopwebError as error:
            return [sent(str(error))]
        modes = composer_mode(lease.project_id, message.mode), composer_mode("home", "build")
        return [sent(), *modes, rx.redirect(f"/projects/{lease.project_id}")]

    @rx.event
    async def start_demo(self) -> EventSpec:
        try:
            lease = await studio().start_demo(await account(self))
        except SlopwebError as error:
            return toast(str(error))
        return rx.redirect(f"/projects/{lease.project_id}")

    async def _try(
        self, action: Callable[[str], Awaitable[object]] | None = None, count: int = 0
    ) -> EventSpec | None:
        """Do something as the signed-in account, and list anew. Return the notice of a failure."""
        try:
            account_id = await account(self)
            if action:
                await action(account_id)
            await self._list(account_id, count or max(PAGE, len(self.projects)))
        except SlopwebError as error:
            return toast(str(error))
        return None

    async def _list(self, account_id: str, count: int) -> None:
        found = await studio().projects(account_id, count + 1, self.query)
        self.has_more = len(found) > count
        self.projects = [_view(standing.project, standing.role) for standing in found[:count]]
        self.deleted = [_view(one, Role.OWNER) for one in await studio().shelf.deleted(account_id)]


def _view(project: Project, role: Role) -> ProjectView:
    return ProjectView(project.id, project.title, project.updated_at_ms, int(role))
