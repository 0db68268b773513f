import re

from playwright.sync_api import expect

from tests.support.provider import call, say, write_app

SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}"/>'
ROUTED = """
import { BrowserRouter, Link, Route, Routes, useParams } from "react-router-dom";
import logo from "@/assets/logo.svg";

const Dish = () => <h1>Dish {useParams().id} <img src={logo} /><img src="/seal.svg" /></h1>;
export default () => (
  <BrowserRouter>
    <Routes>
      <Route path="/" element={<Link to="/menu/7">Menu</Link>} />
      <Route path="/menu/:id" element={<Dish />} />
    </Routes>
  </BrowserRouter>
);
"""


def build(ui, provider, *calls, until="completed"):
    provider.reply(*calls)
    provider.reply(say("Done."))
    ui.send(until=until)


def app(source):
    return call("write_file", path="src/App.tsx", content=source)


def test_routes_deep_links_images_and_public_files_work(ui, provider, context):
    logo = call("write_file", path="src/assets/logo.svg", content=SQUARE.format(11))
    seal = call("write_file", path="public/seal.svg", content=SQUARE.format(22))
    build(ui, provider, app(ROUTED), logo, seal)
    ui.app.get_by_role("link").click()
    expect(ui.app.locator("img").first).to_have_js_property("naturalWidth", 11)
    expect(ui.app.locator("img").last).to_have_js_property("naturalWidth", 22)

    build(ui, provider, call("edit_file", path="src/App.tsx", old_text=">Dish", new_text=">Meal"))
    expect(ui.app.get_by_role("heading")).to_have_text("Meal 7")
    with context.expect_page() as opened:
        ui.page.get_by_role("link", name="Open the app in a new tab").click()
    expect(opened.value).to_have_url(re.compile("/menu/7$"))
    expect(opened.value.get_by_role("heading")).to_have_text("Meal 7")

    ui.page.get_by_label("Path in the app").fill("menu/8")
    ui.page.get_by_label("Path in the app").press("Enter")
    expect(ui.app.get_by_role("heading")).to_have_text("Meal 8")


def test_an_app_takes_neither_the_keyboard_nor_the_frame_away(ui, provider, context):
    source = f'export default () => <><input autoFocus /><a href="{provider.url}">Out</a></>;'
    build(ui, provider, app(source))
    expect(ui.app.get_by_role("textbox")).to_be_visible()
    ui.page.keyboard.type("Next")
    expect(ui.prompt).to_have_value("Next")
    with context.expect_page() as opened:
        ui.app.get_by_role("link").click()
    expect(opened.value).to_have_url(provider.url)
    expect(ui.app.get_by_role("textbox")).to_be_visible()


def test_a_failed_build_keeps_the_last_good_preview_and_shows_the_error(ui, provider):
    error = ui.page.get_by_test_id("build-error")
    build(ui, provider, write_app("Good"))
    build(ui, provider, app("\nconst = 1;"), until="failed")
    ui.page.reload()
    expect(error).to_contain_text("src/App.tsx:2: Expected identifier")
    expect(ui.app.get_by_role("heading")).to_have_text("Good")

    build(ui, provider, write_app("Better"))
    expect(ui.app.get_by_role("heading")).to_have_text("Better")
    expect(error).to_have_count(0)


def test_an_app_that_crashes_says_so(ui, provider):
    build(ui, provider, app("export default () => <Missing />;"))
    expect(ui.page.get_by_role("alert")).to_contain_text("Missing is not defined")


def test_an_app_has_storage_but_no_way_into_the_workspace(ui, provider, server):
    build(ui, provider, write_app("Hi"))
    expect(ui.app.get_by_role("heading")).to_have_text("Hi")
    seen = ui.app.locator("body").evaluate(
        """async (_, workspace) => {
            const attempt = (act) => Promise.try(act).then(() => "allowed", () => "refused");
            const socket = workspace.replace("http", "ws") + "/_event/?EIO=4&transport=websocket";
            return {
                storage: await attempt(() => localStorage.setItem("a", "b")),
                parent: await attempt(() => parent.document.title),
                navigate: await attempt(() => { top.location = "about:blank"; }),
                fetch: await attempt(() => fetch(workspace, {credentials: "include"})),
                socket: await attempt(() => new Promise((onopen, onerror) =>
                    Object.assign(new WebSocket(socket), {onopen, onerror}))),
                cookie: document.cookie,
            };
        }""",
        server.origin,
    )
    refused = dict.fromkeys(("parent", "navigate", "fetch", "socket"), "refused")
    assert seen == {"storage": "allowed", **refused, "cookie": ""}


def test_the_starters_components_work(ui, provider):
    source = """
    import { Button } from "@/components/ui/button";
    import { Dialog, DialogContent, DialogTitle, DialogTrigger } from "@/components/ui/dialog";
    import * as S from "@/components/ui/select";
    export default () => (
      <Dialog>
        <DialogTrigger asChild><Button>Order</Button></DialogTrigger>
        <DialogContent>
          <DialogTitle>Size</DialogTitle>
          <S.Select>
            <S.SelectTrigger><S.SelectValue placeholder="Pick" /></S.SelectTrigger>
            <S.SelectContent><S.SelectItem value="l">Large</S.SelectItem></S.SelectContent>
          </S.Select>
        </DialogContent>
      </Dialog>
    );"""
    build(ui, provider, app(source))
    button = ui.app.get_by_role("button", name="Order")
    expect(button).to_have_css("background-color", "oklch(0.5 0.19 266)")
    button.click()
    ui.app.get_by_role("combobox").click()
    ui.app.get_by_role("option").click()
    expect(ui.app.get_by_role("combobox")).to_have_text("Large")
    assert ui.app.locator("body").evaluate(
        "async () => (await document.fonts.load('1em \"Inter Variable\"')).length"
    )
