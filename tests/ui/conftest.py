"""A real browser, on the real server and bundler. Only the model is scripted."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.provider import Provider
from tests.support.registry import Registry
from tests.support.server import Server, environment
from tests.ui.workspace import Workspace, launch

expect.set_options(timeout=30_000)

# No page lives long enough for V8's optimising compilers to pay.
SHORT_LIVED = "--js-flags=--no-opt --no-maglev --no-sparkplug --min-semi-space-size=16"
# A spare frame spends a second on loading packages ahead. Without one, a build gets a new frame.
NO_SPARE_FRAMES = 'if (location.search === "?spare-frame") stop()'
NO_PREVIEW = "if (self !== top) stop()"
# Without a GPU, a spinner takes half a core.
NO_SPINNING = """if (self === top) {
  document.adoptedStyleSheets = [new CSSStyleSheet()];
  document.adoptedStyleSheets[0].replaceSync(".spinner { animation: none !important }");
}"""


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright, "--host-resolver-rules=MAP *.test 127.0.0.1", SHORT_LIVED)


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
def context(browser, request):
    clipboard = ["clipboard-read", "clipboard-write"]
    with browser.new_context(permissions=clipboard, reduced_motion="reduce") as context:
        context.add_init_script(NO_SPINNING)
        if request.node.get_closest_marker("no_preview"):
            context.add_init_script(NO_PREVIEW)
        elif not request.node.get_closest_marker("spare_frames"):
            context.add_init_script(NO_SPARE_FRAMES)
        yield context


@pytest.fixture
def ui(context, server, provider):
    ui = Workspace(context.new_page(), server.link)
    yield ui
    # Otherwise a turn that is still running would take the next test's replies.
    if ui.stop_button.count():
        ui.stop_button.dispatch_event("click")
        expect(ui.stop_button).to_have_count(0)
