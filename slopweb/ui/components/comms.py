"""Comms: every call to a provider, newest first."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.ui import islands
from slopweb.ui.comms import CommView
from slopweb.ui.components.basics import button, icon
from slopweb.ui.state.workspace import WorkspaceState as State


def comms() -> rx.Component:
    close = State.show_pane("chat")
    return islands.Panel.create(
        rx.el.header(
            rx.el.h2("Comms"),
            rx.el.p(State.comms_range, role="status"),
            _page_button("Newer calls", "chevron_left", State.comms_newer, older=False),
            _page_button("Older calls", "chevron_right", State.comms_older, older=True),
            button(icon("x"), kind="icon", aria_label="Close Comms", on_click=close),
            class_name="bar",
        ),
        islands.Follow.create(
            rx.foreach(State.comms, lambda call: rx.fragment(comms_call(call=call), key=call.id)),
            rx.cond(
                State.comms_range.bool() & (State.comms.length() == 0),
                rx.el.p("Each call to a provider will be listed here."),
            ),
            key=rx.cond(State.comms_newer, State.comms[0].id, "newest"),
            class_name="calls",
        ),
        on_close=close,
        class_name="comms",
        aria_label="Comms",
    )


def _page_button(label: str, arrow: str, possible: rx.Var[bool], *, older: bool) -> rx.Component:
    turn_page = State.page_comms(older)
    return button(
        icon(arrow), kind="icon", aria_label=label, disabled=~possible, on_click=turn_page
    )


@rx.memo
def comms_call(call: rx.Var[CommView]) -> rx.Component:
    view = call.to(ObjectVar, CommView)
    return rx.el.article(
        rx.el.header(
            rx.el.h3(view.model),
            rx.el.span(view.status, class_name=f"badge {view.tone}"),
            rx.cond(view.purpose, rx.el.span(view.purpose, class_name="badge")),
            islands.Clock.create(at=view.at_ms),
            rx.el.p(view.facts, title=view.url),
        ),
        rx.cond(view.has_thinking, _thinking(f"{view.id}/thinking")),
        rx.cond(view.has_text, islands.Text.create(name=f"{view.id}/text", form="plain")),
        rx.cond(view.tools, rx.el.p("Called ", rx.el.code(view.tools))),
        rx.cond(view.error, rx.el.p(view.error, class_name="bad")),
        rx.el.div(
            _payload("Request", view.request_url),
            rx.cond(view.response_url, _payload("Response", view.response_url)),
            class_name="payloads",
        ),
        class_name="call",
        custom_attrs={"data-testid": "comms-call"},
    )


def _thinking(name: str) -> rx.Component:
    return islands.Disclosure.create(
        islands.DisclosureButton.create(
            icon("lightbulb"),
            "Thinking",
            icon("chevron_right", class_name="chevron"),
            enabled=True,
            class_name="marker",
        ),
        islands.DisclosurePanel.create(
            islands.Text.create(name=name, form="thought"),
            rx.el.footer(islands.CopyButton.create(name=name)),
            class_name="thought",
        ),
        class_name="reasoning",
    )


def _payload(side: str, url: rx.Var[str]) -> rx.Component:
    return islands.Disclosure.create(
        islands.DisclosureButton.create(
            icon("chevron_right", class_name="chevron"),
            f"{side} JSON",
            enabled=True,
            class_name="button quiet",
        ),
        islands.DisclosurePanel.create(islands.Json.create(url=url), class_name="row-body"),
    )
