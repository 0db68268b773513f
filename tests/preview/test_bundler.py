import asyncio
import json
import os
import re
import signal

import psutil
import pytest

from slopweb.agent.conversation import SYSTEM_PROMPT
from slopweb.preview import starter
from slopweb.preview.bundle import Bundle
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings

APP = "\nexport default () => null;"

pytestmark = pytest.mark.own_bundler


@pytest.fixture(scope="module")
async def bundler():
    bundler = Bundler(Toolchain(Settings().cache))
    yield bundler
    await bundler.close()


@pytest.fixture
def build(bundler):
    async def build(changes, using=bundler, production=False):
        files = {**starter.files(), **changes}
        encoded = {p: c.encode() if isinstance(c, str) else c for p, c in files.items()}
        app = {path: content for path, content in encoded.items() if content is not None}
        return await using.build(app, production=production)

    return build


def text(bundle, path):
    assert isinstance(bundle, Bundle), bundle
    return bundle.find(path, navigating=False).content.decode()


async def test_every_component_that_the_system_prompt_lists_exists(build):
    listed = re.findall(r"^  - `([\w-]+)`: ([\w, ]+)", SYSTEM_PROMPT, re.MULTILINE)
    shipped = {path for path in starter.files() if path.startswith("src/components/ui/")}
    assert {f"src/components/ui/{name}.tsx" for name, _ in listed} == shipped
    source = "".join(
        f'import {{ {names} }} from "@/components/ui/{file}"; alert([{names}]);'
        for file, names in listed
    )
    assert isinstance(await build({"src/App.tsx": source + APP}), Bundle)


async def test_only_the_apps_own_code_and_classes_are_built(build):
    source = (
        'import { Sun } from "lucide-react"; export default () => <Sun className="mt-[13px]" />;'
    )
    bundle = await build({"src/App.tsx": source})
    script = text(bundle, "/_slopweb/app.js")
    [package] = re.findall(r'import \* as \S+ from "([^"]+lucide-react[^"]+)"', script)
    assert bundle.find(package, navigating=False).content.is_file()
    assert "Moon" not in script
    assert "margin-top: 13px" in text(bundle, "/_slopweb/app.css")


@pytest.mark.parametrize(
    ("path", "source", "line", "message"),
    [
        ("src/App.tsx", "const a = 1;\nconst = 2;", 2, "Expected identifier"),
        ("src/App.tsx", '\n\nimport "./Gone";' + APP, 3, 'no file "./Gone"'),
        ("src/App.tsx", "import.meta;\nconst = 2;", 2, "Expected identifier"),
        ("src/App.tsx", "\nimport(`./${name}.ts`);" + APP, 2, "plain string"),
        ("src/App.tsx", 'import "left-pad";' + APP, 1, '"left-pad" is not installed'),
        (
            "src/App.tsx",
            '\nimport { useHistory } from "react";\nexport default useHistory;',
            2,
            "useHistory",
        ),
        ("src/App.tsx", 'import "react/nope";' + APP, 1, 'react has no "react/nope"'),
        (
            "src/App.tsx",
            '\nimport { Bread } from "lucide-react"; <Bread />;' + APP,
            2,
            'no export "Bread"',
        ),
        ("src/theme.css", "a {\n  @apply bg-nope;\n}", 2, "bg-nope"),
        ("src/theme.css", "\n\na { color: red;", 3, "Missing closing }"),
        ("src/index.css", '\n@import "./gone.css";', 2, "gone.css"),
        ("index.html", '\n<script type="module" src="/gone.ts"></script>', 2, "/gone.ts"),
        ("src/index.css", "\n@tailwind base;\n@tailwind utilities;", 2, "Tailwind 3"),
        ("index.html", None, 1, "needs this file"),
    ],
)
async def test_an_error_has_its_file_and_line(build, path, source, line, message):
    [error] = await build({path: source})
    assert (error.file, error.line) == (path, line)
    assert message in error.message


async def test_a_file_with_a_byte_order_mark_and_windows_line_ends_builds_the_same(build):
    saved = {p: b"\xef\xbb\xbf" + c.replace(b"\n", b"\r\n") for p, c in starter.files().items()}
    clean, untidy = await build({}), await build(saved)
    assert text(untidy, "/_slopweb/app.css") == text(clean, "/_slopweb/app.css")

    def code(bundle):
        """A module's first line has its hash, and its elements are marked with its file's."""
        bodies = (module.text.partition("\n")[2] for module in bundle.program.modules)
        return [re.sub(r"/[0-9a-f]{64}/", "/", body) for body in bodies]

    assert code(untidy) == code(clean)


