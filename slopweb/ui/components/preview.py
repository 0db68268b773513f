"""The running app, and what is wrong with its latest build."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import icon
from slopweb.ui.state.workspace import WorkspaceState as State


def preview() -> rx.Component:
    return islands.Preview.create(
        rx.cond(State.build_problems.length() > 0, _build_problems()),
        origin=State.preview_origin,
        revision=State.preview_revision,
        running=State.running,
    )


def _build_problems() -> rx.Component:
    return rx.el.div(
        icon("triangle_alert"),
        rx.el.div(
            rx.el.p("The latest changes do not build. This is the last version that did."),
            rx.el.pre(State.build_problems.join("\n"), tab_index=0),
        ),
        class_name="problem",
        role="alert",
        custom_attrs={"data-testid": "build-error"},
    )
