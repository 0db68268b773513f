"""A turn belongs to its project, not to a tab or a process."""

from contextlib import closing
from functools import partial

import pytest
from playwright.sync_api import expect

from slopweb.store.chat import turns
from slopweb.store.engine.sqlite import Sqlite
from tests.support.forks import Fork
from tests.support.provider import Pause, say, thought, write_app
from tests.support.server import Server, environment
from tests.support.services import eventually
from tests.ui.workspace import Workspace


def open_marker(ui, text):
    ui.markers.get_by_role("button").click()
    expect(ui.thoughts).to_have_text(text)


def test_a_reload_and_a_second_tab_join_live_and_the_turn_outlives_both(ui, provider, context):
    more, last = Pause(), Pause()
    provider.reply(thought("Before.", more, " After.", last), write_app("Hi"))
    provider.reply(say("Done."))
    ui.send(until="running")
    url = ui.page.url
    ui.page.reload()
    second = Workspace(context.new_page(), url)
    for tab in (ui, second):
        open_marker(tab, "Before.")
    more.release()
    for tab in (ui, second):
        expect(tab.thoughts).to_have_text("Before. After.")
        tab.page.goto("about:blank")

    last.release()
    third = Workspace(context.new_page(), url)
    third.expect_status("completed")
    expect(third.app.get_by_role("heading")).to_have_text("Hi")


def test_a_tab_follows_a_turn_that_the_cli_runs(ui, provider, server, tmp_path):
    provider.reply(thought("From the terminal.", pause := Pause()), write_app("By CLI"))
    provider.reply(say("Done."))
    build = Fork(["build", "Hi"], server.env, errors := tmp_path / "errors")
    assert pause.reached.wait(60)
    ui.page.goto(f"{server.origin}/projects/{errors.read_text().split()[1]}")
    open_marker(ui, "From the terminal.")
    pause.release()
    ui.expect_status("completed")
    expect(ui.app.get_by_role("heading")).to_have_text("By CLI")
    build.communicate(timeout=60)
    assert build.returncode == 0


@pytest.mark.no_preview
def test_a_tab_shows_only_the_project_that_it_is_on(ui, provider):
    provider.reply(thought("Old project.", pause := Pause(), " Goes on."), say("Old answer."))
    ui.send("First", until="running")
    open_marker(ui, "Old project.")
    ui.page.get_by_role("link", name="all projects").click()
    expect(ui.turns).to_have_count(0)
    provider.reply(say("New answer."))
    ui.send("Second")
    ui.received.clear()
    pause.release()
    provider.reply(say("Another."))
    ui.send("Third")
    assert "Goes on" not in "".join(ui.received)

    ui.page.go_back()
    ui.page.go_back()
    expect(ui.turns).to_contain_text(["Old answer."])


@pytest.mark.no_preview
def test_a_turn_and_its_tab_ride_out_a_crash_of_the_server(context, provider, tmp_path):
    env = environment(tmp_path / "home", provider) | {"SLOPWEB_LEASE": "1"}
    provider.reply(thought("Midway.", Pause()))
    with Server(env) as server:
        ui = Workspace(context.new_page(), server.link)
        ui.send(until="running")
        open_marker(ui, "Midway.")
        ui.prompt.fill("Half typed")
        with closing(Sqlite(tmp_path / "home" / "slopweb.db")) as db:
            saved = partial(turns.saved_drafts, project_ids=[ui.project_id])
            eventually(lambda: "Midway." in str(db.run(db.engine, saved)))
        server.kill()
    expect(ui.page.get_by_text("Connection lost")).to_be_visible()
    expect(ui.stop_button).to_be_disabled()
    size = ui.page.viewport_size
    ui.page.set_viewport_size({"width": 360, "height": 640})
    tabs = ui.page.get_by_label("Panes").bounding_box()
    assert ui.page.get_by_text("Connection lost").bounding_box()["y"] >= tabs["y"] + tabs["height"]
    ui.page.set_viewport_size(size)

    provider.reply(say("Done."))
    with Server(env, server.port):
        ui.expect_status("completed")
        expect(ui.page.get_by_text("Connection lost")).to_be_hidden()
        open_marker(ui, "Midway.")
        expect(ui.prompt).to_have_value("Half typed")
