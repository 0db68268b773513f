import json

import pytest
from playwright.sync_api import expect

from tests.support.attachments import LOGO, STATEMENT
from tests.support.provider import Pause, call, picture, say, thought

SHOWS = 'import a from "@/assets/%s";\nexport default () => <img src={a} alt="Shown" />;'


def file(name, content):
    return {"name": name, "mimeType": "image/png", "buffer": content}


def hand_over(target, event, name, content):
    """Paste or drop a file."""
    target.evaluate(
        """(target, [type, name, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], name));
            const init = { bubbles: true, clipboardData: data, dataTransfer: data };
            target.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, init));
        }""",
        [event, name, list(content)],
    )


def test_an_image_build_has_no_marker_and_details_reads_thought_image_thought_edit(ui, provider):
    provider.reply(
        thought("A photo first."), call("generate_image", prompt="Rye", path="src/assets/rye.webp")
    )
    provider.paint(pause=(pause := Pause()))
    provider.reply(
        thought("Now show it."), call("write_file", path="src/App.tsx", content=SHOWS % "rye.webp")
    )
    provider.reply(say("Done."))
    ui.send(until="running")
    expect(ui.cards).to_contain_text("Generating rye.webp")
    pause.release()
    ui.expect_status("completed")

    expect(ui.markers).to_have_count(0)
    expect(ui.app.get_by_alt_text("Shown")).to_have_js_property("naturalWidth", 60)
    ui.open_details()
    steps = ui.page.locator("[data-testid=details-row]:is([data-kind=thinking], [data-kind=tool])")
    expect(steps).to_contain_text(["A photo first.", "Generated", "Now show it.", "Edited"])
    expect(steps).to_have_count(4)
    expect(steps.nth(1).locator("img")).to_have_js_property("naturalWidth", 60)
    for row in ui.thought_rows.all():
        row.click()
    expect(ui.thoughts).to_have_text(["A photo first.", "Now show it."])


def test_files_are_attached_pasted_and_dropped_and_outlive_a_reload_and_an_edit(ui, provider):
    attachments = ui.page.get_by_test_id("attachment")
    ui.page.get_by_test_id("attach-input").set_input_files(file("Logo.png", picture((70, 70))))
    hand_over(ui.prompt, "paste", "image.png", picture(colour="red"))
    hand_over(ui.page.locator("h1"), "drop", "wrong.png", picture(colour="blue"))
    expect(attachments).to_have_count(3)
    hand_over(ui.page.locator("h1"), "drop", "Bank.csv", STATEMENT)
    expect(attachments).to_have_count(4)
    ui.page.reload()
    ui.page.get_by_label("Remove wrong.png").click()
    expect(attachments.last).to_contain_text("3 rows")

    provider.reply(call("write_file", path="src/App.tsx", content=SHOWS % "logo.png"))
    provider.reply(say("Done."))
    ui.send("Use my logo")
    assert json.dumps(provider.requests[0]).count("data:image/png;base64,") == 2
    expect(ui.app.get_by_alt_text("Shown")).to_have_js_property("naturalWidth", 70)
    expect(ui.turns.get_by_alt_text("logo.png")).to_have_js_property("naturalWidth", 70)
    with ui.page.expect_download() as saved:
        ui.turns.get_by_test_id("file-chip").click()
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (
        "Bank.csv",
        STATEMENT,
    )

    provider.reply(say("Noted."))
    ui.page.get_by_test_id("edit-prompt").click()
    ui.page.get_by_label("Remove Bank.csv").click()
    hand_over(ui.page.get_by_label("Edited prompt"), "drop", "logo.svg", LOGO)
    expect(attachments).to_have_count(3)
    ui.page.get_by_role("button", name="Resend").click()
    expect(ui.turns.get_by_test_id("file-chip")).to_contain_text(["logo.svg"])
    expect(ui.turns).to_contain_text("Noted.")
    ui.page.get_by_label("slopweb: all projects").click()
    expect(ui.page.get_by_role("heading", name="Projects")).to_be_visible()
    expect(attachments).to_have_count(0)


def test_a_file_that_cannot_be_used_says_why_and_the_rest_is_kept(ui, tmp_path):
    ui.prompt.fill("My words")
    files = {"notes.png": b"Words", "huge.png": bytes(10**7 + 1), "a.png": picture()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    ui.page.get_by_test_id("attach-input").set_input_files([tmp_path / name for name in files])
    expect(ui.page.get_by_test_id("attachment")).to_have_count(1)
    expect(ui.page.get_by_role("alert")).to_contain_text("notes.png is not an image.")
    expect(ui.page.get_by_role("alert")).to_contain_text("huge.png is larger than 10 MB.")
    expect(ui.prompt).to_have_value("My words")


@pytest.mark.no_preview
def test_the_chat_says_when_the_model_could_not_see_an_image(ui, provider):
    provider.refuse(400, "unknown variant `image_url`, expected `text`")
    provider.reply(say("I cannot see it."))
    ui.page.get_by_test_id("attach-input").set_input_files(file("a.png", picture()))
    ui.send("")
    expect(ui.turns.get_by_role("alert")).to_contain_text("test-model cannot see images.")
