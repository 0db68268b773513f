"""Hides what a reader's role does not allow. The refusing is done on the server."""

import reflex as rx

from slopweb.store.people.access import Role
from slopweb.ui.state.workspace import WorkspaceState as State


def may(role: Role) -> rx.Var[bool]:
    return State.role >= int(role)
