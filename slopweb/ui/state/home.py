"""The home page's state."""

from dataclasses import dataclass

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.ui import picker
from slopweb.ui.islands import sent, uploads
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

    @rx.event
    async def load(self) -> None:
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
    async def send(self, prompt: str, images: list[dict[str, str]]) -> list[EventSpec]:
        try:
            lease = await studio().send(
                await account(self), str(prompt), model_id=self.model_id, uploads=uploads(images)
            )
        except SlopwebError as error:
            return [sent(str(error))]
        return [sent(), rx.redirect(f"/projects/{lease.project_id}")]

    @rx.event
    async def start_demo(self) -> EventSpec:
        lease = await studio().start_demo(await account(self))
        return rx.redirect(f"/projects/{lease.project_id}")

    async def _list(self, count: int) -> None:
        found = await studio().projects(await account(self), count + 1)
        self.has_more = len(found) > count
        self.projects = [
            ProjectView(project.id, project.title, project.updated_at_ms)
            for project in found[:count]
        ]
