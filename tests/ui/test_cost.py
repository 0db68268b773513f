import pytest
from playwright.sync_api import expect

from tests.support.provider import call, say

RESET = """async () => {
  const put = (url, body) => fetch(url, { method: "PUT", body: JSON.stringify(body) });
  await put("/api/cost/limit", { limit: "" });
  await put("/api/prices", { model: "test-model", prices: {} });
}"""


@pytest.mark.no_preview
def test_typed_prices_and_a_limit_pause_a_turn_that_shows_its_cost(ui, provider, server):
    page = ui.page
    page.goto(f"{server.origin}/settings")
    try:
        page.get_by_label("Set prices of test-model").click()
        page.get_by_label("Input", exact=True).fill("0")
        page.get_by_label("Output", exact=True).fill("31250")
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("price-row").first).to_contain_text("Your prices")
        page.get_by_label("Limit for a turn").fill("$0.20")
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("cost-report")).to_contain_text("Saved")

        page.goto(server.origin)
        provider.reply(call("list_files"))
        provider.reply(say("Done."))
        ui.send(until="waiting")
        expect(page.get_by_test_id("turn-cost")).to_have_text("$0.25")
        page.get_by_test_id("approval-yes").click()
        ui.expect_status("completed")
        expect(page.get_by_test_id("turn-cost")).to_have_text("$0.50")
    finally:
        page.evaluate(RESET)
