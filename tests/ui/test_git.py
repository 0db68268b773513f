import pytest
from playwright.sync_api import expect

from tests.projects.git.conftest import APP, REACT
from tests.support.git import Colleague, HttpRemote


@pytest.mark.no_preview
def test_a_repository_is_imported_and_a_conflict_is_settled(ui, tmp_path):
    by_id = ui.page.get_by_test_id
    (ada := Colleague(tmp_path)).push("Begin", APP | REACT)
    with HttpRemote(tmp_path) as http:
        by_id("import-button").click()
        by_id("git-url").fill(http.url)
        by_id("git-token").fill(http.token)
        by_id("git-submit").click()
        ui.page.get_by_role("link", name="Open the project").click()
        expect(by_id("git-button")).to_have_attribute("data-state", "synced")

        ada.push("Theirs", {"notes.md": b"<b>theirs</b>\n"})
        ui.save("notes.md", "ours\n")
        expect(by_id("git-button")).to_have_attribute("data-state", "conflict")
        by_id("git-button").click()
        expect(by_id("diff")).to_contain_text(["+ours", "+<b>theirs</b>"])
        ui.page.get_by_label("Keep this project’s").check()
        by_id("git-merge").click()
        expect(by_id("git-status")).to_have_attribute("data-state", "synced")
    assert ada.read("notes.md") == "ours"
    assert http.token not in str(ui.received)
