"""Each kind of broken app is found, with its file and line, and its sound twin passes."""

import asyncio
import socket
from contextlib import closing, suppress

import psutil
import pytest

from slopweb.inspection import on_demand, pages
from slopweb.inspection.scenarios import Scenario
from slopweb.preview import starter
from tests.exchange import samples
from tests.inspection.apps import APP, HOME, app, page, routes
from tests.support.services import eventually

ABOUT = "src/pages/About.tsx"
CRASH = page("<p>{rows.map(String)}</p>", "const rows: any = undefined;")
BOUNDARY = """import { Component } from "react";
import Home from "@/pages/Home";
export default class App extends Component {
  state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });
  render = () => (this.state.failed ? <p>Sorry</p> : <Home />);
}"""
DATA_ROUTER = """import { createBrowserRouter, RouterProvider } from "react-router";
import About from "@/pages/About";
const children = [{ index: true, element: <p>Hi</p> }, { path: "about", element: <About /> }];
export default () => <RouterProvider router={createBrowserRouter([{ path: "/", children }])} />;"""


def with_about(route, text=CRASH, home=None, **options):
    imports = 'import About from "@/pages/About";'
    return app(home, {ABOUT: text, APP: routes(route, imports=imports, **options)})


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def effect(code):
    return page("<h1>Hi</h1>", f"useEffect(() => {{ {code} }}, []);")


BROKEN = {
    "crash": (app(CRASH), HOME, 5, "reading 'map'"),
    "caught crash": (app(CRASH, {APP: BOUNDARY}), HOME, 5, "reading 'map'"),
    "late crash": (app(effect("setTimeout(() => (null as any).x, 700);")), HOME, 4, "of null"),
    "rejection": (app(effect('Promise.reject(new Error("No"));')), HOME, 4, "rejected: Error: No"),
    "blank": (
        app(page("<div />"), {APP: 'export { default } from "@/pages/Home";'}),
        HOME,
        5,
        "blank",
    ),
    "missing file": (app(page('<img src="/logo.png" alt="Logo" />')), HOME, 5, "/logo.png"),
    "too wide": (app(page('<p className="w-[600px]">Wide</p>')), HOME, 5, "sideways"),
    "placeholder": (starter.files(), HOME, 4, "placeholder"),
    "crash beside a blocked request": (
        app(effect('fetch("http://outside.invalid").catch(() => {}); (window as any).refetch();')),
        *(HOME, 4, "refetch is not a function"),
    ),
    "no route": (app(None, {ABOUT: page("<p>About</p>")}), ABOUT, 3, "No route"),
    "unlinked route": (with_about('<Route path="/about" element={<About />} />'), ABOUT, 5, "map"),
    "nested hash route": (
        with_about(
            '<Route path="a"><Route path="b" element={<About />} /></Route>', router="HashRouter"
        ),
        *(ABOUT, 5, "map"),
    ),
    "data router": (app(None, {APP: DATA_ROUTER, ABOUT: CRASH}), ABOUT, 5, "map"),
    "linked parameter": (
        with_about(
            '<Route path="/a/:id" element={<About />} />', home=page('<a href="/a/7">7</a>')
        ),
        *(ABOUT, 5, "map"),
    ),
    "unknown handler": (
        app(page("<button onClick={() => save()}>Save</button>")),
        HOME,
        5,
        "'save'",
    ),
    "endless loop": (app(effect("while (window.name !== 'x') {}")), HOME, 4, "endless loop"),
}


@pytest.mark.parametrize("kind", BROKEN)
async def test_a_broken_app_is_found_out(inspector, kind, monkeypatch):
    if kind == "endless loop":  # It would outlast any patience.
        ask = inspector.browser.ask
        monkeypatch.setattr(inspector.browser, "ask", lambda it: ask(it | {"patienceMs": 1000}))
    files, file, line, words = BROKEN[kind]
    report = await inspector.check(files, starter.files())
    assert not report.not_checked
    [finding] = report.findings
    assert (finding.file, finding.line) == (file, line)
    assert words in finding.message