async def test_assets_public_files_and_routes_are_served_but_not_sources(build):
    png = b"\x89PNG\0\xff"
    bundle = await build(
        {
            "src/App.tsx": 'import u from "@/a b.png"; import "./a.css"; export default () => u;',
            "src/a b.png": png,
            "src/a.css": "a { background: url(./bg.webp), url(/robots.txt) }",
            "src/bg.webp": png,
            "public/robots.txt": "Hello",
        }
    )
    assert '"/src/a%20b.png"' in text(bundle, "/_slopweb/app.js")
    image = bundle.find("/src/a b.png", navigating=False)
    assert (image.content, image.media_type) == (png, "image/png")
    assert bundle.find("/src/bg.webp", navigating=False).media_type == "image/webp"
    assert text(bundle, "/robots.txt") == "Hello"
    assert text(bundle, "/menu/42") == text(bundle, "/index.html")
    assert bundle.find("/users/ann.lee", navigating=True).media_type == "text/html"
    assert bundle.find("/src/App.tsx", navigating=False) is None


async def test_what_works_under_vite_works_here(build):
    font = "https://fonts.example/css2?family=A:wght@400;700"
    noise = "data:image/svg+xml,%3Crect filter='url(%23n)'/%3E"
    bundle = await build(
        {
            "src/App.jsx": """import styles from "./a.module.css";
                export default () => [styles.hero, new URL("./a.svg", import.meta.url)];""",
            "src/a.module.css": ".hero { color: red }",
            "src/a.svg": "<svg/>",
            "src/theme.css": f"@import url('{font}');\na {{ background: url(\"{noise}\") }}",
        }
    )
    script, css = text(bundle, "/_slopweb/app.js"), text(bundle, "/_slopweb/app.css")
    [class_name] = re.findall(r'hero = "(\w+)"', script)
    assert f".{class_name} {{" in css
    assert 'new URL("/src/a.svg"' in script
    assert text(bundle, "/src/a.svg") == "<svg/>"
    assert css.startswith(f'@import "{font}";')
    assert noise in css


async def test_a_plugins_virtual_module_has_a_stand_in(build):
    source = 'import { registerSW } from "virtual:pwa-register"; registerSW();' + APP
    assert isinstance(await build({"src/App.tsx": source}), Bundle)
    [error] = await build({"src/App.tsx": 'import "virtual:unknown";' + APP})
    assert "virtual:unknown" in error.message


async def test_a_worker_is_built_anew_when_a_file_that_it_imports_changes(build):
    app = {"src/App.tsx": 'export { default } from "./w?worker"', "src/w.ts": 'import "./inner"'}
    for word in ("first", "second"):
        bundle = await build(app | {"src/inner.ts": f'postMessage("{word}")'})
        [url] = re.findall(r'new Worker\("(.+?)"', text(bundle, "/_slopweb/app.js"))
        assert word in text(bundle, url)


async def test_a_packages_subpath_is_bundled_when_an_app_asks_for_it(build):
    bundle = await build({"src/App.tsx": 'export { default } from "clsx/lite";'})
    assert "clsx+lite.js" in text(bundle, "/_slopweb/app.js")


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("src/App.tsx", 'export { default } from "{host}.json";'),
        ("src/App.tsx", 'export { default } from "{up}{host}.json?raw";'),
        ("src/App.tsx", 'export { default } from "react/{up}{host}.json";'),
        ("src/App.tsx", 'export { default } from "/node_modules/{up}{host}.json";'),
        ("src/App.tsx", 'export { default } from "file://{host}.json";'),
        ("src/App.tsx", 'export { default } from "node:fs";'),
        ("src/App.tsx", 'export { default } from "{host}.js" with { type: "macro" };'),
        ("src/index.css", '@import "{host}.css";'),
        ("src/index.css", '@import "tailwindcss/{up}{host}.css";'),
        ("src/index.css", '@import "tw-animate-css/{up}{host}.css";'),
        ("src/index.css", '@plugin "{host}.js";'),
        ("src/index.css", '@config "../vite.config.ts";'),
        ("src/App.tsx", 'export { default } from "{up}{host}.js?worker";'),
        ("src/App.tsx", 'export { default } from "host/{host}.json";'),
        ("src/a.scss", '@use "{host}.css";'),
        ("src/a.scss", '@use "file://{host}.css";'),
        ("src/a.scss", '@use "sass:meta"; @include meta.load-css("{up}{host}.css");'),
    ],
)
@pytest.mark.parametrize("production", [False, True])
async def test_an_app_cannot_read_or_run_anything_on_the_host(
    build, tmp_path, path, template, production
):
    mark = tmp_path / "ran"
    code = f"require('fs').writeFileSync({json.dumps(str(mark))}, '');"
    (tmp_path / "host.json").write_text('"private"')
    (tmp_path / "host.css").write_text(".private {")
    (tmp_path / "host.js").write_text(code)
    source = template.replace("{host}", str(tmp_path / "host")).replace("{up}", "../" * 12)
    aliases = {"compilerOptions": {"paths": {"host/*": ["../" * 12 + "*"]}}}
    others = {"src/App.tsx": 'import "./a.scss";' + APP} if path.endswith(".scss") else {}
    others |= {"vite.config.ts": code, "tsconfig.json": json.dumps(aliases)}
    errors = await build(others | {path: source}, production=production)
    assert [error.file for error in errors] == [path]
    assert "private" not in errors[0].message.replace(str(tmp_path), "")
    assert not mark.exists()


