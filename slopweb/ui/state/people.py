"""The accounts on the settings page. A password passes through here, and into no var."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from slopweb.amounts import read_tokens
from slopweb.errors import SlopwebError
from slopweb.runs.team import Person
from slopweb.ui.islands import toast
from slopweb.ui.state.access import account, pass_of, public_address, studio
from slopweb.web.doors import JOIN_PATH


@dataclass(frozen=True)
class PersonView:
    id: str
    name: str
    usage: str
    cap: str


@dataclass(frozen=True)
class InviteView:
    id: str
    note: str


class PeopleState(rx.State):
    me: rx.Field[PersonView] = rx.field(default_factory=lambda: PersonView("", "", "", ""))
    has_password: rx.Field[bool] = rx.field(False)
    saves: rx.Field[int] = rx.field(0)
    """Counts them, to empty the form after each."""
    is_saved: rx.Field[bool] = rx.field(False)
    others: rx.Field[list[PersonView]] = rx.field(default_factory=list)
    invites: rx.Field[list[InviteView]] = rx.field(default_factory=list)
    new_link: rx.Field[str] = rx.field("")
    is_local: rx.Field[bool] = rx.field(False)

    @rx.event
    async def load(self) -> EventSpec | None:
        self.new_link = ""
        return await self._try()

    @rx.event
    async def save_account(self, form: dict[str, Any]) -> EventSpec | None:
        name, password, current = (str(form.get(n, "")) for n in ("name", "password", "current"))

        async def save(me: str) -> None:
            await studio().team.change_account(
                me, name, password=password, current=current, browser=pass_of(self).token_hash
            )
            self.saves, self.is_saved = self.saves + 1, True

        return await self._try(save)

    @rx.event
    async def sign_out(self) -> None:
        """The gate then closes the socket of each of this browser's tabs, which reloads them."""
        await studio().team.sign_out(pass_of(self).token_hash)

    @rx.event
    async def invite(self, form: dict[str, Any]) -> EventSpec | None:
        async def invite(me: str) -> None:
            token = await studio().team.invite(me, str(form.get("note", "")))
            self.new_link = f"{public_address(self).ui_origin}{JOIN_PATH}{token}"

        return await self._try(invite)

    @rx.event
    async def withdraw_invite(self, invite_id: str) -> EventSpec | None:
        if self.invites and self.invites[0].id == invite_id:
            self.new_link = ""
        return await self._try(lambda me: studio().team.withdraw_invite(me, str(invite_id)))

    @rx.event
    async def cap(self, form: dict[str, Any]) -> EventSpec | None:
        member_id, typed = str(form.get("member")), str(form.get("cap", ""))
        return await self._try(lambda me: studio().team.cap(me, member_id, tokens_in(typed)))

    @rx.event
    async def remove(self, member_id: str) -> EventSpec | None:
        return await self._try(lambda me: studio().team.remove(me, str(member_id)))

    async def _try(
        self, action: Callable[[str], Awaitable[object]] | None = None
    ) -> EventSpec | None:
        self.is_saved = False
        try:
            account_id = await account(self)
            if action:
                await action(account_id)
            roster = await studio().team.roster(account_id)
        except SlopwebError as error:
            return toast(str(error))
        self.me, self.has_password = _view(roster.me), bool(roster.me.account.password_hash)
        self.others = list(map(_view, roster.others))
        self.invites = [InviteView(invite.id, invite.note) for invite in roster.invites]
        self.is_local = public_address(self).is_local
        return None


def tokens_in(typed: str) -> int | None:
    """Nothing is no limit."""
    try:
        return read_tokens(typed)
    except ValueError:
        raise SlopwebError("A limit is a number of tokens, such as 500,000 or 1.5m.") from None


def _view(person: Person) -> PersonView:
    cap = "" if person.account.daily_tokens is None else f"{person.account.daily_tokens:,}"
    usage = f"{person.tokens_today:,}{f' of {cap}' if cap else ''} tokens today"
    return PersonView(person.account.id, person.account.name, usage, cap)
