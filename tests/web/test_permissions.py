"""Every event handler and every route, called by everyone, with one project's ids.

Only those whom its row names may change a byte, and nobody may be sent any of `World.secrets`
that is not for them.
"""

import json
import re
import time
import uuid
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.forks import Fork
from tests.support.provider import Provider
from tests.support.server import environment
from tests.web.permissions import API, HANDLERS, ROUTES, Call
from tests.web.world import (
    APP,
    EVERYONE,
    GUESTS,
    MEMBERS,
    World,
)


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    lister = Fork([], environment(folder), errors := folder / "errors", "tests.web.surface")
    listing = lister.stdout.read()
    lister.communicate(timeout=60)
    assert lister.returncode == 0, errors.read_text()
    return json.loads(listing.splitlines()[-1])


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory, surface):
    home = tmp_path_factory.mktemp("world") / "home"
    with closing(Provider()) as provider, closing(World(home, provider)) as world:
        world.ids |= {f"{who}'s token": token for who, token in world.tokens.items()}
        world.ids["workspace"] = surface["handlers"]["WorkspaceState.follow"].rpartition(".")[0]
        yield world
    assert not [token for token in world.tokens.values() if token in world.server.log.read_text()]


@pytest.fixture
def world(shared_world):
    yield shared_world
    shared_world.reset()


def filled(value, ids):
    if isinstance(value, dict):
        return {filled(name, ids): filled(item, ids) for name, item in value.items()}
    return value.format_map(ids) if isinstance(value, str) else value


def test_every_handler_and_route_has_a_row(surface):
    handlers = {"setvar" if name.endswith(".setvar") else name for name in surface["handlers"]}
    assert handlers == set(HANDLERS)
    assert set(surface["routes"]) == {" ".join(name.split()[:2]) for name in ROUTES}


def open_tab(world, who):
    tab = world.tab(who)
    tab.hear('"missing_rx_state_":true', '"preview_origin_rx_state_":"http')
    tab.loaded, tab.heard = tab.heard, ""
    return tab


def call(world, surface, tab, name):
    row, names = HANDLERS[name], surface["handlers"]
    if row.after:
        tab.call(names[row.after[0]], **filled(row.after[1], world.ids))
    for short, handler in names.items():
        if name in (short, short.partition(".")[2]):
            tab.call(handler, **filled(row.arguments, world.ids))
    # A tab's events run in order, so the echo of one more marks the end of these.
    tab.call(names["SettingsState.edit"], model_id=(mark := uuid.uuid4().hex))
    tab.hear(mark)
    tab.hear(row.ends_with)


PLAIN_CHANGES = [
    name
    for name, row in HANDLERS.items()
    if row.changes and row == Call(row.arguments, row.changes)
]
"""These need nothing set up and show nothing, so one tab can be refused them all."""


@pytest.mark.parametrize("who", sorted(EVERYONE - {"stranger"}))
def test_a_change_that_is_not_theirs_to_make_does_and_shows_nothing(world, surface, who):
    before = world.stored()
    with open_tab(world, who) as tab:
        for name in PLAIN_CHANGES:
            if who not in HANDLERS[name].changes:
                call(world, surface, tab, name)
                assert world.stored() == before, name
                assert world.leaks(who, tab.loaded + tab.heard) == [], name


@pytest.mark.parametrize("name", HANDLERS)
def test_a_handler_does_and_shows_only_what_its_caller_may(world, surface, name):
    row, heard = HANDLERS[name], {}
    with pytest.raises(InvalidStatus, match="403"):
        world.tab("stranger")

    world.db.execute(filled(row.staged, world.ids))
    before = world.stored()
    with ExitStack() as stack:
        refused = set() if name in PLAIN_CHANGES else EVERYONE - row.changes - {"stranger"}
        tabs = {who: stack.enter_context(open_tab(world, who)) for who in sorted(refused)}
        for who, tab in tabs.items():
            call(world, surface, tab, name)
            assert world.stored() == before, who
        if row.redraws:
            world.db.execute("UPDATE project SET preview_revision = 4321")
        for who, tab in tabs.items():
            if row.redraws and who in APP | GUESTS:
                tab.hear('"preview_revision_rx_state_":4321')
            tab.heard = tab.loaded + tab.heard
            heard[who] = tab.hear(world.secrets[row.shows][0] if who in row.to else "")

    for who in sorted(row.changes):
        world.reset()
        world.db.execute(filled(row.staged, world.ids))
        before = world.stored()
        with open_tab(world, who) as tab:
            try:
                call(world, surface, tab, name)
            except ConnectionClosed:
                assert name == "PeopleState.sign_out"
            assert world.stored() != before, who
            heard[who] = tab.loaded + tab.heard
        world.db.execute("UPDATE turn SET stop_requested = 1 WHERE lease_token IS NOT NULL")

    assert {who: world.leaks(who, text) for who, text in heard.items()} == {
        who: [] for who in heard
    }


