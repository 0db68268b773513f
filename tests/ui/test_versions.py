"""Seeing what changed, going back, and changing it by hand."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.provider import call, say, thought, write_app
from tests.support.server import KEY
from tests.ui.workspace import Workspace


@pytest.fixture
def two(ui, provider):
    for name in ("One", "Two"):
        ui.build(provider, write_app(name), prompt=f"Say {name}")
    ui.heading = ui.app.get_by_role("heading")
    expect(ui.heading).to_have_text("Two")
    return ui


def test_an_edit_shows_its_diff_beside_its_thought_and_changes_shows_the_turns(two, provider):
    sloppy = {"old_text": "App() {  \r\nreturn <h1>Two", "new_text": "App() {\nreturn <h1>Three"}
    provider.reply(thought("Count on."), call("edit_file", path="src/App.tsx", **sloppy))
    provider.reply(
        call("write_file", path="src/App.tsx", content="// ... rest unchanged"),
        call("edit_file", path="src/App.tsx", old_text="Three", new_text="Four"),
    )
    provider.reply(say("Done."))
    two.send()
    expect(two.heading).to_have_text("Four")

    two.open_details()
    expect(two.rows.filter(has_text="Could not write")).to_contain_text("Nothing was written")
    two.rows.nth(1).click()
    expect(two.rows.nth(1).locator(".added")).to_have_text("+  return <h1>Three</h1>;")
    two.page.get_by_role("tab", name="Timeline").press("ArrowRight")
    change = two.page.get_by_test_id("file-change")
    expect(change.locator(".removed, .added")).to_contain_text(["Two", "Four"])
    expect(change.locator(".added")).to_have_attribute("data-line", "2")
    expect(change.locator(".added .tok-keyword")).to_have_text("return")


def test_undo_and_the_history_go_back_and_lose_nothing(two, provider):
    expect(two.page.get_by_test_id("undo-button")).to_have_count(1)
    two.cards.last.get_by_test_id("undo-button").click()
    expect(two.heading).to_have_text("One")
    expect(two.page.get_by_test_id("version-note")).to_contain_text("Undid “Say Two”")

    two.show("history")
    rows = two.page.get_by_test_id("version-row")
    expect(rows).to_contain_text(["Current", "Say Two", "Say One", "A new app"])
    two.press("View version 2")
    expect(two.heading).to_have_text("Two")
    two.press("Back to latest")
    expect(two.heading).to_have_text("One")
    two.show("history")
    two.press("View version 2")
    two.press("Restore this version")
    expect(two.page.get_by_test_id("old-version")).to_have_count(0)
    expect(two.frame).not_to_have_attribute("src", re.compile("-"))
    expect(two.heading).to_have_text("Two")
    two.show("history")
    expect(rows).to_have_count(5)


def test_an_earlier_prompt_is_resent_and_the_later_work_stays_reachable(two, provider):
    provider.reply(write_app("Uno"))
    provider.reply(say("Done."))
    two.show("history")
    two.press("View version 1")
    expect(two.page.get_by_test_id("old-version")).to_be_visible()
    two.turns.first.get_by_test_id("edit-prompt").press("Enter")
    two.page.keyboard.type(" in Spanish\n")
    expect(two.turns).to_have_count(1)
    expect(two.turns).to_contain_text("Say One in Spanish")
    expect(two.heading).to_have_text("Uno")
    two.expect_status("completed")
    assert "Say Two" not in json.dumps(provider.requests[-1])

    expect(two.page.get_by_test_id("branches")).to_have_text("2 of 2")
    two.page.get_by_label("Earlier wording").click()
    expect(two.turns).to_contain_text(["Say One", "Say Two"])
    expect(two.heading).to_have_text("Two")


def test_a_save_makes_a_version_and_a_stale_one_is_refused_with_its_text_kept(two, provider):
    page, editor = two.page, two.page.get_by_role("textbox", name="src/App.tsx")
    remote = []
    page.on("request", lambda r: "localhost" in r.url or remote.append(r.url))
    two.show("code")
    page.get_by_test_id("file-item").get_by_text("index.html").click()
    expect(page.get_by_test_id("code-editor")).to_contain_text("<title>")
    page.get_by_test_id("file-item").get_by_text("App.tsx").click()
    editor.fill("export default () => <h1>Mine</h1>;")
    editor.press("Control+s")
    expect(page.get_by_test_id("version-note")).to_contain_text("Edited src/App.tsx by hand")
    two.show("preview")
    expect(two.heading).to_have_text("Mine")

    two.show("code")
    editor.fill("export default () => <h1>Typed</h1>;")
    provider.reply(call("read_file", path="src/App.tsx"))
    two.build(provider, write_app("Theirs"))
    assert "src/App.tsx (changed)" in json.dumps(provider.requests[-1])
    two.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("has changed since you opened it")
    expect(page.get_by_test_id("clash-saved")).to_contain_text("<h1>Theirs</h1>")
    page.reload()
    expect(two.heading).to_have_text("Theirs")
    two.show("code")
    expect(editor).to_contain_text("Typed")
    two.press("Save")
    two.press("Save mine over it")
    expect(page.get_by_test_id("code-save")).to_be_disabled()
    two.show("preview")
    expect(two.heading).to_have_text("Typed")
    assert remote == []


@pytest.mark.no_preview
def test_typed_code_survives_another_tabs_save_and_a_discard(ui, provider, context):
    ui.build(provider, write_app("One"))
    other = Workspace(context.new_page(), ui.page.url)
    mine, theirs = (tab.page.get_by_role("textbox", name="src/App.tsx") for tab in (ui, other))
    for tab, editor, text in [(ui, mine, "// Mine"), (other, theirs, "// Theirs")]:
        tab.show("code")
        editor.fill(f"export default () => 1; {text}")
        expect(tab.page.get_by_test_id("code-save")).to_be_enabled()
    theirs.press("Control+s")
    expect(ui.page.get_by_test_id("version-note")).to_have_count(1)

    ui.page.reload()
    ui.show("code")
    expect(mine).to_contain_text("Mine")
    ui.press("Discard")
    expect(mine).to_contain_text("Theirs")
    ui.page.keyboard.press("Control+z")
    expect(mine).to_contain_text("Mine")


@pytest.mark.no_preview
def test_my_own_prompt_comes_back_without_its_redaction(ui, provider):
    provider.reply(say("Noted."))
    ui.send(f"Use {KEY}")
    expect(ui.turns).to_contain_text("Use [redacted]")
    ui.page.get_by_test_id("edit-prompt").click()
    expect(ui.page.get_by_label("Edited prompt")).to_have_value(f"Use {KEY}")
