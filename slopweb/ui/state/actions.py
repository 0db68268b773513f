"""What can be done in a workspace. None of it draws: `WorkspaceState.follow` shows the result."""

from typing import Any, Literal

import reflex as rx
from reflex.event import EventSpec

from slopweb.runs.messages import BUILD_THE_PLAN, Message
from slopweb.store.apps.migration_files import CrossesMigrationError
from slopweb.ui.islands import composer_mode, draft, open_dialog, sent
from slopweb.ui.state.access import studio
from slopweb.ui.state.refusals import refused_in_composer, refused_in_toast
from slopweb.ui.state.workspace import WorkspaceState

Move = Literal["undo", "restore", "switch_branch", "resend"]


class Actions(WorkspaceState):
    crossing: rx.Field[str] = rx.field("")
    """What the move that waits for a yes would do to the preview's data."""
    _waiting_move: tuple[Move, tuple[Any, ...]] | None = None

    @rx.event
    @refused_in_composer
    async def send(self, message: dict[str, Any]) -> EventSpec:
        return await self._send(Message.read(message))

    @rx.event
    @refused_in_toast
    async def fix(self, report: str) -> EventSpec:
        return await self._send(Message(text=str(report)))

    @rx.event
    @refused_in_toast
    async def fix_build(self) -> EventSpec:
        """Asks the model to fix the build.

        It is told the errors with any prompt, so none is quoted.
        """
        return await self._send(Message(text="The app does not build. Fix that."))

    @rx.event
    @refused_in_toast
    async def build_the_plan(self) -> EventSpec:
        # Never queued, or a click in a second tab would build it twice.
        account_id, project_id = await self._actor()
        await studio().prompts.send(account_id, BUILD_THE_PLAN, project_id, model_id=self.model_id)
        return composer_mode(self.project_id, "build")

    @rx.event
    @refused_in_toast
    async def resend(
        self, turn_id: str, text: str, uploads: list[dict[str, Any]] | None = None
    ) -> EventSpec | None:
        attached = None if uploads is None else Message.read({"uploads": uploads}).uploads
        return await self._move("resend", str(turn_id), str(text), attached)

    @rx.event
    @refused_in_toast
    async def switch_branch(self, turn_id: str) -> EventSpec | None:
        return await self._move("switch_branch", str(turn_id))

    @rx.event
    @refused_in_toast
    async def send_pending(self, pending_id: int) -> None:
        await studio().prompts.send_pending(*await self._actor(), int(pending_id))

    @rx.event
    @refused_in_toast
    async def withdraw(self, pending_id: int) -> EventSpec:
        taken = await studio().prompts.withdraw(*await self._actor(), int(pending_id))
        return draft(**taken.model_dump())

    @rx.event
    @refused_in_toast
    async def stop(self) -> None:
        await studio().prompts.stop(*await self._actor())

    @rx.event
    @refused_in_toast
    async def retry(self, turn_id: str) -> EventSpec:
        await studio().prompts.retry(*await self._actor(), str(turn_id))
        return sent()

    @rx.event
    @refused_in_toast
    async def pick_model(self, model_id: str) -> None:
        await studio().prompts.switch_model(*await self._actor(), str(model_id))
        self.model_id = model_id

    @rx.event
    @refused_in_toast
    async def undo(self, number: int) -> EventSpec | None:
        return await self._move("undo", int(number))

    @rx.event
    @refused_in_toast
    async def restore(self, number: int) -> EventSpec | None:
        return await self._move("restore", int(number))

    @rx.event
    @refused_in_toast
    async def cross(self) -> list[EventSpec]:
        """Makes the move that was waiting for a yes."""
        waiting, self._waiting_move = self._waiting_move, None
        done = waiting and await self._move(waiting[0], *waiting[1], asks=False)
        return [open_dialog(""), *([done] if done else [])]

    @rx.event
    @refused_in_toast
    async def save_instructions(self, text: str, base: str | None = None) -> None:
        await studio().editor.set_instructions(*await self._actor(), str(text), base)

    async def _send(self, message: Message) -> EventSpec:
        account_id, project_id = await self._actor()
        if await studio().prompts.send_or_queue(account_id, message, project_id, self.model_id):
            self._details_wanted = ""
            self._redraw()
        self.viewed = []
        return sent()

    async def _move(self, move: Move, *arguments: Any, asks: bool = True) -> EventSpec | None:
        """Moves the app to other files. If that crosses a migration, the user is asked first."""
        service = studio().prompts if move == "resend" else studio().editor
        try:
            await getattr(service, move)(*await self._actor(), *arguments, asks=asks)
        except CrossesMigrationError as question:
            self.crossing, self._waiting_move = str(question), (move, arguments)
            return open_dialog("crossing")
        self.viewed = []
        if move in ("restore", "resend"):
            self._show("preview" if move == "restore" else "chat")
        return None if move == "restore" else sent()
