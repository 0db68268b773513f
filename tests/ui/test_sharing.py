"""An owner in one browser profile, and a guest in another."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, call, say, thought, write_app
from tests.support.proxy import behind_tls
from tests.support.server import environment
from tests.ui.workspace import Workspace

TITLED = call("edit_file", path="index.html", old_text="New app", new_text="Anna's Bakery")
COUNTER = """import { useState } from "react";
import { BrowserRouter, Link, Route, Routes } from "react-router";
import { Check } from "lucide-react";
import mark from "./mark.svg";

function Visits() {
  const [visits] = useState(() => (localStorage.visits = Number(localStorage.visits ?? 0) + 1));
  return <h1 className="text-3xl"><Check />Menu {import.meta.env.MODE} {visits > 0 && "kept"}</h1>;
}
export default () => (
  <BrowserRouter>
    <Routes>
      <Route path="/" element={<Link to="/menu"><img alt="Enter" src={mark} /></Link>} />
      <Route path="/menu" element={<Visits />} />
    </Routes>
  </BrowserRouter>
);
"""
MARK = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"/>'


@pytest.fixture
def guests(new_context):
    return new_context()


def expect_turned_away(guest):
    expect(guest.page.get_by_role("heading", name="This link does not work")).to_be_visible()


def test_a_guest_follows_a_turn_live_until_the_link_is_revoked(ui, provider, guests):
    ui.build(provider, write_app("One"))
    ui.share()
    ui.page.get_by_test_id("share-revoke").dblclick()
    ui.page.get_by_test_id("share-include-chat").check()
    ui.page.get_by_test_id("share-create").dblclick()
    expect(ui.page.get_by_role("heading", name="App, chat and Details")).to_have_count(1)
    link = ui.page.get_by_test_id("share-link").input_value()
    expect(ui.page.get_by_test_id("only-here")).to_contain_text("SLOPWEB_PUBLIC_URL")
    guest = Workspace(guests.new_page(), link)
    requests = []
    guest.page.on("request", lambda request: requests.append(request))
    expect(guest.app.get_by_role("heading")).to_have_text("One")

    provider.reply(thought("First this, ", pause := Pause(), "then that."), write_app("Two"))
    provider.reply(say("Done."))
    ui.send("Make it two", until="running")
    expect(guest.markers).to_contain_text("Thinking…")
    guest.open_details()
    guest.thought_rows.click()
    expect(guest.thoughts).to_contain_text("First this")
    pause.release()
    expect(guest.thoughts).to_have_text("First this, then that.")
    guest.expect_status("completed")
    expect(guest.cards).to_have_count(2)
    guest.page.get_by_test_id("changes-tab").click()
    expect(guest.page.get_by_test_id("file-change")).to_contain_text("Two")
    guest.page.get_by_test_id("details-close").click()
    expect(guest.app.get_by_role("heading")).to_have_text("Two")
    for control in ("prompt-input", "undo-button", "edit-prompt", "code-button", "remix-button"):
        expect(guest.page.get_by_test_id(control).filter(visible=True)).to_have_count(0)

    preview = guest.frame.get_attribute("src")
    ui.page.get_by_test_id("share-button").click()
    ui.page.get_by_test_id("share-revoke").click()
    expect_turned_away(guest)
    token = link.rpartition("/")[2]
    assert not [r.url for r in requests if token in r.headers.get("referer", "")]
    assert guest.page.goto(preview).status == 404
    expect(ui.app.get_by_role("heading")).to_have_text("Two")


def test_a_link_to_the_app_alone_carries_nothing_else(ui, provider, guests):
    ui.build(provider, thought("Private musing"), write_app("One"), TITLED, prompt="Private wish")
    guest = Workspace(guests.new_page(), ui.share())
    expect(guest.page).to_have_title(re.compile("^Anna's Bakery"))
    ui.build(provider, thought("Private again"), write_app("Two"), prompt="Private too")
    expect(guest.app.get_by_role("heading")).to_have_text("Two")
    received = "".join(guest.received) + guest.page.content()
    assert "Anna" in received
    assert not re.search("Private|App.tsx|Done|test-model", received)
    assert ui.frame.get_attribute("src").removesuffix("/") not in received


@pytest.mark.no_preview
def test_a_link_to_a_thought_opens_on_it_on_a_phone(ui, provider, guests):
    provider.reply(thought("The first idea"), call("list_files"))
    ui.build(provider, thought("The second idea"), write_app("One"))
    ui.open_details()
    ui.thought_rows.last.click()
    ui.page.get_by_test_id("share-thought").click()
    expect(ui.page.get_by_test_id("share-include-chat")).to_be_checked()
    ui.page.get_by_test_id("share-create").click()
    page = guests.new_page()
    page.set_viewport_size({"width": 360, "height": 700})
    guest = Workspace(page, ui.page.get_by_test_id("share-link").input_value())
    expect(guest.thoughts).to_have_text("The second idea")
    expect(guest.thoughts).to_be_in_viewport()
    expect(page.get_by_test_id("share-thought")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.skipif(not shutil.which("caddy"), reason="Caddy is not installed")
def test_behind_a_tls_proxy_a_project_is_built_shared_remixed_and_published(
    new_context, provider, guests, tmp_path
):
    env = environment(tmp_path / "home", provider)
    with behind_tls(env, tmp_path) as server, new_context() as context:
        assert server.link.startswith("https://build.example.test:")
        ui = Workspace(context.new_page(), server.link)
        app = call("write_file", path="src/App.tsx", content=COUNTER)
        ui.build(provider, call("write_file", path="src/mark.svg", content=MARK), app, TITLED)
        link = ui.share(chat=True, remix=True)
        assert link.startswith("https://build.example.test:")
        expect(ui.page.get_by_test_id("only-here")).to_have_count(0)

        guest = Workspace(guests.new_page(), link)
        guest.app.get_by_alt_text("Enter").click()
        expect(guest.app.get_by_role("heading")).to_have_text("Menu development kept")
        assert re.match(r"https://\w+\.apps\.example\.test:", guest.frame.get_attribute("src"))
        provider.reply(say("Because."))
        ui.send("Why?")
        expect(guest.turns.last).to_contain_text("Because.")

        ui.page.get_by_test_id("publish-button").click()
        ui.page.get_by_test_id("publish-confirm").click()
        site = ui.page.get_by_test_id("publish-url").input_value()
        assert re.fullmatch(r"https://annas-bakery-\w+\.apps\.example\.test:\d+", site)
        visitor = guests.new_page()
        visitor.goto(site)
        visitor.get_by_alt_text("Enter").click()
        visitor.reload()
        expect(visitor.get_by_role("heading")).to_have_text("Menu production kept")
        expect(visitor.get_by_role("heading")).to_have_css("font-size", "30px")

        remixer = Workspace(context.new_page(), link)
        remixer.page.get_by_test_id("remix-button").click()
        remixer.press("Make my copy")
        expect(remixer.page).to_have_title(re.compile("^Remix of Anna's Bakery"))
        expect(remixer.app.get_by_alt_text("Enter")).to_be_visible()
        remixer.build(provider, write_app("Mine"))
        expect(remixer.turns).to_have_count(1)
        expect(remixer.app.get_by_role("heading")).to_have_text("Mine")
        expect(ui.app.get_by_alt_text("Enter")).to_be_visible()

        ui.page.get_by_test_id("share-button").click()
        ui.page.get_by_test_id("share-revoke").click()
        expect_turned_away(guest)
    logs = server.log.read_text() + (tmp_path / "caddy.log").read_text()
    assert link.rpartition("/")[2] not in logs
    assert "Traceback" not in logs
