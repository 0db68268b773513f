from playwright.sync_api import expect

from tests.support.provider import call, say

APP = """export default function App() {
  function order() {
    history.pushState(null, "", "/cart?of=anna");
    throw new Error("<b>No cart</b>");
  }
  return <button onClick={order}>Order</button>;
}"""


def test_a_visitor_enters_the_password_and_the_owner_sees_their_pages_and_error(
    ui, provider, context
):
    page = ui.page
    ui.build(provider, call("write_file", path="src/App.tsx", content=APP))
    page.get_by_test_id("publish-button").click()
    page.get_by_test_id("site-settings-tab").click()
    page.get_by_test_id("site-audience").select_option("password")
    page.get_by_test_id("site-password").fill("open sesame")
    ui.press("Apply")
    page.get_by_test_id("site-status-tab").click()
    expect(page.get_by_text("It takes a password")).to_be_visible()
    page.get_by_test_id("publish-confirm").click()
    expect(page.get_by_test_id("publish-url")).to_be_visible()
    page.get_by_test_id("site-settings-tab").click()
    page.get_by_test_id("site-name").fill("orders")
    ui.press("Rename")
    url = page.url.partition("/projects")[0].replace("//", "//orders.")
    expect(page.get_by_test_id("publish-url")).to_have_value(url)

    visitor = context.new_page()
    visitor.goto(url)
    visitor.get_by_label("Password").fill("open sesame")
    visitor.get_by_role("button", name="Enter").click()
    with visitor.expect_response("**/_site/visits"), visitor.expect_response("**/_site/errors"):
        visitor.get_by_role("button", name="Order").click()
    visitor.close()

    page.get_by_test_id("site-visits-tab").click()
    expect(page.get_by_test_id("site-page")).to_have_text(["/1", "/cart1"])
    page.get_by_test_id("site-errors-tab").click()
    expect(page.get_by_test_id("site-error")).to_contain_text("<b>No cart</b>src/App.tsx:4")
    provider.reply(say("Fixed."))
    page.get_by_test_id("site-error-fix").click()
    expect(ui.turns.last).to_contain_text("Fixed.")
    expect(page.get_by_test_id("site-error")).to_have_count(0)