@pytest.mark.parametrize(
    "template",
    [
        "import(`./{host}${n}.json`)",
        'import/**/("\\x2e" + "/{host}" + n)',
        "import<!--\n(`./{host}${n}.json`)",
        "import\n-->\n(`./{host}${n}.json`)",
        "requ\\u0069re(`./{host}${n}.json`)",
        "module.require(`./{host}${n}.json`)",
    ],
)
async def test_a_computed_import_is_refused_before_it_can_probe_the_host(build, tmp_path, template):
    (tmp_path / "host.json").write_text("1")
    for target in ("host", "absent", "absent/folder/"):
        source = template.replace("{host}", f"{'../' * 12}{tmp_path}/{target}")
        [error] = await build({"src/App.tsx": 'import "./a.js";' + APP, "src/a.js": source})
        assert re.match("import\\(\\) needs a plain string|Use import and export", error.message)


async def test_host_files_are_not_scanned_or_served(build, tmp_path):
    (tmp_path / "host.html").write_text('<p class="mt-[777px]">')
    glob = f'export default () => import.meta.glob("{"../" * 12}{tmp_path}/*", {{ eager: true }})'
    assert "host.html" not in text(await build({"src/App.tsx": glob}), "/_slopweb/app.js")
    css = f'@import "tailwindcss"; @source "{tmp_path}"; a {{ mask: url({tmp_path}/host.html) }}'
    bundle = await build({"src/index.css": css})
    assert "777px" not in text(bundle, "/_slopweb/app.css")
    assert bundle.find(f"{tmp_path}/host.html", navigating=False) is None


async def test_lazy_imports_and_talk_of_imports_are_fine(build):
    source = """const module = "require(a) or import(b)";
    export default () => import(/* lazy */ '@/pages/Home').then(() => import.meta.env + module);"""
    assert "will appear here" in text(await build({"src/App.tsx": source}), "/_slopweb/app.js")


async def test_a_dead_bundler_is_replaced(build, bundler):
    await build({})
    bundler.process.kill()
    assert isinstance(await build({}), Bundle)


async def test_a_hung_bundler_is_an_error_and_then_replaced(build):
    impatient = Bundler(Toolchain(Settings().cache))
    await build({}, impatient)
    os.kill(impatient.process.pid, signal.SIGSTOP)
    impatient.timeout = 0.2
    assert "did not finish" in (await build({}, impatient))[0].message
    impatient.timeout = 60
    assert isinstance(await build({}, impatient), Bundle)
    await impatient.close()


async def test_a_cancelled_build_does_not_answer_the_next_one(build, bundler):
    await build({})
    bundler.process.send_signal(signal.SIGSTOP)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(build({"src/App.tsx": "("}), 0.1)
    bundler.process.send_signal(signal.SIGCONT)
    assert isinstance(await build({}), Bundle)


async def test_the_next_build_passes_after_esbuild_has_died(build, bundler):
    await build({})
    [esbuild] = psutil.Process(bundler.process.pid).children()
    esbuild.kill()
    assert isinstance(await build({"src/App.tsx": "export default () => 1"}), Bundle)
