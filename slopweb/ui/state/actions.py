"""What can be done in a workspace. None of it draws: `WorkspaceState.follow` shows the result."""

from collections.abc import Awaitable, Callable
from typing import Any, Concatenate, ParamSpec

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.runs.messages import BUILD_THE_PLAN, Message
from slopweb.ui.islands import composer_mode, draft, sent, toast
from slopweb.ui.state.access import account, studio
from slopweb.ui.state.workspace import WorkspaceState

P = ParamSpec("P")


class Actions(WorkspaceState):
    @rx.event
    async def send(self, message: dict[str, Any]) -> EventSpec:
        try:
            await self._send(await account(self), self._addressed(), Message.read(message))
        except SlopwebError as error:
            return sent(str(error))
        return sent()

    @rx.event
    async def fix(self, report: str) -> EventSpec | None:
        return await self._try(self._send, Message(text=str(report))) or sent()

    @rx.event
    async def fix_build(self) -> EventSpec | None:
        """The model is told the errors with any prompt."""
        message = Message(text="The app does not build. Fix that.")
        return await self._try(self._send, message) or sent()

    @rx.event
    async def build_the_plan(self) -> EventSpec | None:
        # Never queued, or a click in a second tab would build it twice.
        def send(account_id: str, project_id: str) -> Awaitable[object]:
            return studio().send(account_id, BUILD_THE_PLAN, project_id, model_id=self.model_id)

        return await self._try(send) or composer_mode(self.project_id, "build")

    @rx.event
    async def resend(self, turn_id: str, text: str) -> EventSpec | None:
        self._show("chat")
        return await self._try(studio().resend, str(turn_id), str(text)) or sent()

    @rx.event
    async def switch_branch(self, turn_id: str) -> EventSpec | None:
        return await self._try(studio().workbench.switch_branch, str(turn_id)) or sent()

    @rx.event
    async def send_pending(self, pending_id: int) -> EventSpec | None:
        return await self._try(studio().send_pending, int(pending_id))

    @rx.event
    async def withdraw(self, pending_id: int) -> EventSpec | None:
        try:
            taken = await studio().withdraw(await account(self), self._addressed(), int(pending_id))
        except SlopwebError as error:
            return toast(str(error))
        return draft(**taken.model_dump())

    @rx.event
    async def stop(self) -> EventSpec | None:
        return await self._try(studio().stop)

    @rx.event
    async def retry(self, turn_id: str) -> EventSpec:
        return await self._try(studio().retry, str(turn_id)) or sent()

    @rx.event
    async def pick_model(self, model_id: str) -> EventSpec | None:
        refusal = await self._try(studio().switch_model, str(model_id))
        if refusal is None:
            self.model_id = model_id
        return refusal

    @rx.event
    async def undo(self, number: int) -> EventSpec | None:
        self.viewed = []
        return await self._try(studio().workbench.undo, int(number)) or sent()

    @rx.event
    async def restore(self, number: int) -> EventSpec | None:
        refusal = await self._try(studio().workbench.restore, int(number))
        if refusal is None:
            self.viewed = []
            self._show("preview")
        return refusal

    @rx.event
    async def save_instructions(self, text: str, base: str | None = None) -> EventSpec | None:
        return await self._try(studio().workbench.set_instructions, str(text), base)

    async def _send(self, account_id: str, project_id: str, message: Message) -> None:
        if await studio().send_or_queue(account_id, message, project_id, self.model_id):
            self._details_wanted = ""
            self._redraw()
        self.viewed = []

    async def _try(
        self,
        action: Callable[Concatenate[str, str, P], Awaitable[object]],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> EventSpec | None:
        """Do it as this account, to this project. Return the notice of why not, if it failed."""
        try:
            await action(await account(self), self._addressed(), *args, **kwargs)
        except SlopwebError as error:
            return toast(str(error))
        return None
