"""What is typed belongs to its tab, and a clash between two tabs loses neither text."""

import pytest
from playwright.sync_api import expect

from tests.support.provider import write_app
from tests.ui.workspace import Workspace

pytestmark = pytest.mark.no_preview


@pytest.fixture
def tabs(ui, provider, context):
    ui.build(provider, write_app("Saved"))
    return ui, Workspace(context.new_page(), ui.page.url)


def editor(tab):
    tab.show("code")
    return tab.page.get_by_role("textbox", name="src/App.tsx")


def test_unsaved_text_stays_in_its_tab_until_that_closes(tabs, context):
    one, other = tabs
    editor(other).fill("// Unsaved")
    other.prompt.fill("Unsent")
    one.page.reload()
    expect(editor(one)).to_contain_text("Saved")
    expect(one.prompt).to_have_value("")

    other.page.close()
    reopened = Workspace(context.new_page(), one.page.url)
    expect(reopened.prompt).to_have_value("Unsent")
    expect(editor(reopened)).to_have_text("// Unsaved")


def test_a_clash_over_the_instructions_shows_both_texts_and_can_keep_both(tabs):
    fields = [tab.page.get_by_test_id("instructions-input") for tab in tabs]
    for tab, field, text in zip(tabs, fields, ("In French.", "In euros."), strict=True):
        tab.show("instructions")
        field.fill(text)
    first, second = tabs
    first.press("Save")
    expect(second.page.get_by_test_id("clash-saved")).to_have_text("In French.")
    second.press("Save")
    expect(second.page.get_by_text("yours were not saved")).to_be_visible()
    second.press("Keep both")
    second.press("Save")
    expect(fields[0]).to_have_value("In French.\nIn euros.")
    expect(first.page.get_by_test_id("clash")).to_have_count(0)
