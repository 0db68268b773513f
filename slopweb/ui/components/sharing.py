"""The share dialog: links for guests, and the project's members."""

from typing import Any

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.ui import islands
from slopweb.ui.components.basics import button, cautions, icon, only_here, problem, submit
from slopweb.ui.state.sharing import LIFETIMES, ROLES, LinkView, MemberView
from slopweb.ui.state.sharing import SharingState as State


def share() -> rx.Component:
    return rx.fragment(
        button(
            icon("share_2"),
            rx.el.span("Share"),
            kind="compact",
            test_id="share-button",
            on_click=State.open(""),
        ),
        islands.Dialog.create(
            rx.cond(State.refusal, problem(rx.el.p(State.refusal))),
            _links(),
            _members(),
            name="share",
            heading="Share",
        ),
    )


def _links() -> rx.Component:
    form = rx.el.form(
        _option(
            "Include the chat and Details",
            "Prompts, pictures, thoughts and the code that each turn changed, live. "
            "Of other attached files: their names, and what the model quotes.",
            name="chat",
            default_checked=State.thought != "",
            custom_attrs={"data-testid": "share-include-chat"},
        ),
        _option(
            "Allow remixing",
            "Anyone with an account here can take a copy of the app's code.",
            name="remix",
            custom_attrs={"data-testid": "share-allow-remix"},
        ),
        rx.el.footer(
            rx.el.label("Expires", rx.el.select(*map(rx.el.option, LIFETIMES), name="expiry")),
            submit(icon("link"), "Create link", kind="primary", test_id="share-create"),
        ),
        on_submit=State.create,
    )
    made = rx.fragment(
        islands.LinkField.create(
            url=State.new_link, label="The new link", test_id="share-link", is_new=True
        ),
        rx.el.p("Copy it now. It is not kept, so it cannot be shown again."),
    )
    return rx.el.section(
        rx.el.h3("With a link"),
        rx.el.p(
            "Whoever has it can use the app as you build it, with no account.",
            rx.cond(State.thought, " With the chat, it opens on the thought that you chose.", ""),
        ),
        cautions(State.cautions, "data-caution"),
        form,
        rx.cond(State.new_link, made),
        rx.cond(State.is_local, only_here("a link")),
        rx.cond(
            State.links.length() > 0, rx.el.ul(rx.foreach(State.links, _link), class_name="list")
        ),
    )


def _option(label: str, about: str, **props: Any) -> rx.Component:
    text = rx.el.span(label, rx.el.small(about))
    return rx.el.label(rx.el.input(type="checkbox", **props), text, class_name="option")


def _link(link: ObjectVar[LinkView]) -> rx.Component:
    return rx.el.li(
        rx.el.div(
            rx.el.h4(link.scope),
            rx.el.p(islands.Ago.create(at=link.created_at_ms), f" · {link.about}"),
        ),
        button("Revoke", kind="quiet", test_id="share-revoke", on_click=State.revoke(link.id)),
        key=link.id,
    )


def _members() -> rx.Component:
    add = rx.el.form(
        rx.el.select(
            rx.foreach(State.others, lambda one: rx.el.option(one.name, value=one.id)),
            name="member",
            aria_label="Person to add",
        ),
        rx.el.select(*map(rx.el.option, ROLES), name="role", aria_label="Their role"),
        submit("Add", test_id="member-add"),
        on_submit=State.add_member,
        class_name="inline",
    )
    is_alone = State.members.length() + State.others.length() == 1
    return rx.el.section(
        rx.el.h3("With your team"),
        rx.cond(
            is_alone,
            rx.el.p(
                "To build it together, first invite people in ",
                rx.el.a("Settings", href="/settings"),
                ".",
            ),
            rx.el.ul(rx.foreach(State.members, _member), class_name="list"),
        ),
        rx.cond(State.others.length() > 0, add),
    )


def _member(member: ObjectVar[MemberView]) -> rx.Component:
    role = rx.el.select(
        *map(rx.el.option, ROLES),
        value=member.role,
        on_change=lambda role: State.change_role(member.id, role),
        aria_label=f"Role of {member.name}",
    )
    remove = button(
        icon("x"),
        kind="icon",
        aria_label=f"Remove {member.name}",
        on_click=State.change_role(member.id, ""),
    )
    return rx.el.li(
        rx.el.div(rx.el.h4(member.name)),
        rx.cond(
            member.role == "Owner",
            rx.el.span("Owner", class_name="badge"),
            rx.fragment(role, remove),
        ),
        key=member.id,
        custom_attrs={"data-testid": "member-row"},
    )
