"""The prompt box, with its model picker. The home page and the workspace each have one."""

from typing import Any

import reflex as rx

from slopweb.documents.reading import MAX_BYTES, SUFFIXES
from slopweb.images import FORMATS, MAX_UPLOAD_BYTES
from slopweb.runs.attachments import MAX_ATTACHMENTS
from slopweb.runs.messages import MAX_POINTERS, MAX_PROMPT
from slopweb.ui import islands
from slopweb.ui.state.actions import Actions
from slopweb.ui.state.home import HomeState

ATTACHING: dict[str, Any] = {
    "max_images": MAX_ATTACHMENTS,
    "max_image_bytes": MAX_UPLOAD_BYTES,
    "max_file_bytes": MAX_BYTES,
    "accept": ",".join(sorted({*FORMATS, *SUFFIXES})),
}
"""The props of a box that takes attachments."""


def composer(state: type[HomeState | Actions], known: Any = True, **props: Any) -> rx.Component:
    """Makes the prompt box. `known` is whether the state has its models yet."""
    picker = rx.el.select(
        rx.foreach(state.models, lambda model: rx.el.option(model.label, value=model.id)),
        value=state.model_id,
        on_change=state.pick_model,
        class_name="picker",
        aria_label="Model",
        custom_attrs={"data-testid": "model-picker"},
    )
    set_up = rx.el.a("No model set up", href="/settings", class_name="picker button quiet")
    return islands.Composer.create(
        rx.cond(state.model_id, picker, rx.cond(known, set_up, rx.el.span(class_name="picker"))),
        max_length=MAX_PROMPT,
        max_pointers=MAX_POINTERS,
        offline=islands.OFFLINE,
        on_send=state.send,
        **ATTACHING,
        **props,
    )
