"""What the workspace's dialogs have in common."""

from collections.abc import Awaitable, Callable

import reflex as rx

from slopweb.errors import SlopwebError
from slopweb.ui.state.access import account
from slopweb.ui.state.workspace import WorkspaceState

Step = Callable[[str, str], Awaitable[object]]


class DialogState(WorkspaceState):
    refusal: rx.Field[str] = rx.field("")
    is_local: rx.Field[bool] = rx.field(False)
    """Whether the links in it open on this computer alone."""

    async def _try(self, *steps: Step) -> None:
        """Take each step as this account, in this project, until one is refused."""
        self.refusal = ""
        try:
            for step in steps:
                await step(await account(self), self._addressed())
        except SlopwebError as error:
            self.refusal = str(error)
