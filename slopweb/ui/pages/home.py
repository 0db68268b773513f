"""/: a prompt box and the projects."""

import reflex as rx

from slopweb.ui import islands
from slopweb.ui.components.basics import button, corner, icon, logo, problem
from slopweb.ui.components.composer import composer
from slopweb.ui.components.exchange import import_project
from slopweb.ui.components.projects import projects
from slopweb.ui.state.home import HomeState as State

_EXAMPLES = {
    "Habit tracker": "A habit tracker with a week view, streaks and a calm green look.",
    "Bakery site": "A site for my bakery, with a menu, opening hours and a pickup order form.",
    "Trip budget": "A page that splits a trip's expenses among friends, and says who owes whom.",
    "Flash cards": "Flash cards for Spanish verbs. The ones that I get wrong come back sooner.",
}


def home_page() -> rx.Component:
    return rx.el.div(
        rx.el.header(logo("slopweb"), corner(import_project()), class_name="top"),
        rx.el.main(
            rx.el.h1("What would you like to build?"),
            rx.el.p("Describe an app, watch it come to life, and read how the model got there."),
            composer(
                State,
                known=State.loaded,
                draft_key="home",
                placeholder="A site for my bakery, with a menu and a pickup order form",
            ),
            rx.cond(State.model_id, _examples(), rx.cond(State.loaded, _set_up())),
            rx.cond(State.loaded, projects()),
            islands.WarmUp.create(origin=State.next_origin),
        ),
        class_name="home",
    )


def _examples() -> rx.Component:
    return rx.el.div(
        *(
            button(name, test_id="example-prompt", on_click=islands.draft(text=prompt))
            for name, prompt in _EXAMPLES.items()
        ),
        class_name="examples",
        role="group",
        aria_label="Examples",
    )


def _set_up() -> rx.Component:
    choose = rx.el.section(
        rx.el.h2("Set up a model"),
        rx.el.p(
            "Paste a key from OpenAI, Anthropic or another provider, or use a model on this "
            "computer. A variable such as OPENAI_API_KEY works too."
        ),
        rx.cond(State.setup_error, problem(rx.el.p(State.setup_error))),
        rx.el.a(icon("key_round"), "Choose a model", href="/settings", class_name="button primary"),
    )
    wait = rx.el.section(
        rx.el.h2("No model is set up"), rx.el.p("Ask the server's owner to add one.")
    )
    return rx.el.div(
        rx.cond(State.runs_the_server, choose, wait),
        rx.el.section(
            rx.el.h2("Or watch a demo"),
            rx.el.p(
                "A scripted model builds a habit tracker, or a booking page with a database. Its "
                "words were written in advance; the tools, the build and the app are real."
            ),
            rx.el.div(
                button(
                    icon("play"),
                    "Run the scripted demo",
                    test_id="demo-button",
                    on_click=State.start_demo.throttle(2000),
                ),
                button(
                    icon("database"),
                    "Run the booking demo",
                    test_id="booking-demo-button",
                    on_click=State.start_booking_demo.throttle(2000),
                ),
                class_name="actions",
            ),
            class_name="demo",
        ),
        class_name="set-up",
    )
