"""Shares a project: with guests by a link, and with members by name."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.runs.feed import Feed
from slopweb.store.chat import attachments
from slopweb.store.engine.database import Database
from slopweb.store.people import access, accounts, members, shares
from slopweb.store.people.access import Role
from slopweb.store.tables import Account, Share


@dataclass(frozen=True)
class Audience:
    links: Sequence[Share]
    members: Sequence[tuple[Account, Role]]
    others: Sequence[Account]
    """The server's members who are not in the project."""


class Sharing:
    def __init__(self, db: Database, feed: Feed) -> None:
        self._db = db
        self._feed = feed

    async def audience(self, account_id: str, project_id: str) -> Audience:
        def read(session: Session) -> Audience:
            links = shares.of(session, account_id, project_id)
            accesses = [
                (account, access.find(session, account.id, project_id))
                for account in accounts.everyone(session)
            ]
            inside = [
                (account, project_access.role)
                for account, project_access in accesses
                if project_access
            ]
            outside = [account for account, project_access in accesses if not project_access]
            return Audience(links, sorted(inside, key=lambda one: one[1] < Role.OWNER), outside)

        return await self._db.read(read)

    async def cautions(self, account_id: str, project_id: str) -> list[str]:
        """Says of which attached files the app would give the content away."""
        await self._db.read(access.require, account_id, project_id, Role.VIEWER)
        return await self._db.read(attachments.cautions, project_id)

    async def create_link(
        self,
        account_id: str,
        project_id: str,
        *,
        includes_chat: bool = False,
        allows_remix: bool = False,
        lasts_ms: int | None = None,
    ) -> str:
        return await self._db.write(
            shares.create,
            account_id,
            project_id,
            includes_chat=includes_chat,
            allows_remix=allows_remix,
            lasts_ms=lasts_ms,
        )

    async def revoke(self, account_id: str, project_id: str, share_id: str) -> None:
        await self._db.write_to(project_id, shares.revoke, account_id, project_id, share_id)
        self._feed.logged(project_id)

    async def give_role(
        self, account_id: str, project_id: str, member_id: str, role: Role | None
    ) -> None:
        """Sets a member's role. None removes it, which members may also do to themselves."""

        def give(session: Session) -> None:
            is_leaving = role is None and member_id == account_id
            least = Role.VIEWER if is_leaving else Role.OWNER
            project = access.project(session, account_id, project_id, least)
            if accounts.get(session, member_id).id == project.owner_id:
                raise SlopwebError("The project's owner stays its owner.")
            if role is None:
                members.dismiss(session, project, member_id)
            else:
                members.admit(session, project, member_id, can_edit=role >= Role.EDITOR)

        await self._db.write(give)
        self._feed.logged(project_id)
