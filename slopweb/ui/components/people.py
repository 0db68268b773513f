"""On the settings page: one's own account and, for the server's owner, the team."""

import reflex as rx
from reflex.vars import ObjectVar

from slopweb.accounts.passwords import LONGEST_PASSWORD, SHORTEST_PASSWORD
from slopweb.store.people.accounts import MAX_NAME, OWNER
from slopweb.store.people.invites import VALID_DAYS
from slopweb.ui import islands
from slopweb.ui.components.basics import button, field, icon, only_here, submit
from slopweb.ui.components.sign_ins import HAS_ONLY_PROVIDER, sign_ins
from slopweb.ui.state.people import InviteView, PersonView
from slopweb.ui.state.people import PeopleState as State


def people() -> rx.Component:
    has_team = (State.me.id == OWNER) & (State.has_password | (State.others.length() > 0))
    return rx.fragment(
        rx.cond(State.me.id, rx.fragment(_account(), sign_ins())), rx.cond(has_team, _team())
    )


def _account() -> rx.Component:
    current = field(
        "Current password", name="current", type="password", auto_complete="current-password"
    )
    new = field(
        "New password",
        name="password",
        type="password",
        required=~State.has_password,
        min_length=SHORTEST_PASSWORD,
        max_length=LONGEST_PASSWORD,
        auto_complete="new-password",
    )
    form = rx.el.form(
        field(
            "Name",
            name="name",
            default_value=State.me.name,
            required=True,
            max_length=MAX_NAME,
            auto_complete="username",
        ),
        rx.cond(~HAS_ONLY_PROVIDER, new),
        rx.cond(State.has_password, current),
        rx.el.footer(
            submit("Save account", kind="primary", test_id="account-save"),
            rx.el.p(rx.cond(State.is_saved, "Saved", ""), role="status"),
            button(
                icon("log_out"),
                "Sign out",
                test_id="sign-out",
                disabled=islands.OFFLINE,
                on_click=[islands.signal("sign-out", None), State.sign_out],
            ),
        ),
        on_submit=State.save_account,
        key=State.saves,
        class_name="account",
    )
    about = rx.cond(
        State.has_password,
        f"You have used {State.me.usage}. A new password signs your other browsers out.",
        "On your own, the printed link is all you need. To invite a team, or to sign in without "
        "the link, choose a name and a password.",
    )
    about = rx.cond(HAS_ONLY_PROVIDER, f"You have used {State.me.usage}.", about)
    return rx.el.section(rx.el.h2("Account"), rx.el.p(about), form)


def _team() -> rx.Component:
    invite = rx.el.form(
        rx.el.input(
            name="note",
            placeholder="Who is it for?",
            aria_label="Who is it for?",
            max_length=MAX_NAME,
        ),
        submit(icon("user_plus"), "Invite", test_id="invite-create"),
        on_submit=State.invite,
        reset_on_submit=True,
        class_name="inline",
    )
    made = rx.fragment(
        islands.LinkField.create(
            url=State.new_link, label="The invitation", test_id="invite-link", is_new=True
        ),
        rx.cond(State.is_local, only_here("an invitation")),
    )
    rows = rx.el.ul(
        rx.foreach(State.others, _person), rx.foreach(State.invites, _invite), class_name="list"
    )
    return rx.el.section(
        rx.el.h2("Team"),
        rx.el.p(
            "Members build with your models, and see only the projects that are shared with them. "
            f"An invitation works once, within {VALID_DAYS} days."
        ),
        rx.cond(State.others.length() + State.invites.length() > 0, rows),
        invite,
        rx.cond(State.new_link, made),
    )


def _person(person: ObjectVar[PersonView]) -> rx.Component:
    cap = rx.el.form(
        rx.el.input(
            name="cap",
            default_value=person.cap,
            placeholder="No daily limit",
            aria_label=f"Tokens a day for {person.name}",
            auto_complete="off",
        ),
        submit("Set", aria_label=f"Set the limit of {person.name}"),
        rx.el.input(type="hidden", name="member", value=person.id),
        on_submit=State.cap,
        class_name="inline",
    )
    remove = islands.Confirm.create(
        "Remove",
        question=f"Remove {person.name}? They are signed out, and their projects become yours.",
        on_confirm=State.remove(person.id),
        aria_label=f"Remove {person.name}",
    )
    return rx.el.li(
        rx.el.div(rx.el.h3(person.name), rx.el.p(person.usage)),
        cap,
        remove,
        key=person.id,
        custom_attrs={"data-testid": "person-row"},
    )


def _invite(invite: ObjectVar[InviteView]) -> rx.Component:
    return rx.el.li(
        rx.el.div(rx.el.h3(rx.cond(invite.note, invite.note, "Someone")), rx.el.p("Invited")),
        button("Withdraw", kind="quiet", on_click=State.withdraw_invite(invite.id)),
        key=invite.id,
        custom_attrs={"data-testid": "invite-row"},
    )
