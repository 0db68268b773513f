"""/: a prompt box and the projects."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.runs.studio import MAX_PROMPT
from slopweb.ui import islands
from slopweb.ui.components.basics import button, icon, logo, theme_switch
from slopweb.ui.state.home import HomeState as State
from slopweb.ui.state.home import ProjectView

_WAYS_TO_SET_UP = {
    "OpenAI": "export OPENAI_API_KEY=…",
    "DeepSeek": "export DEEPSEEK_API_KEY=…",
    "Any server with the Responses API": (
        "export SLOPWEB_BASE_URL=http://localhost:8080/v1\n"
        "export SLOPWEB_MODEL=…\n"
        "export SLOPWEB_API_KEY=…  # if it needs one"
    ),
}


def home_page() -> rx.Component:
    return rx.el.div(
        rx.el.header(logo("slopweb"), theme_switch(), class_name="top"),
        rx.el.main(
            rx.el.h1("What would you like to build?"),
            rx.el.p("Describe an app, watch it come to life, and read how the model got there."),
            islands.Composer.create(
                rx.cond(State.loaded & ~State.model, "No model set up", State.model),
                draft_key="home",
                placeholder="A site for my bakery, with a menu and a pickup order form",
                max_length=MAX_PROMPT,
                offline=islands.OFFLINE,
                on_send=State.send,
            ),
            rx.cond(State.loaded & ~State.model, _set_up()),
            rx.cond(State.loaded, _projects()),
        ),
        class_name="home",
    )


def _set_up() -> rx.Component:
    return rx.el.div(
        rx.el.section(
            rx.el.h2("Set up a model"),
            rx.el.p("Run one of these in your terminal, then start slopweb again."),
            rx.cond(
                State.setup_error,
                rx.el.div(icon("triangle_alert"), rx.el.p(State.setup_error), class_name="problem"),
            ),
            rx.el.dl(
                *(
                    rx.fragment(rx.el.dt(name), rx.el.dd(rx.el.pre(commands)))
                    for name, commands in _WAYS_TO_SET_UP.items()
                )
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
                kind="primary",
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