async def test_their_sound_twins_pass(inspector):
    home = page(
        '<main><img src="/favicon.svg" alt="Logo" /><a href="/a/7">7</a>{rows.map(String)}'
        '<div className="overflow-x-auto"><p className="w-[600px]">Wide</p></div>'
        '<p className="animate-in slide-in-from-right duration-700">Slides in</p>'
        "<button onClick={() => save()}>Save</button></main>",
        "const rows = [1], unused = 2, save = (any) => any; useEffect(() => { "
        'Promise.reject(new Error("No")).catch(() => {}); setTimeout(save, 100); '
        "for (let n = 0; n < 1e6; n++) {} }, []);",
    )
    more = '<Route path="/about" element={<About />} /><Route path="/a/:id" element={<About />} />'
    report = await inspector.check(with_about(more, page("<canvas />"), home), starter.files())
    assert (report.findings, report.not_checked) == ((), "")
    assert report.pages == ("/", "/about", "/a/7")
    assert list(report.screenshots) == ["/ at 1280 px", "/ at 360 px"]


async def test_an_app_in_the_shape_of_lovables_template_passes(inspector):
    paths = (path for path in samples.APP.rglob("*") if path.is_file())
    files = {path.relative_to(samples.APP).as_posix(): path.read_bytes() for path in paths}
    report = await inspector.check(files, files)
    assert (report.findings, report.not_checked) == ((), "")


async def type_problems(inspector, code, others=None):
    files = {"src/a.tsx": code, **(others or {})}
    reply = await inspector.type_checker.ask({"files": files, "used": ["src/a.tsx"]})
    return [problem["message"] for problem in reply["problems"]]


@pytest.mark.parametrize(
    "code",
    [
        "export const a = () => <Missing />;",
        "export const a = () => ({ missing });",
        "type Kind = 1; export const a = () => Kind;",
        "export function a() { const b = c; const c = 1; return b; }",
        "const store = { add() {} }; export const a = () => store.remove();",
        "const use = () => ({ add() {} }); const { remove } = use(); remove();",
        "export const a = () => [1].remove(1);",
    ],
)
async def test_the_type_check_reports_what_would_crash(inspector, code):
    assert len(await type_problems(inspector, code)) == 1


async def test_the_type_check_reports_nothing_else(inspector):
    code = """import { Thing } from "a-package";
    let wrong: number = "text", unused: Unknown, alike: typeof absent;
    interface Props extends Gone { a: React.ReactNode }
    class A implements Missing {}
    const store = { add() {} }, { maybe } = store;
    export function a(implicit, event: Event) {
      event.target.closest("a"); window.custom(); Thing.any(); gtag("x"); declared();
      if (typeof optional !== "undefined") optional();
      store.remove?.(); store.other && store.other(); maybe?.();
      return [process.env.X, import.meta.env.Y, __VERSION__, store.missing];
    }"""
    others = {
        "index.html": "<script>function gtag() {}</script>",
        "src/globals.d.ts": "declare function declared(): void;",
    }
    assert await type_problems(inspector, code, others) == []


async def test_the_type_check_does_not_read_the_host(inspector, tmp_path):
    (tmp_path / "host.d.ts").write_text("declare function ofTheHost(): void;")
    code = f"""/// <reference path="{tmp_path}/host.d.ts" />
    import type {{}} from "../../..{tmp_path}/host";
    ofTheHost();"""
    assert await type_problems(inspector, code) == ["Cannot find name 'ofTheHost'."]


