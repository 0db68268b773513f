"""The share dialog's state."""

import math
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import reflex as rx
from reflex.event import EventSpec

from slopweb.errors import SlopwebError
from slopweb.store.people.access import Role
from slopweb.store.tables import Share, now_ms
from slopweb.trajectory.wording import count
from slopweb.ui.islands import open_dialog
from slopweb.ui.state.access import public_address, studio
from slopweb.ui.state.dialogs import DialogState
from slopweb.ui.state.refusals import refused_in_dialog
from slopweb.web.credentials import SHARE_PATH

_HOUR_MS = 3_600_000
LIFETIMES = {
    "Never": None,
    "In an hour": _HOUR_MS,
    "In a day": 24 * _HOUR_MS,
    "In 7 days": 7 * 24 * _HOUR_MS,
    "In 30 days": 30 * 24 * _HOUR_MS,
}
ROLES = {"Editor": Role.EDITOR, "Viewer": Role.VIEWER}


@dataclass(frozen=True)
class LinkView:
    id: str
    scope: str
    about: str
    created_at_ms: int


@dataclass(frozen=True)
class MemberView:
    id: str
    name: str
    role: str = ""


class SharingState(DialogState):
    links: rx.Field[list[LinkView]] = rx.field(default_factory=list)
    members: rx.Field[list[MemberView]] = rx.field(default_factory=list)
    others: rx.Field[list[MemberView]] = rx.field(default_factory=list)
    new_link: rx.Field[str] = rx.field("")
    thought: rx.Field[str] = rx.field("")
    """The query that makes a link open on one row of Details, or empty for a plain link."""

    @rx.event
    async def open(self, row_id: str) -> EventSpec:
        self.new_link = ""
        self.thought = urlencode({"turn": self.details_id, "row": row_id}) if row_id else ""
        await self._load()
        return open_dialog("share")

    @rx.event
    @refused_in_dialog
    async def create(self, form: dict[str, Any]) -> None:
        if (expiry := str(form.get("expiry"))) not in LIFETIMES:
            raise SlopwebError("Choose when the link expires.")
        includes_chat = bool(form.get("chat"))
        token = await studio().sharing.create_link(
            *await self._actor(),
            includes_chat=includes_chat,
            allows_remix=bool(form.get("remix")),
            lasts_ms=LIFETIMES[expiry],
        )
        query = f"?{self.thought}" if self.thought and includes_chat else ""
        self.new_link = f"{public_address(self).ui_origin}{SHARE_PATH}{token}{query}"
        await self._load()

    @rx.event
    @refused_in_dialog
    async def revoke(self, share_id: str) -> None:
        if self.links and self.links[0].id == share_id:
            self.new_link = ""
        await studio().sharing.revoke(*await self._actor(), str(share_id))
        await self._load()

    @rx.event
    async def add_member(self, form: dict[str, Any]) -> None:
        await self._give_role(str(form.get("member")), str(form.get("role")))

    @rx.event
    async def change_role(self, member_id: str, role: str) -> None:
        """Changes a member's role. Any but Editor or Viewer removes them from the project."""
        await self._give_role(str(member_id), str(role))

    @refused_in_dialog
    async def _give_role(self, member_id: str, role: str) -> None:
        await studio().sharing.give_role(*await self._actor(), member_id, ROLES.get(role))
        await self._load()

    @refused_in_dialog
    async def _load(self) -> None:
        self.refusal, audience = "", await studio().sharing.audience(*await self._actor())
        self.is_local = public_address(self).is_local
        self.cautions = await studio().sharing.cautions(*await self._actor())
        self.links = list(map(_link_view, audience.links))
        self.members = [
            MemberView(one.id, one.name or "You", role.name.capitalize())
            for one, role in audience.members
        ]
        self.others = [MemberView(one.id, one.name) for one in audience.others]


def _link_view(share: Share) -> LinkView:
    scope = "App, chat and Details" if share.includes_chat else "App only"
    facts = [f"…{share.token_end}", "can be remixed" * share.allows_remix, _expiry(share)]
    return LinkView(share.id, scope, " · ".join(filter(None, facts)), share.created_at_ms)


def _expiry(share: Share) -> str:
    if share.expires_at_ms is None:
        return ""
    hours = math.ceil((share.expires_at_ms - now_ms()) / _HOUR_MS)
    left = count(hours, "hour") if hours <= 24 else count(math.ceil(hours / 24), "day")
    return f"expires within {left}"
