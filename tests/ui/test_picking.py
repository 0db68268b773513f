"""From a picked element to a change or a reason, and from a thought back to the element."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.provider import call, picture, thought
from tests.ui.workspace import Workspace

HOME = "src/pages/Home.tsx"
SHOP = """import { useState } from "react";
import { Button } from "@/components/ui/button";

export default function Home() {
  const [cart, setCart] = useState(0);
  return (
    <main className="grid max-w-xs justify-items-start gap-4 p-8">
      <h1 className="text-2xl font-semibold">Shop</h1>
      <img src="/favicon.svg" alt="Us" className="size-10" />
      <ul>{["Assam", "Sencha"].map((tea) => <li key={tea}>{tea}</li>)}</ul>
      <Button onClick={() => setCart(cart + 1)}>Cart {cart}</Button>
    </main>
  );
}
"""


def pick(ui, element):
    ui.show("pick")
    expect(element).to_have_css("cursor", "crosshair")
    element.click()


def test_an_element_and_the_theme_change_with_no_model(ui, provider):
    ui.build(provider, call("write_file", path=HOME, content=SHOP))
    by_id, heading = ui.page.get_by_test_id, ui.app.locator("h1")
    ui.app.get_by_text("Cart 0").click()
    pick(ui, heading)
    by_id("edit-text-input").fill("Tea {& <cake>}")
    by_id("edit-text-input").press("Enter")
    by_id("edit-size").select_option("4xl")
    by_id("edit-color").select_option("primary")
    expect(heading).to_have_text("Tea {& <cake>}")
    expect(heading).to_have_class("text-4xl font-semibold text-primary")
    expect(by_id("pointer-chip")).to_have_count(0)

    pick(ui, ui.app.get_by_text("Sencha"))
    expect(by_id("element-note")).to_contain_text(["comes from data", "one of 2 from a list"])
    expect(by_id("edit-text-input")).to_have_count(0)
    by_id("ask-model-button").click()
    expect(by_id("pointer-chip")).to_have_text(["Sencha"])
    expect(ui.prompt).to_be_focused()

    pick(ui, ui.app.locator("img"))
    photo = {"name": "us.png", "mimeType": "image/png", "buffer": picture()}
    by_id("edit-picture-input").set_input_files(photo)
    expect(ui.app.locator("img")).to_have_attribute("src", "/images/us.png")
    by_id("delete-element-button").click()
    expect(ui.app.locator("img")).to_have_count(0)

    ui.show("theme")
    ui.page.get_by_label("primary", exact=True).fill("#999999")
    expect(by_id("contrast").filter(has_text="too low")).to_contain_text(["2.7:1"])
    expect(heading).to_have_css("color", "oklch(0.683 0 0)")
    expect(ui.app.get_by_text("Cart 1")).to_be_visible()
    assert len(provider.requests) == 2


def test_an_element_and_a_line_lead_to_their_thought_and_back(ui, provider, new_context):
    ui.build(provider, thought("A small shop."), call("write_file", path=HOME, content=SHOP))
    edit = call("edit_file", path=HOME, old_text=">Shop", new_text=">Tea shop")
    ui.build(provider, thought("Name what it sells."), edit, prompt="Clearer")
    by_id, answer = ui.page.get_by_test_id, ui.page.get_by_test_id("why-panel")
    pick(ui, ui.app.get_by_text("Tea shop"))
    by_id("why-button").click()
    expect(answer.locator("blockquote")).to_have_text("Clearer")
    expect(answer.get_by_test_id("thought-content")).to_have_text("Name what it sells.")
    expect(by_id("why-earlier")).to_have_text(["Build it"])

    by_id("why-details-link").click()
    expect(ui.page.locator("[data-linked=true]")).to_contain_text("Tea shop")
    ui.thought_rows.first.get_by_role("button").first.click()
    by_id("show-in-preview").click()
    expect(by_id("made-panel")).to_contain_text("It made the part that is outlined.")
    outline = ui.app.locator("slopweb-outlines > div")
    assert outline.bounding_box() == ui.app.locator("h1").bounding_box()

    ui.show("code")
    ui.page.get_by_role("button", name="Home.tsx").click()
    ui.page.locator(".cm-line", has_text="useState(0)").click()
    by_id("why-button").click()
    expect(answer).to_contain_text(f"{HOME}:5")
    expect(answer).to_contain_text("A small shop.")

    # The guest begins to pick before the app has loaded.
    page, link = new_context().new_page(), ui.share(chat=True)
    page.route(lambda url: urlsplit(url).netloc != urlsplit(link).netloc, lambda _: None)
    guest = Workspace(page, "about:blank")
    page.goto(link, wait_until="commit")
    guest.show("pick")
    page.unroute_all()
    expect(guest.app.get_by_text("Assam")).to_have_css("cursor", "crosshair")
    guest.app.get_by_text("Assam").click()
    expect(guest.page.get_by_test_id("why-panel")).to_contain_text("A small shop.")
    expect(guest.page.get_by_test_id("ask-model-button")).to_have_count(0)
