"""On the settings page: the browsers that one is signed in to, and the provider."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.accounts.sign_ins import SignedInBrowser
from slopweb.store.people.accounts import OWNER
from slopweb.ui import islands
from slopweb.ui.components.basics import button
from slopweb.ui.state.people import PeopleState as State
from slopweb.web.sign_in import CONNECT_PATH

HAS_ONLY_PROVIDER = (State.me.id != OWNER) & ~State.has_password


def sign_ins() -> rx.Component:
    end_others = button(
        "Sign out everywhere else", test_id="sign-ins-end-others", on_click=State.end_other_sign_ins
    )
    return rx.el.section(
        rx.el.h2("Sign-ins"),
        rx.el.p("A browser stays signed in until you sign it out. That takes effect at once."),
        rx.el.ul(rx.foreach(State.browsers, _browser), class_name="list"),
        rx.cond(State.browsers.length() > 1, rx.el.div(end_others)),
        rx.cond(State.provider, rx.fragment(*_provider())),
    )


def _browser(one: ObjectVar[SignedInBrowser]) -> rx.Component:
    end = button(
        "Sign out",
        kind="quiet",
        aria_label=f"Sign out {one.browser}",
        on_click=State.end_sign_in(one.id),
    )
    since = rx.el.p(
        rx.cond(one.is_this_one, "This browser · ", ""),
        "Signed in ",
        islands.Ago.create(at=one.signed_in_at_ms),
    )
    return rx.el.li(
        rx.el.div(rx.el.h3(one.browser), since),
        rx.cond(~one.is_this_one, end),
        key=one.id,
        custom_attrs={"data-testid": "sign-in-row"},
    )


def _provider() -> tuple[rx.Component, ...]:
    connect = rx.el.a("Connect", href=CONNECT_PATH, reload_document=True, class_name="button")
    disconnect = islands.Confirm.create(
        "Disconnect",
        question=f"Disconnect {State.provider}? Your other browsers are signed out.",
        on_confirm=State.disconnect_provider,
    )
    status = rx.cond(State.identity, f"Connected as {State.identity}", "Not connected")
    row = rx.el.li(
        rx.el.div(rx.el.h3(State.provider), rx.el.p(status)),
        rx.cond(State.identity, rx.cond(~HAS_ONLY_PROVIDER, disconnect), connect),
        custom_attrs={"data-testid": "provider-row"},
    )
    about = rx.el.p("A provider that is connected signs you in without a password.")
    return about, rx.el.ul(row, class_name="list")
