import pytest
from playwright.sync_api import expect

from tests.mcp.tracker import served, tracker
from tests.support.provider import call, say

pytestmark = pytest.mark.no_preview

QUESTIONS = [
    {"question": "Who is it for?", "options": ["<b>Guests</b>", "Staff"]},
    {"question": "What is it called?"},
]


def test_questions_and_an_mcp_tools_approval_are_answered_in_the_chat(ui, provider):
    page, by_id, filed = ui.page, ui.page.get_by_test_id, []
    with served(tracker(filed, None), token="a-token-to-keep") as url:
        home = page.url
        page.goto(f"{home}settings")
        page.get_by_role("button", name="Add an MCP server").click()
        for name, value in {"name": "tracker", "address": url, "token": "a-token-to-keep"}.items():
            by_id("mcp-form").locator(f"[name={name}]").fill(value)
        page.get_by_role("button", name="Connect and save").click()
        expect(by_id("mcp-server")).to_contain_text("8 tools")

        provider.reply(call("ask_user", questions=QUESTIONS))
        page.goto(home)
        ui.send("A rota", until="waiting")
        by_id("question-option").filter(has_text="<b>Guests</b>").click()
        by_id("question-text").last.fill("Zoë")
        page.reload()
        expect(by_id("question-option").first).to_have_attribute("aria-pressed", "true")

        by_id("mcp-button").click()
        with page.expect_response("**/mcp"):
            by_id("mcp-tool").filter(has_text="file_ticket").click()
        page.keyboard.press("Escape")
        provider.reply(call("tracker__file_ticket", ticket={"title": "One"}))
        provider.reply(say("Filed."))
        by_id("question-submit").click()
        expect(by_id("approval-card")).to_contain_text('"title": "One"')
        expect(by_id("chat-turn")).to_contain_text("→ Zoë")
        by_id("approval-yes").click()
        expect(by_id("chat-turn")).to_have_attribute("data-status", "completed")
    page.goto(f"{home}settings")
    page.once("dialog", lambda dialog: dialog.accept())
    by_id("mcp-server").get_by_role("button", name="Remove").click()
    expect(by_id("mcp-server")).to_have_count(0)
    assert filed == ["One"]
    assert "a-token-to-keep" not in str(ui.received)
