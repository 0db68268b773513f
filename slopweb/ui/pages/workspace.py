"""/projects/ID: the chat, beside the preview or whatever takes its place."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components import panes
from slopweb.ui.components.basics import button, corner, icon, logo, spinner
from slopweb.ui.components.chat import chat
from slopweb.ui.components.comms import comms
from slopweb.ui.components.details import details
from slopweb.ui.components.preview import preview
from slopweb.ui.pages.missing import missing_page
from slopweb.ui.state.workspace import PANES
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
    over_preview = rx.match(
        State.pane,
        ("code", panes.code()),
        ("history", panes.history()),
        ("instructions", panes.instructions()),
        ("comms", comms()),
        rx.fragment(),
    )
    return rx.el.div(
        rx.el.header(
            logo(),
            rx.el.h1(State.title),
            rx.el.nav(
                _tab("chat", _latest_status()),
                *map(_tab, PANES[1:]),
                class_name="tabs",
                aria_label="Panes",
            ),
            corner(),
            class_name="top",
        ),
        rx.el.main(
            chat(),
            rx.el.div(
                preview(), rx.cond(State.details_id, details(), over_preview), class_name="stage"
            ),
        ),
        class_name="workspace",
        custom_attrs={"data-pane": rx.cond(State.details_id, "details", State.pane)},
        on_mount=State.arrive,
    )


def _latest_status() -> rx.Component:
    """For someone on another tab, who cannot see the turn."""
    failed = State.live_turns[0].status == "failed"
    return rx.cond(
        State.running, spinner(), rx.cond(failed, icon("circle_alert", class_name="bad"))
    )


def _tab(pane: str, *more: rx.Component) -> rx.Component:
    return button(
        pane.capitalize(),
        *more,
        kind="quiet",
        test_id=f"{pane}-button",
        aria_current=State.pane == pane,
        on_click=State.show_pane(pane),
    )
