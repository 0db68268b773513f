import functools
import json
import os
import subprocess
import zipfile
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from slopweb.preview import starter, toolchain
from slopweb.settings import Settings
from tests.exchange.samples import APP, chat, think, tool
from tests.support.provider import call, thought
from tests.support.serving import running

PAGE = """import "leaflet/dist/leaflet.css";
import "~/look.scss";
import { Root as Hoisted } from "@radix-ui/react-label";
import L from "leaflet";
import { Sprout } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "@/components/ui/button";
import Doubler from "./double?worker";
import { Old } from "./old.js";

const notes = import.meta.glob(["./notes/*.md", "!**/draft.md"],
  { eager: true, query: "?raw", import: "default" });
const ask = (worker) => new Promise((heard) => {
  worker.onmessage = ({ data }) => heard(data);
  worker.postMessage(21);
});
const map = (element) => void L.marker([0, 0]).addTo(L.map(element).setView([0, 0], 1));

export default function App() {
  const [late, setLate] = useState();
  useEffect(() => {
    const other = new Worker(new URL("./double.ts", import.meta.url), { type: "module" });
    const word = import(`./words/${document.documentElement.lang}.json`).then((all) => all.default);
    Promise.all([ask(new Doubler()), ask(other), word]).then(setLate);
  }, []);
  const count: string = 1;
  return late && (
    <>
      <h1 className="look p-8 font-serif"><Sprout />Hello <Button>Go</Button></h1>
      <Hoisted>{JSON.stringify([notes, late, count])} <Old /></Hoisted>
      <div id="map" className="h-40" onClick={({ target }) => map(target)} />
    </>
  );
}
"""
SHOWN = '[{"./notes/a.md":"# A"},[42,42,"Hi"],1] JSX in .js'


def what_vite_is_strict_about():
    """Each kind of import that Vite has, and each way in which an export can fail outside."""
    manifest = json.loads(starter.files()["package.json"])
    manifest["scripts"]["build"] = "tsc && vite build"
    # The second wants React 18 or older.
    manifest["dependencies"] |= {"leaflet": "1.9.4", "next-themes": "0.3.0"}
    written = {
        "package.json": json.dumps(manifest),
        "tsconfig.json": '{"compilerOptions": {"jsx": "react-jsx", /* Ours: */ "paths": {"~/*": ["./styles/*"],}}}',  # noqa: E501
        "styles/look.scss": '@use "tones"; .look { color: tones.$sea; & button { margin: 9px } }',
        "styles/_tones.scss": "$sea: teal;",
        "src/App.tsx": PAGE,
        "src/double.ts": "onmessage = ({ data }: MessageEvent) => postMessage(data * 2);",
        "src/old.js": "export const Old = () => <i>JSX in .js</i>;",
        "src/notes/a.md": "# A",
        "src/notes/draft.md": "# Draft",
        "src/words/en.json": '"Hi"',
    }
    return [call("write_file", path=path, content=content) for path, content in written.items()]


@contextmanager
def built_by_vite(download, folder, install):
    with zipfile.ZipFile(download.path()) as archive:
        archive.extractall(folder)
    env = {**os.environ, "NPM_CONFIG_REGISTRY": toolchain.registry()}
    for command in (install, ["npm", "run", "build"]):
        subprocess.run(command, cwd=folder, env=env, check=True)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=folder / "dist")
    with running(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        yield f"http://127.0.0.1:{server.server_port}"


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
    ui.build(provider, thought("A sprout"), *what_vite_is_strict_about())
    expect(ui.app.get_by_text(SHOWN)).to_be_visible()
    ui.app.locator("#map").click()  # Under `vite build`, Leaflet's own marker is broken.
    for kind, width in {"icon": 25, "shadow": 41}.items():
        expect(ui.app.locator(f".leaflet-marker-{kind}")).to_have_js_property("naturalWidth", width)
    ui.page.get_by_test_id("export-button").click()
    expect(ui.page.get_by_text("not redacted")).to_have_count(1)
    ui.page.get_by_test_id("export-with-history").check()
    expect(ui.page.get_by_text("not redacted")).to_have_count(2)
    archive = download(ui, "zip")
    assert download(ui, "toml").suggested_filename == "project_history.toml"
    with built_by_vite(archive, tmp_path, ["npm", "ci", "--ignore-scripts", "--no-audit"]) as url:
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

    ui.save("notes.md", "Before any chat")
    ui.press("Undo")
    expect(ui.page.get_by_test_id("version-note")).to_contain_text(["Edited notes.md", "Undid"])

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
