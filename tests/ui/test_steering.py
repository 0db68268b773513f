import json

import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, call, say, write_app

SHOP = """import { Button } from "@/components/ui/button";
export default () => (
  <main>
    <h1>Shop</h1>
    <Button onClick={() => (document.title = "Clicked")}>Order now</Button>
    <p><button disabled>Sold out</button></p>
  </main>
);"""


def test_a_picked_element_becomes_a_chip_and_its_line_reaches_the_model(ui, provider):
    ui.build(provider, call("write_file", path="src/App.tsx", content=SHOP))
    chips, order = ui.page.get_by_test_id("pointer-chip"), ui.app.get_by_text("Order now")
    expect(order).to_be_visible()
    ui.show("pick")
    expect(order).to_have_css("cursor", "crosshair")
    order.click()
    expect(chips).to_have_text(["Order now"])
    assert order.evaluate("() => document.title") != "Clicked"

    ui.page.get_by_test_id("pick-button").press("Enter")
    expect(order).to_have_css("cursor", "crosshair")
    for key in ("ArrowDown", "Enter"):
        ui.page.keyboard.press(key)
    expect(chips).to_have_text(["Order now", "Shop"])
    expect(ui.prompt).to_be_focused()

    ui.show("pick")
    expect(order).to_have_css("cursor", "crosshair")
    ui.app.get_by_text("Sold out").click(force=True)
    expect(chips).to_have_text(["Order now", "Shop", "Sold out"])

    ui.show("code")
    editor = ui.page.get_by_role("textbox", name="src/App.tsx")
    editor.fill(f"// Two more\n// lines\n{SHOP}")
    editor.press("Control+s")
    expect(ui.page.get_by_test_id("version-note")).to_have_count(1)
    provider.reply(say("Will do."))
    ui.send("Bigger")
    said = provider.requests[-1]["input"][-1]["content"]
    assert "src/App.tsx:7:\n    <Button onClick" in said
    assert "src/App.tsx:6:\n    <h1>Shop</h1>" in said
    expect(chips).to_have_count(0)
    expect(ui.turns.last).to_contain_text("Order now")


def test_a_plan_changes_nothing_until_it_is_built(ui, provider):
    ui.press("Plan")
    provider.reply(write_app("Too soon"))
    provider.reply(say("One heading."))
    ui.send("A page")
    expect(ui.cards).to_have_count(0)
    expect(ui.page.get_by_text("Nothing has been built yet.")).to_be_visible()
    expect(ui.page.get_by_test_id("plan-mode")).to_have_attribute("aria-pressed", "true")

    provider.reply(write_app("Now"))
    provider.reply(say("Built."))
    ui.press("Build this")
    expect(ui.app.get_by_role("heading")).to_have_text("Now")
    expect(ui.page.get_by_test_id("build-plan")).to_have_count(0)
    expect(ui.page.get_by_test_id("build-mode")).to_have_attribute("aria-pressed", "true")


@pytest.mark.no_preview
def test_a_message_during_a_turn_is_pending_until_the_next_step(ui, provider):
    provider.reply(write_app("Red"), pause := Pause())
    provider.reply(say("Noted."))
    ui.send(until="running")
    expect(ui.cards).to_have_count(1)
    ui.prompt.fill("Make it blue")
    ui.prompt.press("Enter")
    pending = ui.page.get_by_test_id("pending-message")
    expect(pending).to_contain_text("Make it bluePending")
    expect(ui.prompt).to_have_value("")
    ui.press("Take back")
    expect(ui.prompt).to_have_value("Make it blue")
    expect(pending).to_have_count(0)
    ui.prompt.press("Enter")
    expect(pending).to_have_count(1)
    pause.release()
    ui.expect_status("completed")
    expect(pending).to_have_count(0)
    expect(ui.turns).to_contain_text("Make it blue")
    assert provider.requests[1]["input"][-1]["content"] == "Make it blue"


@pytest.mark.no_preview
def test_instructions_are_saved_and_sent(ui, provider):
    ui.build(provider, write_app("Hi"))
    field = ui.page.get_by_test_id("instructions-input")
    ui.show("instructions")
    field.fill("Always in French.")
    ui.press("Save")
    expect(ui.page.get_by_text("Saved", exact=True)).to_be_visible()
    ui.page.evaluate("localStorage.clear()")
    ui.page.reload()
    ui.show("instructions")
    expect(field).to_have_value("Always in French.")
    provider.reply(say("Oui."))
    ui.send()
    assert "Always in French." in json.dumps(provider.requests[-1]["input"])


def test_a_package_is_added_with_progress_and_works_with_its_styles(ui, provider, registry):
    files = {
        "index.js": 'import "./a.css"; import { useId } from "react";'
        'export const useHi = () => useId() && "Hi"',
        "a.css": "h1 { color: rgb(1, 2, 3) !important }",
    }
    name = registry.publish("greeting", files, peerDependencies={"react": "*"})
    pause = registry.pauses[name] = Pause()
    source = f'import {{ useHi }} from "{name}";\nexport default () => <h1>{{useHi()}}</h1>;'
    ui.build(
        provider,
        call("add_dependency", name=name),
        call("write_file", path="src/App.tsx", content=source),
        until="running",
    )
    expect(ui.cards).to_contain_text(f"Looking up {name}")
    pause.release()
    expect(ui.app.get_by_role("heading")).to_have_text("Hi", timeout=120_000)
    expect(ui.app.get_by_role("heading")).to_have_css("color", "rgb(1, 2, 3)")
