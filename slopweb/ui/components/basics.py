"""Small pieces that every page uses."""

from typing import Any

import reflex as rx
from reflex_components_lucide.icon import Icon


def icon(name: str, **props: Any) -> rx.Component:
    return Icon.create(name, size=16, aria_hidden="true", **props)


def button(*children: Any, kind: str = "", test_id: str = "", **props: Any) -> rx.Component:
    """`kind` is primary, quiet or icon, or empty for an outlined button."""
    attributes: dict[str, Any] = {"data-testid": test_id} if test_id else {}
    return rx.el.button(
        *children, type="button", class_name=f"button {kind}", custom_attrs=attributes, **props
    )


def logo(*children: Any) -> rx.Component:
    return rx.el.a(
        rx.el.img(src="/logo.svg", alt=""),
        *children,
        href="/",
        class_name="logo",
        aria_label="slopweb: all projects",
    )


def corner() -> rx.Component:
    """The end of every page's top bar."""
    settings = rx.el.a(
        icon("settings"), href="/settings", class_name="button icon", aria_label="Settings"
    )
    return rx.el.div(settings, _theme_switch(), class_name="corner")


def _theme_switch() -> rx.Component:
    return button(
        icon("moon", class_name="when-light"),
        icon("sun", class_name="when-dark"),
        kind="icon",
        aria_label="Switch between light and dark",
        on_click=rx.toggle_color_mode,
    )


def problem(*lines: Any, **props: Any) -> rx.Component:
    return rx.el.div(
        icon("triangle_alert"), rx.el.div(*lines), class_name="problem", role="alert", **props
    )


def spinner() -> rx.Component:
    return icon("loader_circle", class_name="spinner")
