"""/projects/ID: the chat, beside the preview or whatever takes its place."""

import reflex as rx

from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components import crossing, exchange, panes, publishing, sharing
from slopweb.ui.components.basics import corner, logo
from slopweb.ui.components.chat import chat
from slopweb.ui.components.comms import comms
from slopweb.ui.components.frame import frame, tab
from slopweb.ui.components.roles import may
from slopweb.ui.pages.missing import missing_page
from slopweb.ui.state.workspace import PANES
from slopweb.ui.state.workspace import WorkspaceState as State

_FOR_EDITORS = ("data", "comms")


def workspace_page() -> rx.Component:
    return rx.fragment(
        rx.cond(
            State.missing,
            missing_page(),
            islands.Loaded.create(_workspace(), page_key=State.page_key),
        )
    )


def _workspace() -> rx.Component:
    over_preview = rx.match(
        State.pane,
        ("code", panes.code()),
        ("data", rx.cond(may(Role.EDITOR), panes.data())),
        ("history", panes.history()),
        ("checks", panes.checks()),
        ("instructions", panes.instructions()),
        ("comms", rx.cond(may(Role.EDITOR), comms())),
        rx.fragment(),
    )
    tabs = [
        rx.cond(may(Role.EDITOR), tab(pane)) if pane in _FOR_EDITORS else tab(pane)
        for pane in PANES[1:]
    ]
    owners = rx.fragment(sharing.share(), publishing.publish())
    return frame(
        logo(),
        rx.fragment(*tabs),
        corner(
            rx.cond(may(Role.OWNER), owners),
            rx.cond(may(Role.EDITOR), islands.McpTools.create(project=State.project_id)),
            exchange.git(),
            exchange.export(),
            crossing.dialog(),
        ),
        chat(),
        over_preview,
    )
