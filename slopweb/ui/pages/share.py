"""/share/TOKEN: a project as its guests see it."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import icon, logo, theme_switch
from slopweb.ui.components.chat import guests_chat
from slopweb.ui.components.frame import frame, tab
from slopweb.ui.state.workspace import WorkspaceState as State
from slopweb.web.credentials import SHARE_PATH


def share_page() -> rx.Component:
    # The socket is the link's, so every way out of this page loads another.
    remix = rx.el.a(
        icon("git_fork"),
        "Remix",
        href=f"{SHARE_PATH}{State.page_key}/remix",
        reload_document=True,
        class_name="button primary",
        custom_attrs={"data-testid": "remix-button"},
    )
    corner = rx.el.div(rx.cond(State.may_remix, remix), theme_switch(), class_name="corner")
    page = frame(logo(reload_document=True), tab("preview"), corner, guests_chat(), rx.fragment())
    return islands.Loaded.create(page, page_key=State.page_key)
