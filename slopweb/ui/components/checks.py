"""The Checks pane: a check on demand, and the app's scenarios."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.projects.checks import KeptScenario
from slopweb.store.people.access import Role
from slopweb.ui.components.basics import button, spinner
from slopweb.ui.components.roles import may
from slopweb.ui.state.checks import ChecksState as State


def checks() -> rx.Component:
    run = button(
        rx.cond(State.checking, spinner()),
        "Check the app",
        kind="primary",
        test_id="run-check",
        disabled=State.checking,
        on_click=_running(""),
    )
    return rx.el.div(
        rx.el.header(
            rx.el.p(
                "After each change, every page is opened at desktop and phone width, and every "
                "scenario is replayed."
            ),
            rx.cond(may(Role.EDITOR), run),
        ),
        rx.el.div(rx.cond(State.verdict, _result()), role="status"),
        rx.el.h3("Scenarios"),
        rx.cond(
            State.scenarios.length() > 0,
            rx.el.ul(rx.foreach(State.scenarios, _scenario), class_name="list"),
            rx.el.p("None yet. Ask the builder to try a feature and to keep that as a scenario."),
        ),
        rx.foreach([State.files_version], lambda version: rx.fragment(on_change(), key=version)),
        class_name="checks",
    )


@rx.memo
def on_change() -> rx.Component:
    return rx.fragment(on_mount=State.load)


def _running(slug: object) -> object:
    return State.run(slug)  # type: ignore[misc]


def _result() -> rx.Component:
    return rx.el.div(
        rx.el.h3(State.verdict, class_name=rx.cond(State.verdict == "Check passed", "good", "bad")),
        rx.el.pre(State.report),
        custom_attrs={"data-testid": "check-result"},
    )


def _scenario(scenario: ObjectVar[KeptScenario]) -> rx.Component:
    actions = rx.fragment(
        button(
            "Run",
            aria_label=f"Run {scenario.name}",
            disabled=State.checking,
            on_click=_running(scenario.slug),
        ),
        button(
            "Delete",
            kind="quiet",
            aria_label=f"Delete {scenario.name}",
            on_click=State.delete(scenario.slug),
        ),
    )
    return rx.el.li(
        rx.el.div(rx.el.h4(scenario.name), rx.el.p(scenario.steps.join(" → "))),
        rx.cond(may(Role.EDITOR), actions),
        key=scenario.slug,
        custom_attrs={"data-testid": "scenario-row"},
    )
