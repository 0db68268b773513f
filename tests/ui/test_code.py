from playwright.sync_api import expect

from tests.support.provider import call

HOME = "export default function Home() { return <h1>At {import.meta.env.VITE_PLACE}</h1> }"


def test_variables_are_set_and_files_made_found_renamed_and_deleted(ui, provider):
    by_id, title = ui.page.get_by_test_id, ui.page.locator(".file > header > code")
    ui.build(provider, call("write_file", path="src/pages/Home.tsx", content=HOME))
    by_id("unset-variables").get_by_text("not set: VITE_PLACE").click()
    ui.page.get_by_label("VITE_PLACE").fill("the sea")
    ui.page.keyboard.press("Enter")
    expect(ui.app.get_by_role("heading")).to_have_text("At the sea")
    expect(by_id("unset-variables")).to_have_count(0)

    ui.show("code")
    by_id("file-new").click()
    ui.page.keyboard.type("new.ts\n")
    expect(title).to_have_text("src/new.ts")
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"One\nA needle\n"}
    by_id("file-upload").set_input_files(notes)
    ui.press("Upload")
    expect(title).to_have_text("public/notes.txt")
    by_id("file-rename").click()
    by_id("path-input").fill("docs/notes.txt")
    ui.press("Rename")
    expect(title).to_have_text("docs/notes.txt")

    ui.page.get_by_role("button", name="App.tsx").click()
    by_id("code-search").fill("NEEDLE")
    by_id("code-match").filter(has_text="notes.txt:2").click()
    expect(ui.page.locator(".cm-activeLineGutter").first).to_have_text("2")
    with ui.page.expect_download() as saving:
        by_id("file-download").click()
    assert saving.value.path().read_bytes() == notes["buffer"]
    by_id("file-delete").click()
    expect(by_id("code-match")).to_have_count(0)
