"""The list of projects on the home page."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.projects.library import MAX_TITLE
from slopweb.store.apps.purging import KEPT_DAYS
from slopweb.store.people.access import Role
from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon
from slopweb.ui.state.home import HomeState as State
from slopweb.ui.state.home import ProjectView


def projects() -> rx.Component:
    has_any = State.projects.length() > 0
    nothing = rx.cond(
        State.query,
        "No project has that in its name.",
        "None yet. What you build will be kept here.",
    )
    return rx.el.section(
        rx.el.header(rx.el.h2("Projects"), rx.cond(has_any | State.query.bool(), _search())),
        rx.cond(
            has_any,
            rx.el.ul(rx.foreach(State.projects, _project)),
            rx.el.p(nothing, class_name="empty", role="status"),
        ),
        rx.cond(State.has_more, button("Show more", kind="quiet", on_click=State.show_more)),
        rx.cond(State.deleted.length() > 0, _deleted()),
        rx.cond(State.just_deleted, _undo()),
        class_name="projects",
    )


def _search() -> rx.Component:
    field = rx.el.input(
        type="search",
        placeholder="Search",
        aria_label="Search projects",
        on_change=State.search.debounce(120),
        custom_attrs={"data-testid": "project-search"},
    )
    return rx.el.label(icon("search"), field, class_name="search")


def _project(project: ObjectVar[ProjectView]) -> rx.Component:
    def tool(name: str, verb: str, on_click: object) -> rx.Component:
        label = f"{verb} {project.title}"
        return button(icon(name), kind="icon", aria_label=label, title=verb, on_click=on_click)

    is_mine, can_edit = project.role == int(Role.OWNER), project.role >= int(Role.EDITOR)
    leave = islands.Confirm.create(
        icon("log_out"),
        question=f"Leave “{project.title}”? Only its owner can add you again.",
        on_confirm=State.leave(project.id),
        class_name="button icon",
        aria_label=f"Leave {project.title}",
        title="Leave",
    )
    row = rx.fragment(
        rx.el.a(
            _cover(project),
            rx.el.span(project.title, class_name="name"),
            rx.cond(
                ~is_mine, rx.el.span(rx.cond(can_edit, "Editor", "Viewer"), class_name="badge")
            ),
            islands.Ago.create(at=project.updated_at_ms),
            href=f"/projects/{project.id}",
        ),
        rx.cond(can_edit, tool("pencil", "Rename", State.begin_renaming(project.id))),
        rx.cond(can_edit, tool("copy", "Duplicate", State.duplicate(project.id).throttle(1000))),
        rx.cond(is_mine, tool("trash_2", "Delete", State.delete(project.id).throttle(700)), leave),
    )
    return rx.el.li(
        rx.cond(State.renaming == project.id, _rename(project), row),
        key=project.id,
        custom_attrs={"data-testid": "project-row"},
    )


def _cover(project: ObjectVar[ProjectView]) -> rx.Component:
    """The placeholder is a sketch of a page, drawn in CSS."""
    screenshot = rx.el.img(src=project.cover_url, alt="", loading="lazy")
    return rx.el.span(
        rx.cond(project.cover_url, screenshot),
        class_name="cover",
        custom_attrs={"data-testid": "project-cover"},
    )


def _rename(project: ObjectVar[ProjectView]) -> rx.Component:
    return islands.Rename.create(
        name=project.title,
        max_length=MAX_TITLE,
        on_save=State.rename,
        on_cancel=State.begin_renaming(""),
    )


def _deleted() -> rx.Component:
    def row(project: ObjectVar[ProjectView]) -> rx.Component:
        label = f"Bring back {project.title}"
        return rx.el.li(
            rx.el.span(project.title, class_name="name"),
            button("Bring back", aria_label=label, on_click=State.bring_back(project.id)),
            key=project.id,
        )

    return rx.el.details(
        rx.el.summary(f"Deleted in the last {KEPT_DAYS} days"),
        rx.el.p("After that, a project is erased, with its app's data, users and files."),
        rx.el.ul(rx.foreach(State.deleted, row)),
        class_name="deleted",
    )


def _undo() -> rx.Component:
    return rx.el.div(
        rx.el.p(
            rx.cond(State.was_published, "Deleted and took offline", "Deleted"),
            f" “{State.deleted[0].title}”",
        ),
        button("Undo", auto_focus=True, on_click=State.bring_back(State.just_deleted)),
        button(icon("x"), kind="icon", aria_label="Dismiss", on_click=State.dismiss),
        key=State.just_deleted,
        class_name="toast",
        role="status",
    )
