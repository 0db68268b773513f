import re

import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, call, say, thought, write_app
from tests.ui.workspace import Workspace

HOSTILE = (
    '<img src=x onerror="window.hit=1"><iframe srcdoc="<script>parent.hit=1</script>"></iframe>'
    " ${window.hit=1} <reflex.Var>1</reflex.Var>'));window.hit=1;//\\"
)


@pytest.mark.no_preview
def test_a_provider_error_shows_its_cause_and_retry_finishes_the_turn(ui, provider):
    provider.reply(thought("Hm."), write_app("Hi"))
    provider.refuse(402, "Insufficient Balance")
    ui.send(until="failed")
    expect(ui.turns.get_by_role("alert")).to_contain_text(
        re.compile("Insufficient Balance.*credit")
    )
    expect(ui.cards).to_contain_text("Failed")
    expect(ui.markers).to_have_count(0)

    provider.reply(pause := Pause(), say("Done."))
    ui.page.get_by_role("button", name="Retry").evaluate("b => (b.click(), b.click())")
    ui.stop_button.wait_for()
    pause.release()
    ui.expect_status("completed")
    expect(ui.turns).to_have_count(1)
    expect(ui.page.get_by_role("alert")).to_have_count(0)
    expect(ui.prompt).to_be_focused()


def test_stop_keeps_the_app_and_the_thought(ui, provider):
    provider.reply(write_app("Kept"))
    provider.reply(thought("Half a thought.", Pause()))
    ui.send(until="running")
    ui.open_details()
    expect(ui.thought_rows).to_contain_text("Half a thought.")
    ui.stop_button.click()
    ui.expect_status("stopped")

    ui.page.reload()
    expect(ui.cards).to_contain_text("Stopped")
    expect(ui.markers).to_have_count(0)
    expect(ui.app.get_by_role("heading")).to_have_text("Kept")
    ui.open_details()
    ui.thought_rows.click()
    expect(ui.thoughts).to_have_text("Half a thought.")


@pytest.mark.no_preview
def test_the_second_half_of_a_double_click_hits_neither_stop_nor_send(ui, provider):
    provider.reply(pause := Pause(), say("Done."))
    ui.send(until="running")
    ui.stop_button.dispatch_event("click", {"detail": 2})
    ui.open_details()
    pause.release()
    ui.expect_status("completed")

    ui.prompt.fill("Half typed")
    ui.page.get_by_test_id("send-button").dispatch_event("click", {"detail": 2})
    ui.page.get_by_test_id("details-close").click()
    expect(ui.rows).to_have_count(0)
    assert (ui.turns.count(), ui.prompt.input_value()) == (1, "Half typed")


@pytest.mark.no_preview
def test_text_from_people_and_models_stays_text(ui, provider):
    markdown = "[bad](javascript:window.hit=1) [good](https://example.com) ![pic](/tracker.png)"
    provider.reply(thought(HOSTILE), call("read_file", path=HOSTILE[:100]))
    provider.reply(say(f"{markdown}\n\n{HOSTILE}"))
    ui.send(HOSTILE)
    ui.open_details()
    for row in (ui.rows.nth(0), ui.rows.nth(1)):
        row.click()

    assert ui.thoughts.text_content() == ui.page.locator(".prompt").text_content() == HOSTILE
    expect(ui.page.locator(".markdown-text")).to_contain_text("<iframe srcdoc=")
    expect(ui.page.locator(":is(.turn, .row) :is(img, iframe, script)")).to_have_count(0)
    expect(ui.turns.get_by_role("link")).to_have_text(["good"])
    assert ui.page.evaluate("window.hit") is None


@pytest.mark.no_preview
def test_enter_sends_but_not_with_shift_or_from_an_ime_and_a_draft_survives(ui, provider):
    provider.reply(say("Hi."))
    ui.prompt.press_sequentially("One")
    ui.prompt.press("Shift+Enter")
    ui.prompt.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    ui.prompt.press_sequentially("Two")
    ui.page.reload()
    expect(ui.prompt).to_have_value("One\nTwo")

    ui.prompt.press("Enter")
    ui.expect_status("completed")
    assert [request["input"][-1]["content"] for request in provider.requests] == ["One\nTwo"]
    expect(ui.prompt).to_have_value("")
    ui.page.get_by_role("link", name="all projects").click()
    expect(ui.page.get_by_role("listitem").first).to_contain_text("One")
    expect(ui.prompt).to_have_value("")


@pytest.mark.no_preview
def test_the_chat_follows_the_stream_until_the_reader_scrolls_up(ui, provider):
    lines = "Line\n\n" * 60
    provider.reply(say(lines, "First end.", pause := Pause(), f"\n\n{lines}Second end."))
    ui.send("The top", until="running")
    expect(ui.turns.get_by_text("First end.")).to_be_in_viewport()
    ui.turns.get_by_text("First end.").hover()
    ui.page.mouse.wheel(0, -9000)
    expect(ui.turns.get_by_text("The top")).to_be_in_viewport()

    pause.release()
    expect(ui.turns).to_contain_text("Second end.")
    expect(ui.turns.get_by_text("The top")).to_be_in_viewport()
    ui.page.get_by_role("button", name="Go to the latest").click()
    expect(ui.turns.get_by_text("Second end.")).to_be_in_viewport()


@pytest.mark.no_preview
def test_a_long_history_opens_at_its_end_and_pages_back(ui, provider, add_turns):
    for number in range(2):
        provider.reply(say(f"Answer {number}."))
        ui.send(f"Question {number}?")
    add_turns([(f"Question {n}?", f"Answer {n}.") for n in range(2, 12)])
    ui.page.reload()
    expect(ui.turns).to_have_count(10)
    expect(ui.turns.last).to_be_in_viewport()
    ui.page.get_by_role("button", name="Show earlier turns").click()
    expect(ui.turns).to_contain_text([f"Question {n}?Answer {n}." for n in range(12)])


def test_on_a_phone_chat_and_preview_are_tabs(ui, provider):
    ui.page.set_viewport_size({"width": 375, "height": 700})
    provider.reply(thought("Hm."), write_app("Hi"))
    provider.reply(say("Done."))
    ui.send()
    expect(ui.frame).to_be_hidden()
    ui.open_details()
    expect(ui.prompt).to_be_hidden()
    ui.page.get_by_role("navigation").get_by_role("button", name="Preview").click()
    expect(ui.frame).to_be_visible()
    assert ui.page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_theme_follows_the_system_until_it_is_switched(ui):
    light, dark = "rgb(247, 246, 242)", "rgb(19, 19, 22)"
    body = ui.page.locator("body")
    expect(body).to_have_css("background-color", light)
    ui.page.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    ui.page.get_by_role("button", name="Switch between light and dark").click()
    ui.page.reload()
    expect(ui.prompt).to_be_visible()
    expect(body).to_have_css("background-color", light)


def test_an_unknown_project_says_so(ui, server):
    lost = Workspace(ui.page, f"{server.origin}/projects/nope")
    expect(lost.page.get_by_role("heading")).to_have_text("There is nothing at this address")


@pytest.mark.no_preview
def test_a_stated_wait_counts_down(ui, provider):
    provider.refuse(429, "Please retry in 100s.")
    ui.send(until="running")
    timer = ui.turns.last.get_by_role("timer")
    expect(ui.turns.get_by_role("status")).to_contain_text("Trying again in 1m")
    expect(ui.turns.get_by_role("status")).to_contain_text("HTTP 429: Please retry")
    expect(timer).not_to_have_text(timer.inner_text())
