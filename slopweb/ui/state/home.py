"""The home page's state."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.runs.messages import Message
from slopweb.store.tables import Project
from slopweb.ui import picker
from slopweb.ui.islands import composer_mode, sent, toast
from slopweb.ui.picker import ModelOption
from slopweb.ui.state.access import account, studio

PAGE = 24


@dataclass(frozen=True)
class ProjectView:
    id: str
    title: str
    updated_at_ms: int


class HomeState(rx.State):
    loaded: rx.Field[bool] = rx.field(False)
    models: rx.Field[list[ModelOption]] = rx.field(default_factory=list)
    model_id: rx.Field[str] = rx.field("")
    setup_error: rx.Field[str] = rx.field("")
    projects: rx.Field[list[ProjectView]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    query: rx.Field[str] = rx.field("")
    renaming: rx.Field[str] = rx.field("")
    deleted: rx.Field[list[ProjectView]] = rx.field(default_factory=list)
    just_deleted: rx.Field[str] = rx.field("")

    @rx.event
    async def load(self) -> None:
        self.query = self.renaming = self.just_deleted = ""
        await self._list(PAGE)
        self.loaded, self.models, self.setup_error = True, [], ""
        try:
            self.models = picker.options(await studio().models.catalog())
        except SlopwebError as error:
            self.setup_error = str(error)
        self.model_id = picker.choice(self.models, None)

    @rx.event
    def pick_model(self, model_id: str) -> None:
        self.model_id = picker.choice(self.models, model_id)

    @rx.event
    async def show_more(self) -> None:
        await self._list(len(self.projects) + PAGE)

    @rx.event
    async def search(self, query: str) -> None:
        self.query = str(query).strip()[:200]
        await self._list(PAGE)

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
        lease = await studio().start_demo(await account(self))
        return rx.redirect(f"/projects/{lease.project_id}")

    async def _try(self, action: Callable[[str], Awaitable[object]]) -> EventSpec | None:
        """Do something as the signed-in account. Return the notice of why not, if it failed."""
        try:
            await action(await account(self))
            await self._list(max(PAGE, len(self.projects)))
        except SlopwebError as error:
            return toast(str(error))
        return None

    async def _list(self, count: int) -> None:
        account_id = await account(self)
        found = await studio().projects(account_id, count + 1, self.query)
        self.has_more = len(found) > count
        self.projects = list(map(_view, found[:count]))
        self.deleted = list(map(_view, await studio().shelf.deleted(account_id)))


def _view(project: Project) -> ProjectView:
    return ProjectView(project.id, project.title, project.updated_at_ms)
