"""Details: every thought and step of one turn, in order."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.agent import mcp_tools, tools
from slopweb.trajectory import unstamped
from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon, spinner
from slopweb.ui.state.sharing import SharingState
from slopweb.ui.state.workspace import WorkspaceState as State
from slopweb.ui.views import RowView

_ICONS = {
    "thinking": "lightbulb",
    "model_call": "cpu",
    "narration": "message_square",
    "build": "check",
    "check": "shield_check",
    "notice": "rotate_cw",
    "problem": "triangle_alert",
    "message": "user",
    "compaction": "fold_vertical",
    mcp_tools.ICON: mcp_tools.ICON,
    **{traits.icon: traits.icon for traits in unstamped.TRAITS.values()},
    **{tool.display.icon: tool.display.icon for tool in tools.every()},
}


def details() -> rx.Component:
    bar = rx.el.header(
        rx.el.h2(State.details_title),
        rx.cond(State.details_running, spinner()),
        islands.TabList.create(),
        button(
            icon("x"),
            kind="icon",
            test_id="details-close",
            aria_label="Close Details",
            on_click=State.close_details,
        ),
        class_name="bar",
    )
    panels = islands.TabPanels.create(
        _timeline(), changes_url=State.details_changes_url, change_count=State.details_change_count
    )
    return islands.Panel.create(
        islands.DetailsTabs.create(bar, panels),
        on_close=State.close_details,
        key=State.details_id,
        class_name="details",
        aria_label="Details",
    )


def _timeline() -> rx.Component:
    rows = State.settled_rows + State.live_rows
    tokens = rx.el.footer(
        f"Tokens: {State.details_tokens}", custom_attrs={"data-testid": "details-tokens"}
    )
    cost = rx.el.footer(State.details_cost, custom_attrs={"data-testid": "details-cost"})
    return islands.Timeline.create(
        islands.TimelineTools.create(),
        islands.Follow.create(
            rx.foreach(rows, lambda row: rx.fragment(details_row(row=row), key=row.id)),
            from_end=State.details_running,
            class_name=rx.cond(rows.length() > 150, "timeline long", "timeline"),
        ),
        rx.cond(State.details_tokens, tokens),
        rx.cond(State.details_cost, cost),
        turn=State.details_id,
    )


@rx.memo
def details_row(row: rx.Var[RowView]) -> rx.Component:
    view = row.to(ObjectVar, RowView)
    share = button(
        icon("share_2"),
        "Share",
        kind="quiet",
        test_id="share-thought",
        on_click=SharingState.open(view.id),
    )
    return islands.Row.create(
        islands.DisclosureButton.create(
            rx.el.span(
                rx.match(view.icon, *((k, icon(v)) for k, v in _ICONS.items()), icon("wrench")),
                class_name="node",
            ),
            rx.el.span(view.label, class_name="label"),
            rx.cond(view.image_url, rx.el.img(src=view.image_url, alt="", class_name="thumbnail")),
            rx.cond(view.subject, rx.el.code(rx.el.bdi(view.subject))),
            rx.cond(view.added, rx.el.span(f"+{view.added}", class_name="good")),
            rx.cond(view.removed, rx.el.span(f"−{view.removed}", class_name="bad")),
            rx.el.span(view.gist, class_name="gist"),
            rx.cond(view.form, icon("chevron_right", class_name="chevron")),
            enabled=view.form != "",
            class_name="row-head",
        ),
        islands.DisclosurePanel.create(
            rx.foreach(view.images, lambda image: rx.el.img(src=image.url, alt=image.path)),
            islands.Text.create(name=view.id, form=view.form, path=view.path),
            rx.el.footer(
                rx.el.span(view.footer),
                rx.cond(view.made_in, islands.ShowMade.create(turn=view.made_in, row=view.id)),
                rx.cond(view.can_share, share),
                islands.CopyButton.create(name=view.id),
            ),
            class_name=rx.cond(view.form == "thought", "thought", "row-body"),
        ),
        name=view.id,
        words=f"{view.label} {view.subject}",
        class_name="row",
        custom_attrs={"data-testid": "details-row", "data-kind": view.kind, "data-tone": view.tone},
    )
