"""/projects/ID: the chat, beside the preview or Details."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import button, corner, icon, logo, spinner
from slopweb.ui.components.chat import chat
from slopweb.ui.components.comms import comms
from slopweb.ui.components.details import details
from slopweb.ui.components.preview import preview
from slopweb.ui.pages.missing import missing_page
from slopweb.ui.state.workspace import WorkspaceState as State


def workspace_page() -> rx.Component:
    return rx.fragment(
        rx.cond(
            State.missing,
            missing_page(),
            islands.Loaded.create(_workspace(), project=State.project_id),
        )
    )


def _workspace() -> rx.Component:
    return rx.el.div(
        rx.el.header(
            logo(),
            rx.el.h1(State.title),
            rx.el.nav(
                _tab("chat", "Chat", _latest_status()),
                _tab("preview", "Preview"),
                class_name="tabs",
            ),
            corner(_comms_button()),
            class_name="top",
        ),
        rx.el.main(
            chat(),
            rx.el.div(
                preview(),
                rx.cond(State.details_id, details(), rx.cond(State.pane == "comms", comms())),
                class_name="stage",
            ),
        ),
        class_name="workspace",
        custom_attrs={"data-pane": rx.cond(State.details_id, "details", State.pane)},
        on_mount=State.arrive,
    )


def _comms_button() -> rx.Component:
    is_open = State.pane == "comms"
    return button(
        icon("arrow_right_left"),
        rx.el.span("Comms"),
        kind="quiet",
        test_id="comms-button",
        aria_label="Comms",
        aria_current=is_open,
        title="Every call to the provider",
        on_click=State.show_pane(rx.cond(is_open, "chat", "comms")),
    )


def _latest_status() -> rx.Component:
    """For someone on the preview tab, who cannot see the turn."""
    failed = State.live_turns[0].status == "failed"
    return rx.cond(
        State.running, spinner(), rx.cond(failed, icon("circle_alert", class_name="bad"))
    )


def _tab(pane: str, *label: rx.Component | str) -> rx.Component:
    return button(
        *label, kind="quiet", aria_current=State.pane == pane, on_click=State.show_pane(pane)
    )
