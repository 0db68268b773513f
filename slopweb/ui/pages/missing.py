"""For an address with nothing at it."""

import reflex as rx

from slopweb.ui.components.basics import logo


def missing_page() -> rx.Component:
    return rx.el.main(
        logo(),
        rx.el.h1("There is nothing at this address"),
        rx.el.p("If it was a project that you deleted, the home page can bring it back."),
        rx.el.a("See all projects", href="/", class_name="button"),
        class_name="blank",
    )
