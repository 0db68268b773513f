"""/projects/ID: the chat, beside the preview or Details."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon, logo, spinner, theme_switch
from slopweb.ui.components.chat import chat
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
            theme_switch(),
            class_name="top",
        ),
        rx.el.main(
            chat(),
            rx.el.div(preview(), rx.cond(State.details_id, details()), class_name="stage"),
        ),
        class_name="workspace",
        custom_attrs={"data-pane": rx.cond(State.details_id, "details", State.pane)},
        # A reloaded tab gets its old state back, but should open on the app.
        on_mount=State.close_details,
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
