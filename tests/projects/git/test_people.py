"""Who may do what with a remote, and where a member's remote may be."""

import pytest

from slopweb.projects.git.connecting import Target
from slopweb.projects.git.outcomes import GitError
from slopweb.store.people.access import NoSuchProjectError, NotAllowedError, Role
from slopweb.store.people.accounts import OWNER
from slopweb.web.credentials import Credential
from tests.projects.git.conftest import GitProject
from tests.support.git import HttpRemote, ssh_remote


@pytest.fixture
def settings(settings, http):
    return settings.model_copy(update={"allow_hosts": http.place})


async def join(studio, name="Member"):
    await studio.team.reset_password(OWNER, "a long password")
    return (await studio.team.join(await studio.team.invite(OWNER, ""), name, "a long password")).id


async def test_each_role_does_only_what_it_may(connected, studio, ada):
    project, sync = connected.id, studio.git_sync
    people = {role: await join(studio, role.name) for role in (Role.VIEWER, Role.EDITOR)}
    for role, account in people.items():
        await studio.sharing.give_role(OWNER, project, account, role)
    link = await studio.sharing.create_link(OWNER, project, includes_chat=True)
    people[Role.CHAT_GUEST] = await studio.db.read(Credential.of_link(link).holder)
    people[Role.OWNER], outsider = OWNER, await join(studio)
    for least, act in (
        (Role.VIEWER, lambda who: sync.status(who, project)),
        (Role.EDITOR, lambda who: sync.sync(who, project)),
        (Role.OWNER, lambda who: sync.sync(who, project, rejoins=True)),
        (Role.OWNER, lambda who: studio.git.connect(who, project, Target(url=str(ada.bare)))),
        (Role.OWNER, lambda who: studio.git.disconnect(who, project)),
    ):
        with pytest.raises(NoSuchProjectError):
            await act(outsider)
        with pytest.raises(NotAllowedError, match="project's"):
            await act(people[Role(least - 1)])
        await act(people[least])
    with pytest.raises(NotAllowedError):
        await sync.hand_over(people[Role.VIEWER], project)


async def test_a_member_reaches_no_path_and_no_private_address(studio, ada, http, tmp_path):
    project = await GitProject(studio, account_id=await join(studio)).create()
    for url in (str(ada.bare), f"file://{ada.bare}"):
        with pytest.raises(NotAllowedError, match="server's owner"):
            await project.connect(url)
        with pytest.raises(NotAllowedError, match="server's owner"):
            await studio.git.bring_in(project.account_id, Target(url=url))
    assert (await project.connect(http.url, token=http.token)).state == "synced"
    with HttpRemote(tmp_path) as hidden:
        async with ssh_remote() as ssh:
            for url in (hidden.url, f"ssh://127.0.0.1:{ssh.port}{ada.bare}"):
                with pytest.raises(GitError, match="private address"):
                    await studio.git.bring_in(project.account_id, Target(url=url))
        http.redirects_to = hidden.origin
        assert f"{hidden.place} is a private address" in (await project.sync()).message
    assert hidden.tokens_seen == []


async def test_a_removed_members_token_is_not_used(studio, http):
    project = await GitProject(studio, account_id=await join(studio)).create()
    await project.connect(http.url, token=http.token)
    await studio.team.remove(OWNER, project.account_id)
    http.tokens_seen.clear()
    assert "has left" in (await studio.git_sync.sync(OWNER, project.id)).message
    assert http.tokens_seen == []
