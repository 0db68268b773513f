"""An imported app's backend stays out of reach until it is connected, and can move in."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.exchange.samples import zipped
from tests.moving.samples import kitchen
from tests.support.serving import running
from tests.ui.test_exchange import upload


@pytest.fixture
def elsewhere():
    """Stands for the app's own Supabase project, and lists the paths that it is asked for."""

    class Project(BaseHTTPRequestHandler):
        def answer(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            wanted = self.headers.get("Access-Control-Request-Headers", "")
            self.send_header("Access-Control-Allow-Headers", wanted)
            self.end_headers()
            self.wfile.write(b'[{"name": "Live stew"}]')

        do_GET = do_OPTIONS = answer  # noqa: N815

    with running(ThreadingHTTPServer(("127.0.0.1", 0), Project)) as server:
        server.asked = []
        yield server


def test_a_backend_is_kept_then_connected_then_moved_in_with_its_data(ui, elsewhere):
    by_id, heading = ui.page.get_by_test_id, ui.app.get_by_role("heading")
    by_id("import-button").click()
    upload(ui, "app.zip", zipped(kitchen(f"http://127.0.0.1:{elsewhere.server_port}")))
    by_id("backend-keep").click(timeout=120_000)
    ui.page.get_by_role("link", name="Open the project").click()
    expect(heading).to_have_text("No recipes")
    assert elsewhere.asked == []

    by_id("backend-connect").click()
    expect(heading).to_have_text("Live stew")
    expect(by_id("connect-question")).to_have_count(0)

    ui.show("data")
    by_id("backend-move-in").click()
    expect(by_id("move-in-summary")).to_contain_text("1 of its 2 migrations", timeout=120_000)
    expect(heading).to_have_text("Soda bread")

    ui.press("Snapshots")
    ui.page.once("dialog", lambda question: question.accept())
    dump = {
        "name": "a.sql",
        "mimeType": "text/plain",
        "buffer": b"INSERT INTO recipes VALUES (5, 'Pie')",
    }
    by_id("dump-input").set_input_files(dump)
    expect(by_id("dump-summary")).to_contain_text("recipes 1")
