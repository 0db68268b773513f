"""The running app, or an old version of it, and what is wrong with its latest build."""

import reflex as rx

from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon, problem
from slopweb.ui.components.roles import may
from slopweb.ui.state.actions import Actions
from slopweb.ui.state.workspace import WorkspaceState as State


def preview() -> rx.Component:
    is_old = State.viewed.length() > 0
    about = {"project": State.project_id, "version": f"{State.preview_revision}"}
    questions = rx.fragment(
        islands.OutsideBackend.create(**about, over_preview=True), islands.Variables.create(**about)
    )
    return islands.Preview.create(
        rx.fragment(rx.cond(is_old, _old_version()), rx.cond(may(Role.EDITOR), questions)),
        rx.cond(~is_old, build_problems()),
        api=State.api_url,
        origin=rx.cond(is_old, State.viewed[0].origin, State.preview_origin),
        revision=rx.cond(is_old, 1, State.preview_revision),
        running=State.running,
        look_only=is_old | ~may(Role.EDITOR),
        for_guest=~may(Role.VIEWER),
        on_fix=Actions.fix,
        is_old=is_old,
        is_covered=(State.details_id != "") | ((State.pane != "chat") & (State.pane != "preview")),
        on_picked=State.show_pane("chat"),
        on_show=State.view(-1),
        on_details=State.open_details,
    )


def _old_version() -> rx.Component:
    version = State.viewed[0]
    restore = Actions.restore(version.number)
    return rx.el.div(
        rx.el.p(rx.el.strong(f"Version {version.number}"), " ", version.title, role="status"),
        button("Back to latest", on_click=State.view(-1)),
        rx.cond(may(Role.EDITOR), button("Restore this version", kind="primary", on_click=restore)),
        class_name="old-version",
        custom_attrs={"data-testid": "old-version"},
    )


def build_problems() -> rx.Component:
    fix = button(
        icon("wand_sparkles"),
        "Try to fix",
        kind="primary",
        test_id="fix-button",
        on_click=Actions.fix_build.throttle(2000),
    )
    return rx.cond(
        State.build_problems.length() > 0,
        problem(
            rx.el.p("The latest changes do not build. The preview has the last version that did."),
            rx.el.pre(State.build_problems.join("\n"), tab_index=0),
            rx.cond(may(Role.EDITOR) & ~State.running, fix),
            custom_attrs={"data-testid": "build-error"},
        ),
    )
