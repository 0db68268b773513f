"""Small pieces that every page uses."""

from typing import Any

import reflex as rx
from reflex_components_lucide.icon import Icon


def icon(name: str, **props: Any) -> rx.Component:
    return Icon.create(name, size=16, aria_hidden="true", **props)


def button(*children: Any, kind: str = "", test_id: str = "", **props: Any) -> rx.Component:
    """Makes a button. `kind` is primary, quiet or icon, or empty for an outlined one."""
    attributes: dict[str, Any] = {"data-testid": test_id} if test_id else {}
    props.setdefault("type", "button")
    return rx.el.button(*children, class_name=f"button {kind}", custom_attrs=attributes, **props)


def logo(*children: Any, **props: Any) -> rx.Component:
    return rx.el.a(
        rx.el.img(src="/logo.svg", alt=""),
        *children,
        href="/",
        class_name="logo",
        aria_label="slopweb: all projects",
        **props,
    )


def corner(*more: Any) -> rx.Component:
    """Makes the controls at the end of every page's top bar."""
    settings = rx.el.a(
        icon("settings"), href="/settings", class_name="button icon", aria_label="Settings"
    )
    return rx.el.div(*more, settings, theme_switch(), class_name="corner")


def theme_switch() -> rx.Component:
    return button(
        icon("moon", class_name="when-light"),
        icon("sun", class_name="when-dark"),
        kind="icon",
        aria_label="Switch between light and dark",
        on_click=rx.toggle_color_mode,
    )


def submit(*children: Any, kind: str = "", test_id: str = "", **props: Any) -> rx.Component:
    return button(*children, kind=kind, test_id=test_id, type="submit", **props)


def field(label: str, **props: Any) -> rx.Component:
    return rx.el.label(label, rx.el.input(**props), class_name="labelled")


def problem(*lines: Any, **props: Any) -> rx.Component:
    return rx.el.div(
        icon("triangle_alert"), rx.el.div(*lines), class_name="problem", role="alert", **props
    )


def spinner() -> rx.Component:
    return icon("loader_circle", class_name="spinner")


def cautions(lines: rx.Var[Any], test_id: str) -> rx.Component:
    attributes: dict[str, Any] = {"data-testid": test_id}
    return rx.foreach(
        lines,
        lambda line: rx.el.p(icon("info"), line, class_name="warning", custom_attrs=attributes),
    )


def only_here(what: str) -> rx.Component:
    return rx.el.p(
        icon("laptop"),
        rx.el.span(
            f"Only this computer can open {what} for now. To let others in, put slopweb behind "
            "an HTTPS proxy and set ",
            rx.el.code("SLOPWEB_PUBLIC_URL"),
            ". The steps are in ",
            rx.el.code("docs/deploy.md"),
            ".",
        ),
        class_name="only-here",
        custom_attrs={"data-testid": "only-here"},
    )
