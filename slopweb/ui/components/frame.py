"""The layout that a project has for members and for guests: a bar, the chat and the stage."""

from typing import Any

import reflex as rx

from slopweb.store.people.access import Role
from slopweb.ui.components.basics import button, icon, spinner
from slopweb.ui.components.details import details
from slopweb.ui.components.preview import preview
from slopweb.ui.components.roles import may
from slopweb.ui.state.workspace import WorkspaceState as State


def frame(logo: Any, tabs: Any, corner: Any, chat: Any, over_preview: Any) -> rx.Component:
    has_chat = may(Role.CHAT_GUEST)
    nav = rx.el.nav(tab("chat", _latest_status()), tabs, class_name="tabs", aria_label="Panes")
    stage = rx.el.div(
        preview(), rx.cond(State.details_id, details(), over_preview), class_name="stage"
    )
    pane = rx.cond(has_chat, rx.cond(State.details_id, "details", State.pane), "app")
    return rx.el.div(
        rx.el.header(logo, rx.el.h1(State.title), rx.cond(has_chat, nav), corner, class_name="top"),
        rx.el.main(rx.cond(has_chat, chat), stage),
        class_name="workspace",
        custom_attrs={"data-pane": pane},
        on_mount=State.arrive,
    )


def tab(pane: str, *more: rx.Component) -> rx.Component:
    return button(
        pane.capitalize(),
        *more,
        kind="quiet",
        test_id=f"{pane}-button",
        aria_current=State.pane == pane,
        on_click=State.show_pane(pane),
    )


def _latest_status() -> rx.Component:
    """Shows whether the latest turn is running or has failed, for someone on another tab."""
    failed = State.live_turns[0].status == "failed"
    return rx.cond(
        State.running, spinner(), rx.cond(failed, icon("circle_alert", class_name="bad"))
    )
