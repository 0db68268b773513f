import re

import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, call, raw_call, say, sealed_thought, thought, write_app
from tests.support.server import KEY


def test_a_finished_build_has_no_marker_and_every_thought_expands_in_order(ui, provider):
    provider.reply(thought("Look first."), call("read_file", path="src/App.tsx"))
    provider.reply(thought("Write it."), say("Writing the page."), write_app("Hello"))
    edit = call("edit_file", path="src/App.tsx", old_text="Hello", new_text="Hello there")
    provider.reply(thought("Polish it."), edit)
    provider.reply(thought("Sum up."), say("It is **ready**."))
    ui.send()

    expect(ui.app.get_by_role("heading")).to_have_text("Hello there")
    expect(ui.cards).to_have_count(1)
    expect(ui.markers).to_have_count(0)
    expect(ui.rows).to_have_count(0)
    expect(ui.turns.locator("strong")).to_have_text("ready")
    expect(ui.turns).not_to_contain_text(re.compile("Look first|Writing the page"))

    ui.open_details()
    expect(ui.frame).to_be_hidden()
    expect(ui.thoughts).to_have_count(0)
    assert " ".join(ui.kinds()) == (
        "thinking tool thinking narration tool build thinking tool build thinking"
    )
    for row in ui.thought_rows.all():
        row.click()
    expect(ui.thoughts).to_have_text(["Look first.", "Write it.", "Polish it.", "Sum up."])
    ui.rows.nth(7).click()
    expect(ui.rows.nth(7)).to_contain_text(
        "-  return <h1>Hello</h1>;+  return <h1>Hello there</h1>;"
    )

    ui.page.get_by_test_id("details-close").click()
    expect(ui.frame).to_be_visible()


@pytest.mark.no_preview
def test_an_answer_over_several_calls_has_exactly_one_marker(ui, provider):
    provider.reply(thought("One."), call("list_files"))
    provider.reply(thought("Two."), call("search_files", query="Route"))
    provider.reply(thought("Three."), say("In App.tsx."))
    ui.send("Where are the routes?")

    expect(ui.markers).to_have_text([re.compile(r"^Thought for \d+s$")])
    expect(ui.cards).to_have_count(0)
    ui.markers.click()
    assert ui.thoughts.text_content() == "One.\n\nTwo.\n\nThree."
    ui.open_details()
    assert ui.kinds() == ["thinking", "tool", "thinking", "tool", "thinking"]


@pytest.mark.no_preview
def test_a_call_without_readable_reasoning_is_a_plain_row(ui, provider):
    provider.reply(say("Plain."))
    ui.send()
    expect(ui.markers).to_have_count(0)

    provider.reply(sealed_thought(), call("list_files"))
    provider.reply(say("Sealed."))
    ui.send()
    expect(ui.markers).to_have_count(1)
    expect(ui.markers.get_by_role("button")).to_have_count(0)
    ui.open_details()
    expect(ui.rows.first).to_have_text(re.compile(r"^Thought for \d+s$"))
    expect(ui.rows.last).to_have_text(re.compile(r"^Model call · \d+s$"))
    assert [row.get_by_role("button").count() for row in ui.rows.all()] == [0, 1, 0]


@pytest.mark.no_preview
def test_the_marker_gives_way_to_the_card_when_activity_begins(ui, provider):
    reading, thinking, speaking, writing = (Pause() for _ in range(4))
    provider.reply(thought("First."), call("read_file", path="src/App.tsx"))
    write = raw_call("write_file", '{"path": "src/menu.ts", ', writing, '"content": ""}')
    provider.reply(reading, thought("Second.", thinking), say("On it.", speaking), write)
    provider.reply(thought("Third."), say("Done."))
    ui.page.evaluate("""() => new MutationObserver(() => {
        const shown = '[data-testid=chat-thinking-item], [data-testid=work-card]';
        window.most = Math.max(window.most ?? 0, document.querySelectorAll(shown).length);
    }).observe(document.body, {childList: true, subtree: true})""")
    ui.send(until="running")

    expect(ui.turns.get_by_role("status")).to_have_text("Read src/App.tsx")
    reading.release()
    expect(ui.turns.get_by_role("status")).to_have_text("")
    expect(ui.markers).to_have_text(["Thinking…"])
    thinking.release()
    expect(ui.turns).to_contain_text("On it.")
    expect(ui.cards).to_have_count(0)
    speaking.release()
    expect(ui.cards).to_contain_text(re.compile("Writing menu.ts.*On it."))
    expect(ui.markers).to_have_count(0)
    expect(ui.turns.get_by_text("On it.")).to_have_count(1)
    writing.release()
    ui.expect_status("completed")
    expect(ui.markers).to_have_count(0)
    assert ui.page.evaluate("most") == 1


