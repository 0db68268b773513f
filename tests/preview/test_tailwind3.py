import json
import time

import pytest

from slopweb.preview import dependencies
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings
from tests.exchange.samples import app_files
from tests.preview.test_bundler import bundler, text  # noqa: F401

CONFIG = "tailwind.config.ts"

pytestmark = pytest.mark.own_bundler


@pytest.fixture
def build(bundler):  # noqa: F811
    return lambda changes: bundler.build(app_files() | {p: c.encode() for p, c in changes.items()})


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('require("fs").writeFileSync("{mark}", "")', '"fs" is not available'),
        (
            'import("node:fs").then((fs) => fs.writeFileSync("{mark}", "")); Bun.sleep(1)',
            "Bun",
        ),
        ('(() => {}).constructor("return this")().process.binding("fs")', "not a function"),
        ('fetch("file://{mark}")', "fetch"),
        ('require("../../../../{mark}.json")', "not available"),
        ('export default { plugins: [require("daisyui")] }', '"daisyui" is not available'),
        (
            'export default { plugins: [{ known: { name: "node:fs" } }] }',
            '"node:fs" is not available',
        ),
        ("while (true);", "within 5 seconds"),
        ('const a = []; while (true) a.push("x".repeat(1e7) + a.length)', "memory"),
        ("const f = () => 1 + f(); f()", "stack"),
        ("export default {", "Expected"),
    ],
)
async def test_a_config_reaches_nothing_outside_its_sandbox(build, tmp_path, config, cause):
    mark = tmp_path / "ran"
    mark.with_suffix(".json").write_text("{}")
    [error] = await build({CONFIG: config.replace("{mark}", str(mark))})
    assert (error.file, cause in error.message) == (CONFIG, True), error
    assert not mark.exists()


async def test_neither_a_config_nor_a_stylesheet_has_the_host_read(build, tmp_path):
    (tmp_path / "host.html").write_text('<p class="mt-[777px]">')
    (tmp_path / "host.js").write_text('module.exports = { safelist: ["mt-[777px]"] }')
    (tmp_path / "host.map").write_text("It would be an error to read this.")
    [error] = await build({"src/index.css": f'@config "{tmp_path}/host.js";'})
    assert "There is no file" in error.message
    config = {"content": [f"{tmp_path}/host.html"], "config": f"{tmp_path}/host.js"}
    polluting = '{"theme": {"extend": {"colors": {"__proto__": {"important": true}}}}}'
    bundle = await build(
        {
            CONFIG: f"export default {{ ...{json.dumps(config)}, ...JSON.parse('{polluting}') }}",
            "src/index.css": f"@tailwind utilities; /*# sourceMappingURL={tmp_path}/host.map */",
        }
    )
    css = text(bundle, "/_slopweb/app.css")
    assert (".py-8" in css, "777px" in css, "!important" in css) == (True, False, False)


async def test_a_named_config_a_conditional_import_and_a_computed_utility_hold(build):
    plugin = "(t) => t.matchUtilities({ py: (n) => ({ width: n * 2 }) }, { values: { 8: 21 } })"
    sheet = '@config "../tw.js"; @import "./p.css" print; @tailwind utilities;'
    changes = {
        "tw.js": f"module.exports = {{ plugins: [{plugin}] }}",
        "src/p.css": "nav { top: 0 }",
    }
    css = "".join(
        text(await build(changes | {"src/index.css": sheet}), "/_slopweb/app.css").split()
    )
    assert ("@mediaprint{nav{" in css, "width:42px" in css) == (True, True)


async def test_one_apps_class_names_do_not_reach_the_next(build):
    assert "123px" in text(await build({"src/a.ts": '"mt-[123px]"'}), "/_slopweb/app.css")
    assert "123px" not in text(await build({}), "/_slopweb/app.css")


async def test_an_unknown_class_is_an_error_at_its_line(build):
    [error] = await build({"src/panels.css": "a {\n  @apply bg-nothing;\n}"})
    assert (error.file, error.line, "bg-nothing" in error.message) == ("src/panels.css", 2, True)


def test_what_is_installed_follows_imports_and_a_lock_file_that_is_up_to_date():
    declared = {"dependencies": {"react": "^18.3.1", "react-dom": "^18.0.0"}}
    locked = {f"node_modules/{name}": {"version": "18.3.0"} for name in ("react", "react-dom")}
    files = app_files() | {
        "package-lock.json": json.dumps({"packages": {"": declared, **locked}}).encode(),
        "src/test/a.test.ts": b'import "postcss"',
    }
    needed = dependencies.Manifest(files).needed(files)
    assert (needed["react"], needed["react-dom"]) == ("18.3.0", "^18.3.1")
    assert needed.keys() - dependencies.Manifest(files).dependencies.keys() == {"clsx"}


async def test_a_reply_comes_whole_through_a_pipe_that_has_filled(build, bundler):  # noqa: F811
    """Loading Tailwind 3 leaves the bundler's stdout non-blocking."""
    await build({})
    app = {"blobs": {"index.html": "long"}, "texts": {"long": "x" * 100_000}, "wanted": []}
    packages = str(Toolchain(Settings().cache).packages())
    order = json.dumps({**app, "packages": packages, "env": {}, "prebundled": []})
    bundler.process.stdin.write(f"{order}\n".encode())
    await bundler.process.stdin.drain()
    time.sleep(1)  # noqa: ASYNC251 - A busy server, which reads nothing meanwhile.
    reply = json.loads(await bundler.process.stdout.readline())
    assert reply["generated"]["/index.html"].count("x") == 100_000


async def test_one_apps_breakpoints_do_not_bar_anothers(build):
    await build({"src/a.ts": '"min-[40rem]:italic"'})
    bundle = await build({"src/a.ts": '"min-[900px]:italic"'})
    assert "(min-width: 900px)" in text(bundle, "/_slopweb/app.css")