@pytest.mark.parametrize("name", ROUTES)
def test_a_route_does_and_shows_only_what_its_caller_may(world, name):
    row, method, server = ROUTES[name], name.split()[0], world.server
    path = filled(row.path, world.ids)
    before = world.stored()
    for who in sorted(EVERYONE):
        replies = []
        for root in {"", world.root(who) if row.under_link else ""}:
            url, headers = server.origin + root + path, world.headers(who)
            replies.append(server.request(url, method, row.body, origin=server.origin, **headers))
        answers = [reply.text for reply in replies if reply.status_code < 400]
        assert bool(answers) == (who in row.answers), (who, replies)
        assert (world.stored() != before) == (who in row.changes), who
        # Whoever is given a link, as these rows do, is its guest.
        as_who = "app guest" if path.startswith("/share/") else who
        assert [world.leaks(as_who, reply.text) for reply in replies] == [[] for _ in replies], who
        assert all(world.secrets[row.shows][0] in answer for answer in answers if row.shows)
        if who in row.changes:
            world.reset()
            before = world.stored()


def test_ones_own_project_is_no_way_to_anothers_turns_messages_calls_or_links(world, surface):
    ids, before = world.ids | {"project": world.ids["other project"]}, world.stored()
    others_ids = re.compile(r"\{(turn|failed turn|other branch|pending|share)\}")
    with world.tab("outsider", f"/projects/{ids['project']}") as tab:
        tab.hear("Another project")
        for name, row in HANDLERS.items():
            if others_ids.search(str(row.arguments)):
                tab.call(surface["handlers"][name], **filled(row.arguments, ids))
        upload = {"uploads": [{"name": "a.png", "hash": ids["image"]}]}
        tab.call(surface["handlers"]["Actions.send"], message=upload)
        tab.hear("a.png is no longer here")
        assert world.stored() == before
        world.db.execute("UPDATE project SET preview_revision = 4321")
        heard = tab.hear('"preview_revision_rx_state_":4321')
    # Their own share dialog offers them the server's members.
    assert world.leaks("outsider", re.sub(r'"others_rx_state_":\[.*?\]', "", heard)) == []
    for row in ROUTES.values():
        if re.match(rf"{re.escape(API)}/(comms|turns|file)", row.path):
            url = world.server.origin + filled(row.path, ids)
            text = world.server.request(url, **world.headers("outsider")).text
            assert world.leaks("outsider", text) == [], url


@pytest.mark.parametrize("who", sorted(APP))
def test_only_members_get_old_versions_and_source_maps_from_their_preview(world, who):
    def get(label, path="/"):
        return world.server.request(f"http://{label}.slopweb.localhost:{world.server.port}{path}")

    key = world.ids[f"{who}'s key"]
    assert "Public name" in get(key).text
    assert (get(f"{key}-{world.ids['version']}").status_code == 200) == (who in MEMBERS)
    assert bool(get(key, "/_slopweb/app.js.map").json()["sections"]) == (who in MEMBERS)
    url = f"http://{key}.slopweb.localhost:{world.server.port}/_slopweb/update"
    update = world.server.request(url, "POST", b'{"modules": [], "styles": ""}').json()
    assert "Hi" in update["script"]
    assert bool(update["map"]) == (who in MEMBERS)
    for unused in ("/notes.md", "/src/assets/sketch.png"):
        assert get(key, unused).status_code == 404


def test_whoever_uses_a_tab_next_gets_nothing_of_its_state(world):
    with world.tab("owner", token="same") as tab:
        tab.hear("secret-instructions")
    for who in ("outsider", "app guest"):
        with world.tab(who, token="same") as tab:
            tab.hear('"missing_rx_state_":true', '"title_rx_state_":"Public name')
            assert world.leaks(who, tab.heard) == []


def test_a_cookie_gives_no_more_under_a_link_than_the_link(world):
    url = (
        f"{world.server.origin}{world.root('app guest')}/api/projects/{world.ids['project']}/files"
    )
    assert world.server.request(url, **world.headers("owner")).status_code == 403


ENDINGS = {
    "revoked": ("chat guest", "DELETE FROM share"),
    "expired": ("app guest", "UPDATE share SET expires_at_ms = {now}"),
    "deleted": ("app guest", "UPDATE project SET deleted_at_ms = {now}"),
}


@pytest.mark.parametrize(("who", "ending"), ENDINGS.values(), ids=ENDINGS)
def test_a_link_that_has_ended_loses_its_socket_and_preview_and_looks_made_up(world, who, ending):
    server, key = world.server, world.ids[f"{who}'s key"]
    preview = f"http://{key}.slopweb.localhost:{server.port}"
    with world.tab(who) as tab:
        tab.hear(preview)
        world.db.execute(ending.format(now=int(time.time() * 1000)))
        with pytest.raises(ConnectionClosed):
            tab.hear("what never comes")
    with pytest.raises(InvalidStatus, match="403"):
        world.tab(who)
    assert server.request(preview).status_code == 404

    def seen(path):
        reply = server.request(server.origin + path)
        return reply.status_code, reply.text, {**reply.headers, "date": ""}

    for made_up in ("/share/" + "0" * 48, "/share/", "/share/%00é", world.root(who) + "/remix"):
        assert seen(world.root(who)) == seen(made_up)
    assert seen(world.root(who))[0] == 404


def test_a_second_origin_shows_the_same_preview_to_the_same_reader(world):
    def get(label):
        return world.server.request(f"http://{label}-again7.slopweb.localhost:{world.server.port}/")

    assert "Public name" in get(world.ids["app guest's key"]).text
    assert get("0" * 32).status_code == 404
