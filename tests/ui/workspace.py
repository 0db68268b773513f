"""The pages, by their public test ids."""

import shutil

from playwright.sync_api import expect

from tests.support.provider import say

# The shell is the same engine without a window's own pages, which each context would pay for.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
SAVE = """async ([api, path, text]) => {
  const { revision } = await (await fetch(`${api}/previewed`)).json();
  const { files } = await (await fetch(`${api}/files`)).json();
  const body = JSON.stringify({ text, base: files[path] ?? null });
  const response = await fetch(`${api}/file?path=${path}`, { method: "PUT", body });
  if (!response.ok) throw new Error(await response.text());
  return revision + 1;
}"""


def launch(playwright, *arguments):
    found = filter(None, map(shutil.which, BROWSERS))
    return playwright.chromium.launch(executable_path=next(found, None), args=arguments)


class Workspace:
    def __init__(self, page, url):
        self.page = page
        self.received = []
        page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda f: self.received.append(f)),
        )
        page.goto(url)
        self.prompt = page.get_by_test_id("prompt-input")
        self.stop_button = page.get_by_test_id("stop-button")
        self.turns = page.get_by_test_id("chat-turn")
        self.markers = page.get_by_test_id("chat-thinking-item")
        self.cards = page.get_by_test_id("work-card")
        self.rows = page.get_by_test_id("details-row")
        self.thought_rows = page.locator("[data-testid=details-row][data-kind=thinking]")
        self.thoughts = page.get_by_test_id("thought-content")
        self.frame = page.get_by_test_id("preview-frame")
        self.app = self.frame.content_frame

    @property
    def project_id(self):
        return self.page.url.rpartition("/")[2]

    def send(self, prompt="Build it", until="completed"):
        count = self.turns.count()
        self.prompt.fill(prompt)
        self.page.get_by_test_id("send-button").click()
        expect(self.turns).to_have_count(count + 1)
        self.expect_status(until)

    def build(self, provider, *calls, prompt="Build it", until="completed"):
        provider.reply(*calls)
        provider.reply(say("Done."))
        self.send(prompt, until)

    def save(self, path, text):
        """Saves a file as the Code pane does. Returns the revision that a good build would have."""
        return self.page.evaluate(SAVE, [f"/api/projects/{self.project_id}", path, text])

    def share(self, chat=False, remix=False):
        by_id = self.page.get_by_test_id
        by_id("share-button").click()
        by_id("share-include-chat").set_checked(chat)
        by_id("share-allow-remix").set_checked(remix)
        by_id("share-create").click()
        return by_id("share-link").input_value()

    def show(self, pane):
        self.page.get_by_test_id(f"{pane}-button").click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def expect_status(self, status):
        # A turn may be the first to install packages, or to start the browser that checks it.
        expect(self.turns.last).to_have_attribute("data-status", status, timeout=120_000)

    def open_details(self):
        self.page.get_by_test_id("details-button").last.click()
        expect(self.rows.first).to_be_visible()

    def kinds(self):
        return self.rows.evaluate_all("rows => rows.map(row => row.dataset.kind)")
