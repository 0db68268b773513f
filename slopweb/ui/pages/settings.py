"""/settings: the chat and image models, one's own account, and the team."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.providers.presets import CUSTOM, PRESETS, Preset
from slopweb.ui import islands
from slopweb.ui.components.basics import button, corner, icon, logo, problem
from slopweb.ui.components.people import people
from slopweb.ui.state.settings import NEW_IMAGE_MODEL, NEW_MODEL, ModelView
from slopweb.ui.state.settings import SettingsState as State

Choices = list[dict[str, Any]]


def _choice(preset: Preset, **instead: Any) -> dict[str, Any]:
    shown = preset.model_dump(mode="json", exclude={"rules", "key_variable", "image_model"})
    return {**shown, "needs_key": bool(preset.key_variable), **instead}


_FOR_CHAT = [_choice(preset) for preset in PRESETS.values()]
_FOR_IMAGES = [
    _choice(preset, model=preset.image_model, protocols=["images"])
    for preset in PRESETS.values()
    if preset.image_model or preset is CUSTOM
]


def settings_page() -> rx.Component:
    return rx.el.div(
        rx.el.header(logo("slopweb"), corner(), class_name="top"),
        rx.el.main(
            rx.el.header(islands.Back.create(), rx.el.h1("Settings")),
            rx.cond(State.error, problem(rx.el.p(State.error))),
            rx.cond(State.loaded, rx.fragment(_models(), _images(), _mail())),
            islands.Costs.create(models=State.models + State.image_models),
            islands.McpServers.create(),
            people(),
            islands.Space.create(),
        ),
        class_name="settings",
    )


def _models() -> rx.Component:
    return rx.el.section(
        rx.el.h2("Models"),
        rx.el.p("A new project starts with the default. The prompt box switches between them."),
        rx.foreach(State.models, lambda model: _model(model, _FOR_CHAT)),
        _add("Add a model", NEW_MODEL, _FOR_CHAT),
    )


def _images() -> rx.Component:
    return rx.el.section(
        rx.el.h2("Images"),
        rx.el.p("With an image model, the builder can generate photos and illustrations."),
        rx.foreach(State.image_models, lambda model: _model(model, _FOR_IMAGES)),
        rx.cond(
            State.image_models.length() == 0,
            _add("Add an image model", NEW_IMAGE_MODEL, _FOR_IMAGES),
        ),
    )


def _mail() -> rx.Component:
    return rx.el.section(
        rx.el.h2("Mail"),
        rx.el.p(
            "Published apps send through this server. Without one, mail stays in their outboxes."
        ),
        islands.MailSettings.create(),
    )


def _add(label: str, form_id: str, presets: Choices) -> rx.Component:
    add = button(icon("plus"), label, on_click=State.edit(form_id))
    return rx.fragment(rx.cond(State.editing == form_id, _form(presets, {}), add))


def _model(model: ObjectVar[ModelView], presets: Choices) -> rx.Component:
    row = rx.el.article(
        rx.el.div(rx.el.h3(model.name), rx.el.p(model.about)),
        rx.cond(model.is_default, rx.el.span("Default", class_name="badge good")),
        rx.cond(
            model.can_be_default,
            button("Make default", kind="quiet", on_click=State.make_default(model.id)),
        ),
        rx.cond(
            model.is_saved,
            button("Edit", aria_label=f"Edit {model.name}", on_click=State.edit(model.id)),
            rx.el.span("From the environment", class_name="badge"),
        ),
        class_name="model",
        custom_attrs={"data-testid": "model-row"},
    )
    editing = State.editing == model.id
    return rx.fragment(rx.cond(editing, _form(presets, model.form), row), key=model.id)


def _form(presets: Choices, initial: Any) -> rx.Component:
    return islands.ModelForm.create(
        presets=presets,
        initial=initial,
        keyed=State.keyed,
        on_act=State.act,
        on_cancel=State.edit(""),
    )
