"""A real browser, on the real server and bundler. Only the model is scripted."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from slopweb.settings import Settings
from slopweb.studio import Studio
from tests.support.provider import Provider, say
from tests.support.registry import Registry
from tests.support.server import KEY, Server, environment
from tests.support.turns import Project
from tests.ui.workspace import Workspace, launch

FLAGS = (
    "--host-resolver-rules=MAP *.test 127.0.0.1",
    # No page lives long enough for V8's optimising compilers, or its saving of memory, to pay.
    "--js-flags=--no-opt --no-maglev --no-sparkplug --single-threaded --no-flush-bytecode "
    "--min-semi-space-size=16 --initial-old-space-size=512",
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--in-process-gpu",
)
# Otherwise each frame that loads is a new process. The rules between origins hold either way.
ONE_PROCESS = "--disable-site-isolation-trials"
# Without a GPU, drawing what moves takes half a core.
NO_MOTION = """if (self === top) {
  document.adoptedStyleSheets = [new CSSStyleSheet()];
  document.adoptedStyleSheets[0].replaceSync(
    "*, ::before, ::after { animation: none !important; transition: none !important }",
  );
}"""
# Loading an app is a third of a short test. Without a spare frame, a build gets a new one.
EMPTY_FRAMES = """if (self === top) {
  HTMLIFrameElement.prototype.setAttribute = function (name, value) {
    if (name !== "src" || !value.endsWith("%s")) {
      Element.prototype.setAttribute.call(this, name, value);
    }
  };
}"""
NO_SPARE_FRAMES, NO_PREVIEW = EMPTY_FRAMES % "?spare-frame", EMPTY_FRAMES % ""
SIZE = {"width": 1280, "height": 720}


class Profile:
    """A context and a tab that go from test to test, with the interface's scripts compiled."""

    def __init__(self, browser):
        self.browser = browser
        self._open()

    def _open(self):
        clipboard = ["clipboard-read", "clipboard-write"]
        self.context = self.browser.new_context(permissions=clipboard, reduced_motion="reduce")
        self.context.add_init_script(NO_MOTION)
        self.page = self.context.new_page()

    def clean(self):
        """Leaves no other tab, cookie, stored data, listener or emulation to the next test."""
        context, page = self.context, self.page
        origins = {urljoin(tab.url, "/") for tab in context.pages if tab.url.startswith("http")}
        try:
            for other in set(context.pages) - {page}:
                other.close()
            context.set_offline(False)
            context.unroute_all()
            page.unroute_all()
            for event in ("console", "dialog", "request", "response", "websocket"):
                for emitter in (page._impl_obj, context._impl_obj):
                    for listener in emitter.listeners(event):
                        emitter.remove_listener(event, listener)
            if page.url.startswith("http"):
                # It has no script to store anything anew, and keeps the tab in its process.
                page.goto(urljoin(page.url, "/logo.svg"))
                page.evaluate("sessionStorage.clear()")
            session = context.new_cdp_session(page)
            for origin in origins:
                kept = {"origin": origin, "storageTypes": "local_storage,indexeddb"}
                session.send("Storage.clearDataForOrigin", kept)
            session.detach()
            context.clear_cookies()
            page.set_viewport_size(SIZE)
            page.emulate_media(color_scheme="light", reduced_motion="reduce")
        except Error:  # The test has closed the tab, or ended its server.
            context.close()
            self._open()


@pytest.fixture(scope="package")
def profile_with():
    """Returns the profile of a browser with some more flags, which starts when first needed."""
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield functools.cache(lambda *flags: Profile(launch(playwright, *FLAGS, *flags)))


@pytest.fixture
def profile(request, profile_with):
    if request.node.get_closest_marker("real_frames"):
        return profile_with()
    return profile_with(ONE_PROCESS)


@pytest.fixture(scope="package")
def shared_provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture(scope="package")
def registry(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("config")) as registry:
        yield registry


@pytest.fixture(scope="package")
def server(tmp_path_factory, shared_provider, registry):
    env = environment(tmp_path_factory.mktemp("ui") / "home", shared_provider)
    with Server(env | registry.environment) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def frames(request):
    """The script that keeps empty the frames which this test has no use for."""
    if request.node.get_closest_marker("no_preview"):
        return NO_PREVIEW
    return "// None." if request.node.get_closest_marker("real_frames") else NO_SPARE_FRAMES


@pytest.fixture
def context(profile, frames):
    with profile.context.add_init_script(frames):
        yield profile.context
    profile.clean()


@pytest.fixture
def new_context(profile, frames):
    """Opens someone else's browser, which shares nothing with `context`."""
    opened = []

    def new_context():
        opened.append(context := profile.browser.new_context(ignore_https_errors=True))
        context.add_init_script(NO_MOTION)
        context.add_init_script(frames)
        return context

    yield new_context
    for context in opened:
        context.close()


@pytest.fixture
def page(context, profile):
    """The tab that tests share. It loads the interface in half the time that a new one takes."""
    return profile.page


@pytest.fixture
def ui(page, server, provider):
    ui = Workspace(page, server.link)
    yield ui
    # Otherwise a turn that is still running would take the next test's replies.
    ui.stop_button.evaluate_all("buttons => buttons.forEach((button) => button.click())")
    expect(ui.stop_button).to_have_count(0)


@pytest.fixture
def add_turns(ui, server, provider):
    """Adds turns to the open project from this process, for a fifth of what typing them costs."""

    async def talk(project_id, exchanges):
        home = server.env["SLOPWEB_HOME"]
        settings = Settings(home=home, base_url=provider.url, model="test-model", api_key=KEY)
        async with Studio(settings).open(stays=False) as studio:
            for prompt, answer in exchanges:
                provider.reply(say(answer))
                await Project(studio, project_id).send(prompt)

    def add_turns(exchanges):
        count = ui.turns.count()
        with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop.
            apart.submit(asyncio.run, talk(ui.project_id, exchanges)).result()
        expect(ui.turns).to_have_count(count + len(exchanges))

    return add_turns
