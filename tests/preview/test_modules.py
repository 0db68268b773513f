"""The preview's modules, run by Bun with the real runtime."""

import json
import subprocess

import pytest

from slopweb.preview import starter
from slopweb.preview.bundler import Bundler
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import Settings

PAGE = b'<script type="module" src="/main.ts"></script>'
RUN = """globalThis.window = globalThis;
globalThis.location = { origin: "http://app.test" };
await import("%s/runtime/index.js");
%s"""


@pytest.fixture
async def bundler():
    bundler = Bundler(Toolchain(Settings().cache))
    yield bundler
    await bundler.close()


def app(**scripts):
    return {"index.html": PAGE, **{f"{name}.ts": text.encode() for name, text in scripts.items()}}


@pytest.mark.parametrize(
    ("scripts", "printed"),
    [
        (
            {
                "main": 'import {n, add} from "./a"; add(); console.log(n)',
                "a": "export let n = 1; export const add = () => n++",
            },
            "2",
        ),
        (
            {
                "main": 'import {a} from "./a"; console.log(a())',
                "a": 'import {b} from "./b"; export function a() { return b } export function c() { return 3 }',  # noqa: E501
                "b": 'import {c} from "./a"; export const b = c()',
            },
            "3",
        ),
        (
            {
                "main": 'const all = await Promise.all([import("./a"), import("./b")]); console.log(all.map((one) => one.late).join())',  # noqa: E501
                "a": 'export { late } from "./c"',
                "b": 'export * from "./c"',
                "c": "export const late = await new Promise((done) => setTimeout(done, 5, 4))",
            },
            "4,4",
        ),
        (
            {
                "main": 'import {T, E} from "./a"; const one: T = E.A; console.log(one, import.meta.env.DEV, process.env.NODE_ENV)',  # noqa: E501
                "a": 'export { T, E } from "./b"',
                "b": "export type T = number; export enum E { A = 5 }",
            },
            "5 true development",
        ),
        ({"main": "const mark = (one) => { console.log(6) };\n@mark class A {}"}, "6"),
    ],
    ids=["live binding", "cycle", "lazy and late", "types and env", "decorator"],
)
async def test_modules_behave_as_es_modules(bundler, scripts, printed):
    bundle = await bundler.build(app(**scripts))
    tools = Toolchain(Settings().cache)
    script = RUN % (tools.bundler(), bundle.resources["/_slopweb/app.js"].decode())
    ran = subprocess.run([tools.bun(), "-"], input=script, capture_output=True, text=True)  # noqa: ASYNC221
    assert (ran.stdout.strip(), ran.stderr) == (printed, "")


@pytest.mark.parametrize(
    ("main", "message"),
    [
        ('\nimport { gone } from "./a"; gone()', 'a.ts has no export "gone"'),
        ('import * as a from "./a";\na.gone()', 'a.ts has no export "gone"'),
        ('\nimport a from "./a"; a()', 'a.ts has no export "default"'),
        ("const one = 1;\none = 2", "constant"),
    ],
)
async def test_what_would_crash_is_a_build_error(bundler, main, message):
    [error] = await bundler.build(app(main=main, a='export * from "./b"', b="export default 1"))
    assert (error.file, error.line) == ("main.ts", 2)
    assert message in error.message


async def test_an_update_has_only_the_module_that_changed(bundler):
    home = {"src/pages/Home.tsx": b"export default function Home() { return 'Changed' }"}
    before, after = [await bundler.build({**starter.files(), **more}) for more in ({}, home)]
    running = {module.hash for module in before.program.modules}
    update = after.program.update_for(running, with_map=True)
    assert len(update["gone"]) == 1
    sections = json.loads(update["map"])["sections"]
    assert [one["map"]["sources"] for one in sections] == [["app:/src/pages/Home.tsx"]]
    assert after.program.about["page"] == before.program.about["page"]


async def test_a_class_that_an_app_has_dropped_is_gone_from_its_styles(bundler):
    for source, has_it in (('"mt-[123px]"', True), ("", False)):
        bundle = await bundler.build({**starter.files(), "src/a.ts": source.encode()})
        assert (b"123px" in bundle.resources["/_slopweb/app.css"]) == has_it
