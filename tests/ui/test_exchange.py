import functools
import json
import os
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from slopweb.preview import toolchain
from slopweb.settings import Settings
from tests.exchange.samples import APP, chat, think, tool
from tests.support.provider import call, thought

PAGE = """import { Sprout } from "lucide-react";
import { Button } from "@/components/ui/button";
export default () => <h1 className="p-8 font-serif"><Sprout />Hello <Button>Go</Button></h1>;
"""


@contextmanager
def built_by_vite(download, folder, install):
    with zipfile.ZipFile(download.path()) as archive:
        archive.extractall(folder)
    env = {**os.environ, "NPM_CONFIG_REGISTRY": toolchain.registry()}
    for command in (install, ["npm", "run", "build"]):
        subprocess.run(command, cwd=folder, env=env, check=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder / "dist")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def download(ui, form):
    with ui.page.expect_download() as arriving:
        ui.page.get_by_test_id(f"export-{form}").click()
    return arriving.value


def picture_of(context, url):
    page = context.new_page()
    page.goto(url)
    expect(page.locator("h1")).to_be_visible()
    page.wait_for_load_state("networkidle")
    return page.screenshot()


def upload(ui, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    ui.page.get_by_test_id("import-input").set_input_files(file)


def test_an_export_builds_with_vite_to_the_same_page_and_comes_back_whole(
    ui, provider, context, server, tmp_path
):
    ui.build(provider, thought("A sprout"), call("write_file", path="src/App.tsx", content=PAGE))
    ui.page.get_by_test_id("export-button").click()
    expect(ui.page.get_by_text("not redacted")).to_have_count(1)
    ui.page.get_by_test_id("export-with-history").check()
    expect(ui.page.get_by_text("not redacted")).to_have_count(2)
    archive = download(ui, "zip")
    assert download(ui, "toml").suggested_filename == "project_history.toml"
    with built_by_vite(
        archive, tmp_path, ["npm", "install", "--no-audit", "--prefer-offline"]
    ) as url:
        assert picture_of(context, url) == picture_of(context, ui.frame.get_attribute("src"))

    ui.page.goto(server.origin)
    ui.page.get_by_test_id("import-button").click()
    upload(ui, "notes.zip", b'{"events": [')
    expect(ui.page.get_by_test_id("import-error")).to_contain_text("line 1, column 13")
    upload(ui, "no ending", archive.path().read_bytes())
    ui.page.get_by_role("link", name="Open the project").click()
    expect(ui.app.get_by_role("heading")).to_contain_text("Hello")
    ui.open_details()
    ui.thought_rows.click()
    expect(ui.thoughts).to_have_text("A sprout")


def test_a_lovable_app_looks_as_under_vite_takes_its_chat_and_goes_on(
    ui, provider, context, tmp_path
):
    ui.page.get_by_test_id("import-button").click()
    ui.page.get_by_test_id("import-folder-input").set_input_files(APP)
    expect(ui.page.get_by_test_id("import-summary")).to_contain_text("a Vite app", timeout=120_000)
    ui.page.get_by_role("link", name="Open the project").click()
    expect(ui.app.get_by_role("heading", name="Porthleven")).to_be_visible()
    expect(ui.app.get_by_text("React 18")).to_have_css("margin-left", "32px")

    ui.page.get_by_test_id("export-button").click()
    # Bun has these packages in its cache already.
    install = [toolchain.Toolchain(Settings().cache).bun(), "install", "--ignore-scripts"]
    with built_by_vite(download(ui, "zip"), tmp_path, install) as url:
        assert picture_of(context, url) == picture_of(context, ui.frame.get_attribute("src"))

    work = think("Tides &lt;b&gt;turn", 4.7) + tool("lov-write", file_path="src/a.ts", content="a")
    upload(
        ui,
        "CHAT.JSON",
        json.dumps(chat("Tides", f"{work}Made.", "More", f"I will.{work}")).encode(),
    )
    expect(ui.cards).to_have_count(2)
    expect(ui.markers).to_have_text(["Thought for 5s"])
    ui.open_details()
    ui.thought_rows.click()
    expect(ui.thoughts).to_have_text("Tides <b>turn")
    assert ui.kinds() == ["thinking", "tool"]

    ui.build(
        provider, call("edit_file", path="src/pages/Index.tsx", old_text="High", new_text="Low")
    )
    expect(ui.app.get_by_role("heading", name="Low water")).to_be_visible()
    ui.app.get_by_role("link", name="Week").click()
    expect(ui.app.get_by_role("heading")).to_have_text("This week")
