"""The page for an address that does not exist."""

import reflex as rx

from slopweb.ui.components.basics import logo


def missing_page() -> rx.Component:
    return rx.el.main(
        logo(),
        rx.el.h1("There is nothing at this address"),
        rx.el.p(
            "The project may be deleted, or not shared with you. Your own can be brought back."
        ),
        rx.el.a("See all projects", href="/", class_name="button"),
        class_name="blank",
    )
