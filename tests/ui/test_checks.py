"""Checks as the workspace shows them."""

import pytest
from playwright.sync_api import expect

from tests.inspection.apps import ADD_A_TASK, HOME, TASKS
from tests.support.provider import call, say
from tests.support.server import Server, environment


@pytest.fixture(scope="module")
def server(tmp_path_factory, shared_provider):
    env = environment(tmp_path_factory.mktemp("checks") / "home", shared_provider)
    with Server(env | {"SLOPWEB_CHECKS": "on"}) as server:
        yield server
    assert "Traceback" not in server.log.read_text()


def test_from_a_checked_card_to_publishing_anyway(ui, provider):
    by_id = ui.page.get_by_test_id
    home = TASKS.replace("<p>", "<button onClick={() => (null as any).x}>Break</button><p>")
    keep = call("use_app", steps=ADD_A_TASK, keep_as="Add a task")
    ui.build(provider, call("write_file", path=HOME, content=home), keep, prompt="Make a task list")
    expect(ui.cards).to_contain_text("Made a task list")
    expect(by_id("check-verdict")).to_have_text("Checked")
    ui.open_details()
    (row := ui.page.locator("[data-kind=check]")).click()
    expect(row.get_by_alt_text("/ at 360 px")).to_have_js_property("naturalWidth", 360)

    ui.show("preview")
    ui.app.get_by_role("button", name="Break").click()
    expect(by_id("runtime-error")).to_be_visible()
    provider.reply(call("write_file", path=HOME, content=f"{TASKS}export const a = () => b();"))
    provider.reply(say("Done."))
    provider.reply(say("Done."))
    ui.send("Mend it", until="failed")
    assert "On /: TypeError" in str(provider.requests[2]["input"][-1])
    expect(by_id("check-verdict").last).to_have_text("Check failed")

    ui.show("checks")
    ui.press("Run Add a task")
    expect(by_id("check-result")).to_contain_text("Check passed")
    by_id("run-check").click()
    expect(by_id("check-result")).to_contain_text("Cannot find name 'b'")
    ui.press("Delete Add a task")
    expect(by_id("scenario-row")).to_have_count(0)

    by_id("publish-button").click()
    by_id("publish-confirm").click()
    by_id("publish-anyway").click()
    expect(by_id("publish-url")).to_be_visible()
