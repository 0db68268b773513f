import pytest
from playwright.sync_api import expect

from tests.support.provider import say, thought
from tests.support.server import Server, environment
from tests.ui.workspace import Workspace

KEY = "pasted-key-90be12"


@pytest.mark.no_preview
def test_a_model_is_set_up_tested_and_switched_and_its_key_never_comes_back(
    context, provider, tmp_path
):
    with Server(environment(tmp_path / "home")) as server:
        ui = Workspace(context.new_page(), server.link)
        page, form = ui.page, ui.page.get_by_test_id("model-form")

        def press(name):
            page.get_by_role("button", name=name, exact=True).click()

        page.get_by_role("link", name="Choose a model").click()
        expect(form.get_by_label("Provider").locator("option")).to_have_count(12)
        press("Save")
        expect(form).to_contain_text("Paste your OpenAI key.")

        form.get_by_label("Provider").select_option("vLLM")
        form.get_by_label("Base URL").fill(f"{provider.url}/chat/completions/")
        form.get_by_label("API key").fill(f" {KEY} ")
        provider.models = [{"id": "small", "max_model_len": 32768}, {"id": "large"}]
        press("List models")
        form.get_by_label("Choose from the server's list").select_option("small")
        form.get_by_label("Reasoning effort").select_option("high")
        provider.refuse(401, f"Incorrect key {KEY}")
        press("Test connection")
        expect(form).to_contain_text("Incorrect key [redacted]")
        provider.reply(say("Yes"))
        press("Test connection")
        expect(form).to_contain_text("small answers at")
        press("Save")

        page.get_by_label("Edit small").click()
        expect(form.get_by_label("API key")).to_have_value("")
        expect(form.get_by_label("Context size")).to_have_value("32768")
        form.get_by_label("Model", exact=True).fill("large")
        expect(form.get_by_label("Context size")).to_have_value("")
        press("Add a model")
        form.get_by_label("Provider").select_option("Custom endpoint")
        form.get_by_label("Base URL").fill(f"{provider.url}/messages")
        form.get_by_label("Protocol").select_option("Anthropic Messages")
        form.get_by_label("Model", exact=True).fill("typed")
        press("Save")
        expect(page.get_by_test_id("model-row")).to_contain_text(["typed", "small"])

        press("Back")
        picker = page.get_by_test_id("model-picker")
        for label in ("small · high", "typed"):
            picker.select_option(label=label)
            provider.reply(thought(f"From {label}"), say("Hi"))
            ui.send()
        page.reload()
        expect(picker.locator("option:checked")).to_have_text("typed")

        first, second = provider.requests[-2:]
        assert (first["model"], first["reasoning_effort"]) == ("small", "high")
        assert (second["model"], provider.headers[-1]["x-api-key"]) == ("typed", KEY)
        assert not any(KEY in str(frame) for frame in ui.received)
    holders = [path for path in tmp_path.rglob("*.*") if KEY.encode() in path.read_bytes()]
    assert holders == [tmp_path / "home" / "models.json"]
