import json

import pytest
from websockets.exceptions import ConnectionClosed

from slopweb.errors import SlopwebError
from slopweb.store import tables
from slopweb.store.people import accounts
from slopweb.store.people.accounts import OWNER
from tests.support.commands import command
from tests.support.server import Server, environment
from tests.support.tabs import Tab

FIREFOX = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0"


async def test_a_person_sees_and_ends_only_their_own(studio):
    await studio.db.write(lambda session: session.add(tables.Account(id="ben")))
    for account_id, cookie in ((OWNER, "laptop"), (OWNER, "phone"), ("ben", "bens")):
        await studio.db.write(accounts.sign_in, tables.Account(id=account_id), cookie)
    listed = await studio.sign_ins.of(OWNER, "laptop")
    assert [(one.id, one.is_this_one) for one in listed] == [("laptop", True), ("phone", False)]
    with pytest.raises(SlopwebError, match="no such sign-in"):
        await studio.sign_ins.end(OWNER, "bens")
    await studio.sign_ins.end_all(OWNER, "laptop")
    assert await studio.sign_ins.of(OWNER, "laptop") == listed[:1]
    assert len(await studio.sign_ins.of("ben")) == 1


async def test_a_member_without_a_password_who_is_removed_midway_is_not_signed_in(studio):
    await studio.db.write(lambda session: session.add(tables.Account(id="ben")))
    await studio.team.remove(OWNER, "ben")
    await studio.db.write(accounts.sign_in, tables.Account(id="ben"), "cookie")
    assert await studio.sign_ins.of("ben") == []


def test_one_ended_on_the_command_line_loses_its_socket_and_stays_ended(tmp_path):
    env = environment(tmp_path / "home")

    def listed():
        return json.loads(command("sign-ins", "list", "--json", env=env).stdout)

    with Server(env) as server:
        reply = server.request(server.link, user_agent=FIREFOX)
        (sign_in,) = listed()
        assert sign_in["browser"] == "Firefox on Windows"
        command("backup", tmp_path / "backup.zip", env=env).check_returncode()
        with Tab(server, "/", "", cookie=reply.headers["set-cookie"].partition(";")[0]) as tab:
            command("sign-ins", "end", sign_in["id"], env=env).check_returncode()
            with pytest.raises(ConnectionClosed):
                tab.hear("what never comes")
    command("restore", tmp_path / "backup.zip", env=env).check_returncode()
    assert listed() == []
