"""What can take the preview's place, besides Details and Comms: such as code or history."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.projects.editing import MAX_INSTRUCTIONS
from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components import checks as checks_pane
from slopweb.ui.components.basics import button, icon
from slopweb.ui.components.preview import build_problems
from slopweb.ui.components.roles import may
from slopweb.ui.history import VersionView
from slopweb.ui.state.actions import Actions
from slopweb.ui.state.workspace import WorkspaceState as State

_ICONS = {
    "turn": "message_square",
    "edit": "pencil",
    "restore": "undo_2",
    "branch": "git_branch",
    "git": "git_commit_horizontal",
}


def code() -> rx.Component:
    files = islands.Code.create(
        build_problems(),
        project=State.project_id,
        version=State.files_version,
        read_only=~may(Role.EDITOR),
        on_details=State.open_details,
    )
    return _pane("Code", files, has_bar=False)


def data() -> rx.Component:
    island = islands.Data.create(
        project=State.project_id,
        version=f"{State.files_version} {State.running}",
        origin=State.preview_origin,
        is_owner=may(Role.OWNER),
    )
    offer = islands.OutsideBackend.create(
        project=State.project_id, version=State.files_version, over_preview=False
    )
    return _pane("Data", rx.fragment(offer, island))


def history() -> rx.Component:
    return _pane(
        "History",
        islands.Follow.create(
            rx.el.ol(rx.foreach(State.versions, _version)),
            rx.cond(
                State.has_older_versions,
                button("Show older versions", kind="quiet", on_click=State.show_older_versions),
            ),
            class_name="versions",
        ),
    )


def checks() -> rx.Component:
    return _pane("Checks", checks_pane.checks())


def instructions() -> rx.Component:
    form = islands.Instructions.create(
        project=State.project_id,
        saved=State.instructions,
        max_length=MAX_INSTRUCTIONS,
        read_only=~may(Role.EDITOR),
        on_save=Actions.save_instructions,
    )
    return _pane("Instructions", form)


def _version(version: ObjectVar[VersionView]) -> rx.Component:
    name = f"version {version.number}"
    restore = button(
        "Restore", aria_label=f"Restore {name}", on_click=Actions.restore(version.number)
    )
    return rx.el.li(
        rx.el.span(
            rx.match(version.kind, *((k, icon(v)) for k, v in _ICONS.items()), icon("sparkle")),
            class_name="node",
        ),
        rx.el.div(
            rx.el.h3(version.title, title=version.title),
            rx.el.p(f"Version {version.number} · ", islands.Ago.create(at=version.at_ms)),
        ),
        rx.cond(
            version.is_latest,
            rx.el.span("Current", class_name="badge good"),
            rx.fragment(
                button(
                    "View",
                    kind="quiet",
                    aria_label=f"View {name}",
                    on_click=State.view(version.number),
                ),
                rx.cond(may(Role.EDITOR), restore),
            ),
        ),
        key=version.number,
        custom_attrs={"data-testid": "version-row"},
    )


def _pane(title: str, body: Any, *, has_bar: bool = True) -> rx.Component:
    close = State.show_pane("chat")
    bar = rx.el.header(
        rx.el.h2(title),
        button(icon("x"), kind="icon", aria_label=f"Close {title}", on_click=close),
        class_name="bar",
    )
    return islands.Panel.create(
        *([bar] if has_bar else []),
        body,
        on_close=close,
        key=title,
        class_name="pane" if has_bar else "pane bare",
        aria_label=title,
    )
