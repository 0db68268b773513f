"""Reading what the model did: the tools of Details, and Comms."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, call, say, thought, write_app
from tests.support.server import KEY
from tests.ui.workspace import Workspace

pytestmark = pytest.mark.no_preview


@pytest.fixture
def built(ui, provider):
    provider.reply(thought("Look at the rye (first)."), call("read_file", path="src/App.tsx"))
    provider.reply(thought("Now write."), write_app("Rye (dark)"))
    provider.reply(thought("All done."), say("Done."))
    ui.send()
    ui.open_details()
    return ui


def test_search_finds_thoughts_and_steps_without_the_server(built, context):
    search = built.page.get_by_test_id("details-search")
    context.set_offline(True)
    search.fill("RYE (")
    expect(built.rows).to_have_count(2)
    assert built.kinds() == ["thinking", "tool"]
    expect(built.thoughts).to_have_text("Look at the rye (first).")
    search.fill("build passed")
    expect(built.rows).to_have_text(["Build passed"])
    search.fill("spelt")
    expect(built.page.get_by_text("No match")).to_be_visible()
    search.press("Escape")
    expect(built.rows).to_have_count(6)
    expect(built.thoughts).to_have_count(0)


def test_search_scrolls_to_a_match_deep_in_a_thought(ui, provider):
    provider.reply(thought("Filler.\n" * 300 + "**Find** me"), say("Hi"), stream=False)
    ui.send()
    ui.open_details()
    ui.page.get_by_test_id("details-search").fill("find me")
    expect(ui.thought_rows.get_by_text("Call 1")).to_be_in_viewport()


def test_all_rows_expand_and_collapse_and_the_tokens_add_up(built):
    every = built.page.get_by_test_id("details-expand-all")
    built.thought_rows.first.click()
    for count in (3, 0, 3):
        every.click()
        expect(built.thoughts).to_have_count(count)
    built.thought_rows.first.get_by_role("button").first.click()
    expect(built.thoughts).to_have_text(["Now write.", "All done."])
    every.click()
    every.click()
    expect(built.thoughts).to_have_count(3)
    tokens = built.page.get_by_test_id("details-tokens")
    expect(tokens).to_have_text("Tokens: 27 in (12 cached) · 24 out (21 reasoning)")


def test_a_link_opens_its_row_even_in_a_turn_from_long_ago(built, provider, context, add_turns):
    built.thought_rows.nth(1).get_by_test_id("details-row-link").click()
    link = built.page.evaluate("navigator.clipboard.readText()")
    provider.reply(say("Yes."))
    built.send("More")
    add_turns([("More", "Yes.")] * 9)
    assert "?" not in built.page.url

    other = Workspace(context.new_page(), link)
    expect(other.thoughts).to_have_text(["Now write."])
    expect(other.thoughts).to_be_in_viewport()


def test_a_compaction_is_a_step_in_details_and_nothing_in_the_chat(built, provider):
    provider.refuse(400, "prompt is too long")
    provider.reply(say("The user has ", pause := Pause(), "a rye page."))
    provider.reply(say("Still here."))
    built.send("More", until="running")
    expect(built.turns.last).to_contain_text("Summarising the conversation")
    pause.release()
    built.expect_status("completed")
    expect(built.turns.last).not_to_contain_text("rye page")
    expect(built.turns.first).to_contain_text("Done.")
    built.open_details()
    step = built.page.locator("[data-kind=compaction]")
    expect(step).to_contain_text("Compacted 1 turn for the modelThe user has a rye page.")


def test_comms_shows_each_call_and_its_json_on_demand(ui, provider):
    provider.refuse(503, "Busy", {"Retry-After": "0"})
    provider.reply(thought(f"Is it {KEY}?"), say("<b>Hello</b>"), pause := Pause())
    ui.send("A word from the request", until="running")
    ui.page.get_by_test_id("comms-button").click()
    calls = ui.page.get_by_test_id("comms-call")
    expect(calls).to_contain_text(["Waiting", "HTTP 503: Busy"])
    pause.release()

    call = calls.first
    for fact in ("test-model", "200", "9 in (4 cached) · 8 out (7 reasoning)", "<b>Hello</b>"):
        expect(call).to_contain_text(fact)
    expect(call).not_to_contain_text("Is it")
    call.get_by_role("button", name="Thinking").click()
    expect(call.get_by_test_id("thought-content")).to_have_text("Is it [redacted]?")

    assert not any("You are the builder" in str(frame) for frame in ui.received)
    call.get_by_role("button", name="Request JSON").click()
    assert json.loads(call.get_by_test_id("comms-json").inner_text()) == provider.requests[1]
    call.get_by_role("button", name="Response JSON").click()
    expect(call.get_by_test_id("comms-json").nth(1)).to_contain_text("Is it [redacted]?")


def test_comms_is_paged(ui, provider):
    for _ in range(22):
        provider.reply(call("list_files"), stream=False)
    provider.reply(say("Done."))
    ui.send()
    ui.page.get_by_test_id("comms-button").click()
    calls = ui.page.get_by_test_id("comms-call")
    expect(calls).to_have_count(20)
    ui.page.get_by_label("Older calls").click()
    expect(calls).to_have_count(3)
    expect(ui.page.get_by_text("21 to 23 of 23")).to_be_visible()
    expect(ui.page.get_by_label("Older calls")).to_be_disabled()
