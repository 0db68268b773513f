"""The accounts on the settings page. A password passes through here, and into no var."""

from dataclasses import dataclass
from typing import Any

import reflex as rx

from slopweb.accounts.sign_ins import SignedInBrowser
from slopweb.accounts.team import Person
from slopweb.amounts import read_tokens
from slopweb.errors import SlopwebError
from slopweb.ui.state.access import account, credential_of, public_address, studio
from slopweb.ui.state.refusals import refused_in_toast
from slopweb.web.auth_routes import JOIN_PATH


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
    """Counts the saves, to empty the form after each."""
    is_saved: rx.Field[bool] = rx.field(False)
    others: rx.Field[list[PersonView]] = rx.field(default_factory=list)
    invites: rx.Field[list[InviteView]] = rx.field(default_factory=list)
    new_link: rx.Field[str] = rx.field("")
    is_local: rx.Field[bool] = rx.field(False)
    browsers: rx.Field[list[SignedInBrowser]] = rx.field(default_factory=list)
    provider: rx.Field[str] = rx.field("")
    identity: rx.Field[str] = rx.field("")
    """Who at the provider may sign in to this account. Empty if nobody may."""

    @rx.event
    @refused_in_toast
    async def load(self) -> None:
        self.new_link = ""
        await self._load()

    @rx.event
    @refused_in_toast
    async def save_account(self, form: dict[str, Any]) -> None:
        name, password, current = (str(form.get(n, "")) for n in ("name", "password", "current"))
        self.is_saved, browser = False, credential_of(self).token_hash
        await studio().team.change_account(
            await account(self), name, password=password, current=current, browser=browser
        )
        await self._load()
        self.saves, self.is_saved = self.saves + 1, True

    @rx.event
    async def sign_out(self) -> None:
        """Signs this browser out. The gate then closes its tabs' sockets, which reloads them."""
        await studio().team.sign_out(credential_of(self).token_hash)

    @rx.event
    @refused_in_toast
    async def end_sign_in(self, sign_in_id: str) -> None:
        try:
            await studio().sign_ins.end(await account(self), str(sign_in_id))
        finally:
            await self._load()

    @rx.event
    @refused_in_toast
    async def end_other_sign_ins(self) -> None:
        await studio().sign_ins.end_all(await account(self), credential_of(self).token_hash)
        await self._load()

    @rx.event
    @refused_in_toast
    async def disconnect_provider(self) -> None:
        await studio().admission.disconnect(await account(self), credential_of(self).token_hash)
        await self._load()

    @rx.event
    @refused_in_toast
    async def invite(self, form: dict[str, Any]) -> None:
        token = await studio().team.invite(await account(self), str(form.get("note", "")))
        self.new_link = f"{public_address(self).ui_origin}{JOIN_PATH}{token}"
        await self._load()

    @rx.event
    @refused_in_toast
    async def withdraw_invite(self, invite_id: str) -> None:
        if self.invites and self.invites[0].id == invite_id:
            self.new_link = ""
        await studio().team.withdraw_invite(await account(self), str(invite_id))
        await self._load()

    @rx.event
    @refused_in_toast
    async def cap(self, form: dict[str, Any]) -> None:
        member_id, typed = str(form.get("member")), str(form.get("cap", ""))
        await studio().team.cap(await account(self), member_id, tokens_in(typed))
        await self._load()

    @rx.event
    @refused_in_toast
    async def remove(self, member_id: str) -> None:
        await studio().team.remove(await account(self), str(member_id))
        await self._load()

    async def _load(self) -> None:
        self.is_saved, roster = False, await studio().team.roster(await account(self))
        self.me, self.has_password = _view(roster.me), bool(roster.me.account.password_hash)
        self.others = list(map(_view, roster.others))
        self.invites = [InviteView(invite.id, invite.note) for invite in roster.invites]
        self.browsers = await studio().sign_ins.of(self.me.id, credential_of(self).token_hash)
        self.provider = studio().settings.provider_name
        self.identity = roster.my_identity.label if roster.my_identity else ""
        self.is_local = public_address(self).is_local


def tokens_in(typed: str) -> int | None:
    """Reads a typed token limit. An empty text means no limit."""
    try:
        return read_tokens(typed)
    except ValueError:
        raise SlopwebError("A limit is a number of tokens, such as 500,000 or 1.5m.") from None


def _view(person: Person) -> PersonView:
    cap = "" if person.account.daily_tokens is None else f"{person.account.daily_tokens:,}"
    usage = f"{person.tokens_today:,}{f' of {cap}' if cap else ''} tokens today"
    return PersonView(person.account.id, person.account.name, usage, cap)
