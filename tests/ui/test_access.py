"""Every page and pane, in both themes and at two widths, as axe sees it."""

import pytest
from playwright.sync_api import expect

from tests.support import npm_packages
from tests.support.provider import Pause, call, say, thought, write_app

THROWS = (
    'console.warn("Odd");\nsetTimeout(() => null.a);\nexport default () => <h1>Hi {1}</h1>; // Hm'
)
LOOKS = [("light", 1280), ("dark", 360)]
FINDINGS = """async () => {
  for (const animation of document.getAnimations()) animation.cancel();
  const options = { iframes: false, resultTypes: ["violations"], rules: {} };
  // These could find nothing that counts here.
  for (const { id, impact } of axe._audit.rules) {
    if (/minor|moderate/.test(impact)) options.rules[id] = { enabled: false };
  }
  const { violations } = await axe.run(options);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary]);
}"""


@pytest.fixture(scope="module")
def axe():
    folder = npm_packages.installed()
    return (folder / "node_modules" / "axe-core" / "axe.min.js").read_text()


def test_nothing_is_out_of_reach(ui, provider, axe, server):
    """The way from screen to screen is taken at phone width, where more is tucked away."""
    page = ui.page

    def look(scheme, width, is_plain=False):
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(reduced_motion="reduce", color_scheme=scheme)
        if not is_plain:  # The server's own pages have no script to set the class.
            expect(page.locator("html")).to_have_class(scheme)

    def check(name, awaited, is_plain=False):
        expect(awaited.first).to_be_visible()
        if not page.evaluate("Boolean(window.axe)"):
            page.evaluate(f"() => {{ {axe} }}")
        for scheme, width in LOOKS:
            look(scheme, width, is_plain)
            expect(awaited.first).to_be_visible()
            assert page.evaluate(FINDINGS) == [], (name, scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, scheme)

    def open_by_keyboard(test_id):
        page.get_by_test_id(test_id).last.press("Enter")

    look(*LOOKS[-1])
    ui.build(provider, write_app("One"))
    ui.build(provider, thought("Hm"), call("write_file", path="src/App.tsx", content=THROWS))
    open_by_keyboard("details-button")
    open_by_keyboard("details-expand-all")
    check("timeline", page.locator(".tok-keyword"))
    open_by_keyboard("changes-tab")
    check("changes", page.get_by_test_id("file-change").locator(".tok-keyword"))
    open_by_keyboard("preview-button")
    page.get_by_label("Console", exact=True).press("Enter")
    check("preview", page.get_by_test_id("runtime-error"))
    for pane, awaited in [
        ("code", ".cm-line .tok-keyword"),
        ("instructions", "#instructions"),
        ("comms", "[data-testid=comms-call]"),
        ("history", "[data-testid=version-row]"),
    ]:
        open_by_keyboard(f"{pane}-button")
        check(pane, page.locator(awaited))
    page.get_by_label("View version 1").press("Enter")
    check("an old version", page.get_by_test_id("old-version"))

    open_by_keyboard("chat-button")
    open_by_keyboard("undo-button")
    provider.reply(thought("Hm"), say("Well"), pause := Pause())
    ui.send(until="running")
    ui.prompt.fill("And this")
    ui.prompt.press("Enter")
    open_by_keyboard("edit-prompt")
    check("chat", page.get_by_test_id("pending-message"))
    open_by_keyboard("stop-button")
    ui.expect_status("stopped")
    pause.release()

    open_by_keyboard("export-button")
    check("export", page.get_by_test_id("export-zip"))
    open_by_keyboard("publish-button")
    open_by_keyboard("publish-confirm")
    check("publish", page.get_by_test_id("release-row"))
    link = ui.share(chat=True, remix=True)
    check("share", page.get_by_test_id("share-revoke"))
    page.goto(link)
    check("a guest's page", ui.cards)
    open_by_keyboard("remix-button")
    check("a form", page.get_by_role("button", name="Make my copy"), is_plain=True)

    page.goto(server.origin)
    page.get_by_label("Duplicate").first.press("Enter")
    page.get_by_label("Delete Copy of").first.press("Enter")
    check("home", page.get_by_role("button", name="Undo"))
    page.goto(f"{server.origin}/settings")
    page.get_by_role("button", name="Add a model").press("Enter")
    check("settings", page.get_by_test_id("model-form"))
    page.goto(f"{server.origin}/projects/none")
    check("missing", page.get_by_role("link", name="See all projects"))
    page.context.clear_cookies()
    page.goto(server.origin)
    check("signed out", page.get_by_role("heading"), is_plain=True)
