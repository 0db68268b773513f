"""A restore lets nobody back in whom the replaced data knows to be shut out."""

import asyncio

import pytest
from sqlmodel import delete

from slopweb.store import tables
from slopweb.store.apps import projects
from slopweb.store.engine import backups
from slopweb.store.people import access, accounts, regranting
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER


class Home:
    """A project with two editors, a link, an invitation and a signed-in browser, backed up."""

    def __init__(self, studio, path):
        self.studio, self.db, self.path = studio, studio.db, path

    async def furnish(self):
        self.project = (await self.db.write(projects.create, OWNER, "Shop", {})).id
        for name in ("Ben", "Cy"):
            await self.db.write(lambda s, name=name: s.add(tables.Account(id=name, name=name)))
            await self.studio.sharing.give_role(OWNER, self.project, name, Role.EDITOR)
        await self.studio.sharing.create_link(OWNER, self.project)
        invite = tables.Invite(id="invite", token_hash="", note="for Di", expires_at_ms=2**50)
        await self.db.write(lambda session: session.add(invite))
        await self.db.write(accounts.sign_in, await self.db.read(accounts.get, "Cy"), "cookie")
        await asyncio.to_thread(backups.save, self.db, self.path)

    async def revoke_all(self):
        sharing = self.studio.sharing
        [link] = (await sharing.audience(OWNER, self.project)).links
        await sharing.revoke(OWNER, self.project, link.id)
        await self.studio.team.remove(OWNER, "Ben")
        await sharing.give_role(OWNER, self.project, "Cy", Role.VIEWER)
        await self.studio.team.withdraw_invite(OWNER, "invite")
        await self.studio.team.sign_out("cookie")

    async def restore(self, path=None):
        home = self.studio.settings.home
        return await asyncio.to_thread(
            backups.restore_with_report, self.db, path or self.path, home
        )

    async def live(self):
        return sorted(grant.kind for grant in (await self.db.read(regranting.read)).live)


@pytest.fixture
async def home(studio, tmp_path):
    await (home := Home(studio, tmp_path / "backup.zip")).furnish()
    return home


async def test_what_was_revoked_stays_so_however_often_it_is_restored(home):
    await home.revoke_all()
    for _ in range(2):
        _, report = await home.restore()
        assert await home.live() == ["account", "member"]
        assert report.live_again == []
    assert "the account of Ben" in report.kept_revoked
    assert (await home.db.read(access.find, "Cy", home.project)).role == Role.VIEWER


async def test_a_link_that_an_older_slopweb_revoked_without_a_record_stays_revoked(home):
    await home.db.write(lambda session: session.exec(delete(tables.Share)))
    await home.restore()
    assert "link" not in await home.live()


async def test_undoing_a_restore_brings_back_and_lists_what_was_never_revoked(home):
    token = await home.studio.sharing.create_link(OWNER, home.project)
    replaced, _ = await home.restore()
    _, report = await home.restore(replaced)
    assert report == regranting.Report([], [f"the link …{token[-4:]} to “Shop”"])


async def test_a_member_who_was_let_back_in_stays_in(home):
    for role in (None, Role.EDITOR):
        await home.studio.sharing.give_role(OWNER, home.project, "Cy", role)
    assert (await home.restore())[1] == regranting.Report([], [])


async def test_undoing_a_restore_brings_back_a_member_who_had_been_let_back_in(home):
    await home.studio.sharing.give_role(OWNER, home.project, "Cy", None)
    await asyncio.to_thread(backups.save, home.db, home.path)
    await home.studio.sharing.give_role(OWNER, home.project, "Cy", Role.VIEWER)
    replaced, _ = await home.restore()
    assert (await home.restore(replaced))[1].live_again == ["Cy as a member of “Shop”"]


async def test_the_links_of_a_project_that_was_deleted_since_are_listed(home):
    await home.studio.library.delete(OWNER, home.project)
    assert any("the link" in line for line in (await home.restore())[1].live_again)
