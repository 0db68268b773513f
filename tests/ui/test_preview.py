import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.provider import call, write_app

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


def app(source):
    return call("write_file", path="src/App.tsx", content=source)


def test_routes_deep_links_images_and_public_files_work(ui, provider, context):
    logo = call("write_file", path="src/assets/logo.svg", content=SQUARE.format(11))
    seal = call("write_file", path="public/seal.svg", content=SQUARE.format(22))
    ui.build(provider, app(ROUTED), logo, seal)
    ui.app.get_by_role("link").click()
    expect(ui.app.locator("img").first).to_have_js_property("naturalWidth", 11)
    expect(ui.app.locator("img").last).to_have_js_property("naturalWidth", 22)

    ui.build(provider, call("edit_file", path="src/App.tsx", old_text=">Dish", new_text=">Meal"))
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
    ui.build(provider, app(source))
    expect(ui.app.get_by_role("textbox")).to_be_visible()
    ui.page.keyboard.type("Next")
    expect(ui.prompt).to_have_value("Next")
    with context.expect_page() as opened:
        ui.app.get_by_role("link").click()
    expect(opened.value).to_have_url(provider.url)
    expect(ui.app.get_by_role("textbox")).to_be_visible()


def test_a_failed_build_keeps_the_last_good_preview_and_shows_the_error(ui, provider):
    error = ui.page.get_by_test_id("build-error")
    ui.build(provider, write_app("Good"))
    ui.build(provider, app("\nconst = 1;"), until="failed")
    ui.page.reload()
    expect(error).to_contain_text("src/App.tsx:2: Expected identifier")
    expect(ui.app.get_by_role("heading")).to_have_text("Good")

    ui.build(provider, write_app("Better"))
    expect(ui.app.get_by_role("heading")).to_have_text("Better")
    expect(error).to_have_count(0)


def test_an_app_has_storage_but_no_way_into_the_workspace(ui, provider, server):
    ui.build(provider, write_app("Hi"))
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
    ui.build(provider, app(source))
    button = ui.app.get_by_role("button", name="Order")
    expect(button).to_have_css("background-color", "oklch(0.5 0.19 266)")
    button.click()
    ui.app.get_by_role("combobox").click()
    ui.app.get_by_role("option").click()
    expect(ui.app.get_by_role("combobox")).to_have_text("Large")
    assert ui.app.locator("body").evaluate(
        "async () => (await document.fonts.load('1em \"Inter Variable\"')).length"
    )


LONG = """
export default () => (
  <main style={{ background: "navy", color: "white" }}>
    <h1>%s {location.pathname}</h1>
    <div id="box" style={{ height: 200, overflow: "auto" }}><p style={{ height: 900 }} /></div>
    <p style={{ height: 3000 }} />
  </main>
);"""

HELD = "localStorage.held = 1; while (!localStorage.go) await new Promise((go) => setTimeout(go));"
# The old frame stays for a second or so. These stop the two clocks that would end that wait.
STOPPABLE_CLOCK = """if (self !== top) {
  const now = performance.now.bind(performance);
  performance.now = () => (localStorage.stopped ? 0 : now());
}"""
NO_LONG_TIMERS = """() => {
  const real = (window.realSetTimeout = setTimeout);
  window.setTimeout = (run, ms, ...rest) => (ms > 1000 ? 0 : real(run, ms, ...rest));
}"""


@pytest.fixture
def stoppable_clock(context):
    with context.add_init_script(STOPPABLE_CLOCK):
        yield


@pytest.mark.real_frames
@pytest.mark.usefixtures("stoppable_clock")
def test_a_rebuild_keeps_route_and_scroll_and_never_shows_an_empty_frame(ui, provider):
    ui.build(provider, app(LONG % "Old"))
    expect(ui.app.get_by_role("heading")).to_have_text("Old /")
    page = ui.app.locator("html")
    page.evaluate(
        "() => { history.pushState(0, '', '/deep'); scrollTo(0, 700); box.scrollTop = 50 }"
    )
    expect(ui.page.get_by_label("Path in the app")).to_have_value("/deep")

    def expect_place():
        expect(page).to_have_js_property("scrollTop", 700)
        expect(ui.app.locator("#box")).to_have_js_property("scrollTop", 50)

    old = ui.frame.element_handle()
    page.evaluate("localStorage.stopped = 1")
    ui.page.evaluate(NO_LONG_TIMERS)
    ui.build(provider, app(HELD + LONG % "New"))
    page.evaluate("async () => { while (!localStorage.held) await new Promise(setTimeout) }")
    shot = Image.open(io.BytesIO(ui.frame.screenshot())).convert("RGB")
    assert shot.getpixel((200, 300)) == (0, 0, 128)
    page.evaluate("localStorage.go = 1")

    expect(ui.app.get_by_role("heading")).to_have_text("New /deep")
    expect_place()
    assert not old.evaluate("frame => frame.isConnected")

    # An app that is slow to draw is shown while still empty, and scrolled afterwards.
    old = ui.frame.element_handle()
    page.evaluate("localStorage.clear()")
    ui.page.evaluate("() => { window.setTimeout = realSetTimeout }")
    ui.build(provider, app(HELD + LONG % "Slow"))
    ui.page.wait_for_function("frame => !frame.isConnected", arg=old)
    page.evaluate("localStorage.go = 1")
    expect(ui.app.get_by_role("heading")).to_have_text("Slow /deep")
    expect_place()


def test_the_bar_has_three_widths_a_reload_and_a_console(ui, provider):
    source = """
    sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
    console.warn("Load %d", sessionStorage.loads, { a: "<b>" });
    export default () => <h1>Hi</h1>;"""
    ui.build(provider, app(source))
    expect(ui.app.get_by_role("heading")).to_have_text("Hi")
    desktop = ui.frame.evaluate("frame => frame.clientWidth")
    for name, width in {"Phone": 390, "Tablet": 768, "Desktop": desktop}.items():
        ui.press(f"{name} width")
        expect(ui.app.locator("html")).to_have_js_property("offsetWidth", width)

    ui.press("Console")
    lines = ui.page.get_by_test_id("console").locator("p")
    expect(lines).to_have_text(['Load 1 {"a":"<b>"}'])
    ui.press("Reload the app")
    expect(lines).to_have_text(['Load 2 {"a":"<b>"}'])


ORDER = """import { BrowserRouter, Link, Route, Routes, useLocation } from "react-router";
const Done = () => <h1>Order {useLocation().state.order}</h1>;
export default () => (
  <BrowserRouter>
    <Routes>
      <Route path="/" element={<Link to="/done" state={{ order: 7 }}>Buy</Link>} />
      <Route path="/done" element={<Done />} />
    </Routes>
  </BrowserRouter>
);
"""


@pytest.mark.real_frames
def test_a_build_starts_in_the_waiting_frame_with_the_routers_state(ui, provider):
    ui.build(provider, call("write_file", path="src/App.tsx", content=ORDER))
    ui.app.get_by_role("link", name="Buy").click()
    spare = ui.page.locator("iframe[inert]").element_handle().content_frame()
    spare.wait_for_url(lambda url: url.endswith("?spare-frame"))
    spare.evaluate("window.waited = true")
    ui.build(provider, call("edit_file", path="src/App.tsx", old_text="Order ", new_text="No. "))
    expect(ui.app.get_by_role("heading")).to_have_text("No. 7")
    assert ui.app.locator("html").evaluate("window.waited")
    (tab := ui.page.context.new_page()).goto(ui.frame.get_attribute("src"))
    expect(tab.get_by_role("link", name="Buy")).to_be_visible()
