"""What the workspace's dialogs have in common."""

import reflex as rx

from slopweb.ui.state.workspace import WorkspaceState


class DialogState(WorkspaceState):
    refusal: rx.Field[str] = rx.field("")
    is_local: rx.Field[bool] = rx.field(False)
    """Whether the links in it open on this computer alone."""
    cautions: rx.Field[list[str]] = rx.field(default_factory=list)
    """What whoever gets the app would also get, from attached files."""
