"""The user's side of the chat: prompts, messages that wait, and the changes that they made."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.chat_extras import PendingView
from slopweb.ui.components.basics import button, icon
from slopweb.ui.components.composer import ATTACHING
from slopweb.ui.components.roles import may
from slopweb.ui.state.actions import Actions
from slopweb.ui.state.workspace import WorkspaceState as State
from slopweb.ui.views import BubbleView, FileView, ImageView, NoteView, TurnView
from slopweb.web.api import prompt_url


def prompt(turn: ObjectVar[TurnView]) -> rx.Component:
    return islands.Resendable.create(
        bubble(turn.prompt),
        rx.fragment(
            rx.cond(turn.is_plan, rx.el.span("Plan", class_name="badge")),
            rx.cond(turn.can_edit & turn.branch.bool(), _branches(turn)),
        ),
        name=turn.prompt.name,
        whole_url=prompt_url(f"{State.project_id}", f"{turn.id}"),
        read_only=~turn.can_edit,
        has_attachments=turn.prompt.images.length() + turn.prompt.files.length() > 0,
        on_resend=lambda text, uploads: Actions.resend(turn.id, text, uploads),
        **ATTACHING,
    )


def bubble(sent: rx.Var[BubbleView]) -> rx.Component:
    said = sent.to(ObjectVar, BubbleView)
    return rx.el.div(
        rx.cond(
            said.author,
            rx.el.p(said.author, class_name="author", custom_attrs={"data-testid": "author"}),
        ),
        rx.cond(
            said.images.length() + said.files.length() + said.pointers.length() > 0,
            rx.el.div(
                rx.foreach(said.images, _attachment),
                rx.foreach(said.files, _file),
                rx.foreach(said.pointers, _pointer),
                class_name="attached",
            ),
        ),
        rx.cond(
            said.has_text, islands.Text.create(name=said.name, form="plain", class_name="prompt")
        ),
        class_name="bubble",
    )


def pending(message: ObjectVar[PendingView]) -> rx.Component:
    actions = rx.fragment(
        rx.cond(~State.running, button("Send now", on_click=Actions.send_pending(message.id))),
        button("Take back", kind="quiet", on_click=Actions.withdraw(message.id)),
    )
    return rx.el.div(
        bubble(message.said),
        rx.cond(
            message.refusal,
            rx.el.p(icon("clock"), message.refusal, class_name="warning", role="status"),
        ),
        rx.el.footer(
            rx.el.span(rx.cond(message.is_due, "Pending until the next step", "Not sent yet")),
            rx.cond(may(Role.EDITOR), actions),
        ),
        key=message.id,
        class_name="pending",
        custom_attrs={"data-testid": "pending-message"},
    )


def note(change: ObjectVar[NoteView]) -> rx.Component:
    undo = rx.cond(change.title.startswith("Undid"), "Redo", "Undo")
    return rx.el.div(
        icon("history"),
        rx.el.p(change.title, title=change.title),
        rx.cond(change.can_undo, button(undo, kind="quiet", on_click=Actions.undo(change.number))),
        key=change.number,
        class_name="note",
        custom_attrs={"data-testid": "version-note"},
    )


def _attachment(image: ObjectVar[ImageView]) -> rx.Component:
    thumbnail = rx.el.img(src=image.url, alt=image.path, loading="lazy")
    return rx.el.a(
        thumbnail, href=image.url, target="_blank", title=image.path, reload_document=True
    )


def _file(file: ObjectVar[FileView]) -> rx.Component:
    return islands.FileChip.create(name=file.name, hash=file.hash, kind=file.kind, label=file.label)


def _pointer(label: rx.Var[str]) -> rx.Component:
    return rx.el.span(icon("square_mouse_pointer"), rx.el.span(label), class_name="chip")


def _branches(turn: ObjectVar[TurnView]) -> rx.Component:
    def arrow(name: str, label: str, turn_id: rx.Var[str]) -> rx.Component:
        switch = Actions.switch_branch(turn_id)
        return button(icon(name), kind="icon", aria_label=label, disabled=~turn_id, on_click=switch)

    return rx.el.span(
        arrow(
            "chevron_left", "Earlier wording, and the work that followed it", turn.earlier_branch
        ),
        turn.branch,
        arrow("chevron_right", "Later wording, and the work that followed it", turn.later_branch),
        class_name="branches",
        custom_attrs={"data-testid": "branches"},
    )