@pytest.mark.no_preview
def test_an_open_thought_streams_and_keeps_its_selection(ui, provider):
    first, second = Pause(), Pause()
    provider.reply(thought("Select these words.", first, " More come.", second), write_app("Hi"))
    provider.reply(thought("Later."), say("Done."))
    ui.send(until="running")
    ui.open_details()
    expect(ui.rows.first).to_contain_text("Select these words.")
    ui.rows.first.click()
    ui.thoughts.evaluate("""element => {
        const text = element.firstChild.firstChild;
        getSelection().setBaseAndExtent(text, 7, text, 12);
    }""")

    first.release()
    expect(ui.thoughts).to_have_text("Select these words. More come.")
    second.release()
    ui.expect_status("completed")
    expect(ui.thought_rows).to_have_count(2)
    assert ui.page.evaluate("getSelection().toString()") == "these"


@pytest.mark.no_preview
def test_a_thought_opens_by_keyboard_without_the_server_and_can_be_copied(ui, provider):
    provider.reply(thought("**Plan**\n\nCopy me."), write_app("Hi"))
    provider.reply(say("Done."))
    ui.send()
    ui.open_details()
    ui.page.evaluate(
        "() => { window.sendFrame = WebSocket.prototype.send; WebSocket.prototype.send = () => {} }"
    )

    button = ui.rows.first.get_by_role("button").first
    expect(button).to_have_attribute("aria-expanded", "false")
    for key in (*["Tab"] * 5, "Enter"):  # Past the tabs, Close, Search and Expand all.
        ui.page.keyboard.press(key)
    expect(button).to_have_attribute("aria-expanded", "true")
    expect(ui.thoughts).to_have_text("Plan Copy me.")
    expect(ui.rows.first).to_contain_text("Call 1 · test-model · 7 reasoning tokens")
    ui.page.get_by_role("button", name="Copy", exact=True).click()
    expect(ui.page.get_by_role("button", name="Copied")).to_be_visible()
    assert ui.page.evaluate("navigator.clipboard.readText()") == "**Plan**\n\nCopy me."

    ui.page.evaluate("() => { WebSocket.prototype.send = sendFrame }")
    ui.page.keyboard.press("Escape")
    expect(ui.page.get_by_test_id("details-button")).to_be_focused()


@pytest.mark.no_preview
def test_the_socket_carries_a_long_thought_once_and_never_the_key(ui, provider):
    pauses = [Pause() for _ in range(5)]
    pieces = [part for n, p in enumerate(pauses) for part in (f"{'word ' * 200}end{n}. ", p)]
    provider.reply(thought(*pieces, "MIDDLE ", KEY[:8], held := Pause(), KEY[8:]), say("Done."))
    ui.send(until="running")
    expect(ui.markers.get_by_role("button")).to_be_visible()
    ui.markers.click()
    for number, pause in enumerate(pauses):
        expect(ui.thoughts).to_contain_text(f"end{number}.")
        pause.release()
    expect(ui.thoughts).to_contain_text("MIDDLE")
    held.release()
    expect(ui.thoughts).to_contain_text("MIDDLE [redacted]")
    ui.expect_status("completed")

    traffic = "".join(ui.received)
    assert len(traffic.split("word")) < 1.1 * 1000
    assert KEY[:8] not in traffic
