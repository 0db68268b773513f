"""/: a prompt box and the projects."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.ui import islands
from slopweb.ui.components.basics import button, corner, icon, logo, problem
from slopweb.ui.components.composer import composer
from slopweb.ui.state.home import HomeState as State
from slopweb.ui.state.home import ProjectView


def home_page() -> rx.Component:
    return rx.el.div(
        rx.el.header(logo("slopweb"), corner(), class_name="top"),
        rx.el.main(
            rx.el.h1("What would you like to build?"),
            rx.el.p("Describe an app, watch it come to life, and read how the model got there."),
            composer(
                State,
                known=State.loaded,
                draft_key="home",
                placeholder="A site for my bakery, with a menu and a pickup order form",
            ),
            rx.cond(State.loaded & ~State.model_id, _set_up()),
            rx.cond(State.loaded, _projects()),
        ),
        class_name="home",
    )


def _set_up() -> rx.Component:
    return rx.el.div(
        rx.el.section(
            rx.el.h2("Set up a model"),
            rx.el.p(
                "Paste a key from OpenAI, Anthropic or another provider, or use a model on this "
                "computer. A variable such as OPENAI_API_KEY works too."
            ),
            rx.cond(State.setup_error, problem(rx.el.p(State.setup_error))),
            rx.el.a(
                icon("key_round"), "Choose a model", href="/settings", class_name="button primary"
            ),
        ),
        rx.el.section(
            rx.el.h2("Or watch a demo"),
            rx.el.p(
                "A scripted model builds a habit tracker. Its words were written in advance; "
                "the tools, the build and the app are real."
            ),
            button(
                icon("play"),
                "Run the scripted demo",
                test_id="demo-button",
                on_click=State.start_demo.throttle(2000),
            ),
            class_name="demo",
        ),
        class_name="set-up",
    )


def _projects() -> rx.Component:
    return rx.el.section(
        rx.el.h2("Projects"),
        rx.cond(
            State.projects.length() > 0,
            rx.el.ul(rx.foreach(State.projects, _project)),
            rx.el.p("None yet. What you build will be kept here.", class_name="empty"),
        ),
        rx.cond(State.has_more, button("Show more", kind="quiet", on_click=State.show_more)),
        class_name="projects",
    )


def _project(project: ObjectVar[ProjectView]) -> rx.Component:
    return rx.el.li(
        rx.el.a(
            icon("app_window"),
            rx.el.span(project.title, class_name="name"),
            islands.Ago.create(at=project.updated_at_ms),
            href=f"/projects/{project.id}",
        ),
        key=project.id,
    )