async def test_an_app_reaches_nothing_else_and_is_not_blamed_for_that(inspector):
    with (
        closing(socket.create_server(("127.0.0.1", 0))) as ours,
        closing(socket.socket(type=socket.SOCK_DGRAM)) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{ours.getsockname()[1]}"
        code = (
            f'fetch("http://{host}/a"); new WebSocket("ws://{host}"); '
            f'new Image().src = "http://{host}/b.png"; open("http://{host}/c"); '
            f'const urls = "stun:127.0.0.1:{udp.getsockname()[1]}"; '
            "const peer = new RTCPeerConnection({ iceServers: [{ urls }] }); "
            'peer.createDataChannel("a"); peer.setLocalDescription(); setTimeout(() => peer, 500);'
        )
        report = await inspector.check(app(effect(code)), starter.files())
        assert (report.findings, report.blocked) == ((), (host,))
        for listener, receive in ((ours, ours.accept), (udp, lambda: udp.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


async def test_steps_are_taken_as_a_person_would_and_each_run_starts_afresh(inspector):
    home = page(
        '<form onSubmit={(e) => { e.preventDefault(); localStorage.sent = "Sent"; '
        'note("Submitted"); }}>'
        '<p>{localStorage.sent ?? "New visitor"}</p><p>{said}</p><input placeholder="Your name" />'
        '<select aria-label="Size" onChange={(e) => note(e.target.value)}><option>S</option>'
        '<option value="large">L</option></select>'
        '<Select onValueChange={note}><SelectTrigger aria-label="Colour">'
        "<SelectValue /></SelectTrigger>"
        '<SelectContent><SelectItem value="crimson">Red</SelectItem></SelectContent></Select>'
        '<label>Photo<input type="file" hidden '
        "onChange={(e) => note(e.target.files[0].type)} /></label>"
        '<button type="button" onClick={() => confirm("Sure?") && note("Confirmed")}>Erase</button>'
        '<label><input type="radio" className="sr-only" />Morning</label><p>It&rsquo;s 25:00</p>'
        "<button>Send</button></form>",
        'const [said, note] = useState("");',
        "import { Select, SelectContent, SelectItem, SelectTrigger, SelectValue } "
        'from "@/components/ui/select";',
    )
    words = [
        *[("expect", "", "New visitor"), ("select", "Size", "L"), ("expect", "", "large")],
        *[("select", "Colour", "Red"), ("expect", "", "crimson")],
        *[("upload", "Photo", "cat.png"), ("expect", "", "image/png")],
        *[("click", "Erase", ""), ("expect", "", "Confirmed")],
        *[("fill", "Your name", "Ada"), ("press", "", "enter"), ("expect", "", "Submitted")],
        *[("click", "Morning", ""), ("expect", "Morning", "checked"), ("expect", "", "it's 25")],
        *[("expect_gone", "", "5:00"), ("expect_gone", "", "Ada"), ("expect", "Your name", "Ada")],
        *[("goto", "", "/"), ("expect", "", "Sent")],
    ]
    steps = [dict(zip(("action", "target", "value"), step, strict=True)) for step in words]
    for some in (steps, steps[:1]):
        run = await inspector.use(app(home), Scenario(steps=some))
        assert (run.miss, run.findings, run.passed) == ("", (), len(some))


async def test_one_browser_serves_many_checks_comes_back_when_killed_and_exits_when_idle(
    inspector, monkeypatch
):
    def processes():
        return psutil.Process(inspector.browser.child.process.pid).children(recursive=True)

    await inspector.check(app())
    for process in processes():
        with suppress(psutil.NoSuchProcess):
            process.kill()
    reports = await asyncio.gather(*(inspector.check(app(), starter.files()) for _ in range(3)))
    assert [(one.findings, one.not_checked) for one in reports] == [((), "")] * 3
    driver = psutil.Process(inspector.browser.child.process.pid)
    assert len(driver.children()) == 1

    running = processes()
    monkeypatch.setattr(on_demand, "IDLE", 0)
    await inspector.check(app())
    await asyncio.to_thread(eventually, lambda: not any(map(is_alive, running)))
    assert inspector.browser.child.state == "idle"


def test_the_placeholder_is_the_starters():
    assert pages.PLACEHOLDER.encode() in starter.files()[HOME]
