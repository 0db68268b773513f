"""The publish dialog."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.ui import islands
from slopweb.ui.components.basics import button, cautions, icon, only_here, problem, spinner
from slopweb.ui.state.publishing import PublishingState as State
from slopweb.ui.state.publishing import ReleaseView


def publish() -> rx.Component:
    return rx.fragment(
        button(
            icon("globe"),
            rx.el.span("Publish"),
            kind="primary compact",
            test_id="publish-button",
            on_click=State.open,
        ),
        islands.Dialog.create(
            islands.SiteTabs.create(
                rx.cond(
                    State.refusal,
                    problem(rx.el.p(State.refusal), rx.cond(State.failed_check, _anyway())),
                ),
                _site(),
                rx.cond(State.has_data, _data()),
                rx.cond(State.releases.length() > 0, _releases()),
                project=State.project_id,
                live=State.live,
                on_move=State.open,
            ),
            name="publish",
            heading="Publish",
        ),
    )


def _publishing(number: object, *, anyway: bool = False) -> object:
    return State.publish(number, anyway)  # type: ignore[misc]


def _anyway() -> rx.Component:
    return rx.fragment(
        rx.el.pre(State.failed_check, class_name="check-problems", tab_index=0),
        button(
            "Publish anyway",
            test_id="publish-anyway",
            disabled=State.building,
            on_click=_publishing(State.latest_version, anyway=True),
        ),
    )


def _site() -> rx.Component:
    is_live, is_current = State.live >= 0, State.live == State.latest_version
    is_unbuilt = State.preview_revision == 0
    visit = rx.el.a(
        icon("external_link"),
        href=State.url,
        target="_blank",
        rel="noopener",
        class_name="button icon",
        aria_label="Open the published app",
    )
    go = button(
        rx.cond(State.building, spinner()),
        rx.cond(is_live, "Update", "Publish"),
        kind="primary",
        test_id="publish-confirm",
        disabled=State.building | State.running | is_unbuilt | is_current,
        on_click=_publishing(State.latest_version),
    )
    status = rx.match(
        True,
        (State.building, "Building and checking…"),
        (State.running, "Wait for the turn to end."),
        (is_unbuilt, "Nothing has been built yet."),
        (is_current, "The latest version is live."),
        f"The latest is version {State.latest_version}.",
    )
    return rx.el.section(
        rx.cond(
            is_live,
            islands.LinkField.create(
                visit, url=State.url, label="The app's address", test_id="publish-url"
            ),
        ),
        cautions(State.cautions, "data-caution"),
        rx.cond(State.is_local, only_here("a published app")),
        rx.el.footer(
            rx.el.p(status, role="status"),
            rx.cond(is_live, button("Unpublish", test_id="unpublish", on_click=State.unpublish)),
            go,
        ),
    )


def _data() -> rx.Component:
    return rx.el.section(
        rx.el.h3("Who can do what with the data"),
        rx.el.p(
            "The published app has a database of its own, without the preview's rows. New "
            "migrations are tried on a copy of it first. Rolling back leaves its data as it is."
        ),
        islands.AccessReport.create(project=State.project_id, version=State.latest_version),
    )


def _releases() -> rx.Component:
    return rx.el.section(
        rx.el.h3("Published so far"),
        rx.el.ul(rx.foreach(State.releases, _release), class_name="list"),
    )


def _release(release: ObjectVar[ReleaseView]) -> rx.Component:
    verb = rx.cond(release.number < State.live, "Roll back", "Publish again")
    again = button(
        verb,
        kind="quiet",
        aria_label=f"{verb}: version {release.number}",
        disabled=State.building,
        on_click=_publishing(release.number),
    )
    return rx.el.li(
        rx.el.div(
            rx.el.h4(release.title, title=release.title),
            rx.el.p(f"Version {release.number} · ", islands.Ago.create(at=release.at_ms)),
        ),
        rx.cond(release.number == State.live, rx.el.span("Live", class_name="badge good"), again),
        key=release.number,
        custom_attrs={"data-testid": "release-row"},
    )
