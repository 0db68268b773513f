from playwright.sync_api import expect

from tests.support.provider import write_app


def test_a_project_is_begun_from_an_example_renamed_found_copied_deleted_and_brought_back(
    ui, provider
):
    page, rows = ui.page, ui.page.get_by_test_id("project-row")
    ui.press("Trip budget")
    example = ui.prompt.input_value()
    assert "trip" in example
    ui.build(provider, write_app("Split"), prompt=example)
    page.get_by_label("slopweb: all projects").click()

    rows.filter(has_text="trip").get_by_label("Rename").press("Enter")
    expect(page.get_by_label("Project name")).to_be_focused()
    page.keyboard.type("Zürich <b>\n")
    page.get_by_test_id("project-search").fill("ZÜRICH")
    expect(rows).to_have_count(1)
    ui.press("Duplicate Zürich <b>")
    expect(rows).to_have_count(2)
    ui.press("Delete Zürich <b>")
    expect(rows).to_have_count(1)
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(rows).to_have_count(2)

    rows.get_by_role("link", name="Copy of Zürich <b>").click()
    expect(ui.app.get_by_role("heading")).to_have_text("Split")
    expect(ui.turns).to_have_count(1)
