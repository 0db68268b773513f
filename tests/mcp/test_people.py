"""Who may add an MCP server, and whose projects may use it."""

import json
import sys
from urllib.parse import urlsplit

import pytest

from slopweb.errors import SlopwebError
from slopweb.mcp.servers import ServerForm
from slopweb.mcp.values import Target
from slopweb.store.people import mcp_servers
from slopweb.store.people.access import NotAllowedError, Role
from slopweb.store.people.accounts import OWNER
from tests.mcp.conftest import TOKEN, add, connect
from tests.projects.git.test_people import join
from tests.support.commands import command
from tests.support.provider import call, say
from tests.support.server import environment
from tests.support.turns import opened


async def offered(project):
    return [
        name
        for _, names in await project.studio.db.read(mcp_servers.chosen, project.id)
        for name in names
    ]


async def test_a_member_can_add_neither_a_command_nor_a_private_address(studio, remote):
    member = await join(studio)
    with pytest.raises(NotAllowedError, match="Only the server's owner can add a command"):
        await add(studio, sys.executable, member)
    with pytest.raises(SlopwebError, match="is a private address"):
        await add(studio, remote.url, member)
    assert await studio.mcp_servers.available(member) == []


async def test_a_members_server_is_lent_only_while_they_edit(settings, provider, remote):
    async with opened(settings, allow_hosts=urlsplit(remote.url).netloc) as project:
        provider.reply(say("Hello."))
        await project.send()
        studio, member = project.studio, await join(project.studio)
        server = await add(studio, remote.url, member)
        with pytest.raises(NotAllowedError):
            await add(studio, remote.url, member, name="other", is_shared=True)
        with pytest.raises(SlopwebError, match="no such MCP server"):
            await studio.mcp_servers.choose(OWNER, project.id, server.id, ["search"])
        await studio.sharing.give_role(OWNER, project.id, member, Role.EDITOR)
        await studio.mcp_servers.choose(member, project.id, server.id, ["search", "talk"])
        with pytest.raises(SlopwebError, match="offers you no tool 'whoami'"):
            await studio.mcp_servers.choose(OWNER, project.id, server.id, ["whoami"])
        await studio.mcp_servers.choose(OWNER, project.id, server.id, ["search"])
        assert await offered(project) == ["search"]
        await studio.sharing.give_role(OWNER, project.id, member, Role.VIEWER)
        assert await offered(project) == []
        with pytest.raises(NotAllowedError):
            await studio.mcp_servers.choose(member, project.id, server.id, ["search"])
        await studio.team.remove(OWNER, member)
        assert await studio.db.read(mcp_servers.available_to, member) == []


async def test_a_shared_server_can_be_chosen_but_not_changed(project, provider, remote):
    server, studio = await connect(project, provider, remote.url, is_shared=True), project.studio
    member = await join(studio)
    [seen] = await studio.mcp_servers.available(member)
    assert (seen.shown, seen.is_own, len(seen.tools)) == ("", False, len(server.tools))
    with pytest.raises(SlopwebError, match="no such MCP server"):
        await studio.mcp_servers.save(member, ServerForm(id=server.id, name="mine"))
    with pytest.raises(SlopwebError, match="no such MCP server"):
        await studio.mcp_servers.remove(member, server.id)
    await studio.mcp_servers.remove(OWNER, server.id)
    assert await offered(project) == []


async def test_keys_are_sealed_and_stay_with_their_address(studio, remote):
    server = await add(studio, f"{remote.url}?key=in-the-address-0123456789")
    [row] = await studio.db.read(mcp_servers.available_to, OWNER)
    assert not any(key in repr([server, row]) for key in (TOKEN, "0123456789"))
    renamed = await studio.mcp_servers.save(OWNER, ServerForm(id=server.id, name="renamed"))
    assert renamed.tools == server.tools
    with pytest.raises(SlopwebError, match=r"refused the token, or needs one \(401\)"):
        await add(studio, remote.url, id=server.id, token="")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "two words"}, "A name is like"),
        ({"address": ""}, "Give the server's URL"),
        ({"address": "ftp://a.test"}, "must be like https"),
        ({"address": "https://me:pw@a.test"}, "not before the host"),
        ({"address": "run 'it"}, "No closing quotation"),
        ({"address": "KEY=1 run"}, "in their own field"),
        ({"settings": "\nsk-pasted alone"}, "Line 2 is neither"),
        ({"address": "/no/such/program"}, "cannot be started: No such file"),
        ({"address": "sh -c 'echo Bad key $KEY >&2'", "settings": "KEY=0123456789"}, r"key \[red"),
        ({"address": "sh -c 'exec yes $(printf %09999d 0)'"}, "sent more than 10 MB"),
    ],
)
async def test_a_bad_server_is_refused_with_its_cause(studio, fields, cause):
    with pytest.raises(SlopwebError, match=cause):
        await add(studio, **{"address": "true"} | fields)
    assert (
        await studio.mcp_servers.available(OWNER),
        "MCP" in repr(studio.supervisor.states()),
    ) == ([], False)


def test_only_an_origin_or_a_program_is_shown():
    typed = ("https://a.test:8443/s/KEY/mcp", "/usr/bin/npx -y server --key KEY")
    assert [Target.typed(one, "", "").shown for one in typed] == ["https://a.test:8443", "npx"]


def test_the_commands_add_choose_and_approve(provider, remote, tmp_path):
    env, keys = environment(tmp_path / "home", provider), f"Authorization: Bearer {TOKEN}\r\n"
    provider.reply(say("Hello."))
    project = json.loads(command("build", "Hi", "--json", env=env).stdout)["project"]
    added = command("mcp", "add", "tracker", remote.url, "--keys-stdin", env=env, input=keys)
    assert "file_ticket (asks first)" in added.stdout
    command("mcp", "use", project, "tracker", "file_ticket", env=env)
    assert "* file_ticket" in command("mcp", "list", "--project", project, env=env).stdout

    provider.reply(call("tracker__file_ticket", ticket={"title": "One"}))
    provider.reply(say("Filed."))
    unattended = command("build", "File it", "--project", project, env=env)
    assert (unattended.returncode, remote.filed) == (1, [])
    assert f"slopweb answer {project} --yes" in unattended.stderr
    assert command("answer", project, "--yes", env=env).stdout == "Filed.\n"
    assert remote.filed == ["One"]
    command("mcp", "remove", "tracker", env=env)
    assert json.loads(command("mcp", "list", "--json", env=env).stdout) == {"servers": []}
