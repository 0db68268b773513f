"""The models on the settings page. It knows which addresses have a key, and never a key."""

from dataclasses import dataclass, fields
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.models.form import ModelForm
from slopweb.models.registry import Models
from slopweb.providers.catalog import ENVIRONMENT, Catalog
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.presets import PRESETS
from slopweb.store.people.access import NotAllowedError
from slopweb.ui.islands import signal
from slopweb.ui.state.access import account, studio
from slopweb.ui.state.refusals import refused_in_toast

NEW_MODEL, NEW_IMAGE_MODEL = "new", "new-image"


@dataclass(frozen=True)
class ModelView:
    id: str
    name: str
    about: str
    is_default: bool
    can_be_default: bool
    is_saved: bool
    """Whether the model was saved. If not, it is the environment's, and cannot be edited here."""
    form: dict[str, str]


class SettingsState(rx.State):
    loaded: rx.Field[bool] = rx.field(False)
    error: rx.Field[str] = rx.field("")
    models: rx.Field[list[ModelView]] = rx.field(default_factory=list)
    image_models: rx.Field[list[ModelView]] = rx.field(default_factory=list)
    keyed: rx.Field[list[str]] = rx.field(default_factory=list)
    editing: rx.Field[str] = rx.field("")

    @rx.event
    async def load(self) -> None:
        await self._refresh()
        self.editing = "" if self.models else NEW_MODEL

    @rx.event
    def edit(self, model_id: str) -> None:
        self.editing = str(model_id)

    @rx.event
    @refused_in_toast
    async def make_default(self, model_id: str) -> None:
        await (await self._models()).make_default(str(model_id))
        await self._refresh()

    @rx.event(background=True)
    async def act(self, action: str, typed: dict[str, str]) -> EventSpec:
        """Does what one of the form's buttons says, and tells the form how it went."""
        outcome = dict[str, Any](action=action)
        form = ModelForm(**{f.name: str(typed.get(f.name, "")) for f in fields(ModelForm)})
        try:
            models = await self._models()
            if action == "list":
                found = outcome["models"] = list((await models.names(form)).items())
                outcome |= {} if found else {"message": "The server lists none.", "failed": True}
            elif action == "test":
                outcome["message"] = await models.test(form)
            else:
                await (models.remove(form.id) if action == "remove" else models.save(form))
                async with self:
                    await self._refresh()
                    self.editing = ""
        except SlopwebError as error:
            outcome |= {"message": str(error), "failed": True}
        return signal("form", outcome)

    async def _models(self) -> Models:
        return studio().models.managed_by(await account(self))

    async def _refresh(self) -> None:
        self.loaded, self.error, self.models, self.image_models = True, "", [], []
        try:
            catalog = await (await self._models()).catalog()
            self.keyed = catalog.addresses_with_keys()
            self.models = _model_views(catalog)
            self.image_models = _image_views(catalog)
        except NotAllowedError:
            self.loaded = False
        except SlopwebError as error:
            self.error = str(error)


def _model_views(catalog: Catalog) -> list[ModelView]:
    endpoints = catalog.endpoints()
    return [
        _view(catalog, model_id, endpoint, place == 0, place > 0 and ENVIRONMENT not in endpoints)
        for place, (model_id, endpoint) in enumerate(endpoints.items())
    ]


def _image_views(catalog: Catalog) -> list[ModelView]:
    endpoint = catalog.image_endpoint()
    saved = next((model.id for model in catalog.saved.models if model.protocol == "images"), "")
    model_id = saved if saved and not catalog.settings.image_base_url else "image-environment"
    return [_view(catalog, model_id, endpoint)] if endpoint else []


def _view(
    catalog: Catalog, model_id: str, endpoint: Endpoint, first: bool = False, movable: bool = False
) -> ModelView:
    saved = catalog.saved.find(model_id)
    effort = f"{endpoint.effort} effort" if endpoint.effort else ""
    title = PRESETS[endpoint.preset.name].title
    return ModelView(
        id=model_id,
        name=endpoint.model or "The server's own model",
        about=" · ".join(filter(None, [title, endpoint.api.title, endpoint.address, effort])),
        is_default=first,
        can_be_default=movable and saved is not None,
        is_saved=saved is not None,
        form={name: str(value or "") for name, value in saved if name != "key"} if saved else {},
    )
