import json

from playwright.sync_api import expect

from tests.support.provider import call, say, write_app


def app(source):
    return call("write_file", path="src/App.tsx", content=source)


def fix(ui, provider):
    """Press Try to fix, and return what the model was told."""
    asked = len(provider.requests)
    provider.reply(write_app("Fixed"))
    provider.reply(say("Fixed."))
    ui.press("Try to fix")
    expect(ui.app.get_by_role("heading")).to_have_text("Fixed")
    expect(ui.page.get_by_test_id("fix-button")).to_have_count(0)
    return json.dumps(provider.requests[asked]["input"][-2:])


FAULTS = [
    ("\n\nexport default () => [].at(0).name;", "reading 'name'", 3),
    ('\nPromise.reject(new Error("No <b>data</b>"));\nexport default () => "Hi";', "No <b>data", 2),
    ("\nconst Nope = undefined as any;\n\nexport default () => <Nope />;", "type is invalid", 4),
    ("const Empty = () => null;\nexport default () => <Empty />;", "Nothing is rendered", 2),
]


def test_what_goes_wrong_in_the_app_shows_with_its_line_and_can_be_fixed(ui, provider):
    error = ui.page.get_by_test_id("runtime-error")
    for source, message, line in FAULTS:
        ui.build(provider, app(source))
        expect(error).to_contain_text(message)
        expect(error).to_contain_text(f"src/App.tsx:{line}")
    told = fix(ui, provider)
    assert message in told
    assert f"src/App.tsx:{line}" in told


def test_an_invented_icon_is_a_build_error_and_three_of_them_end_the_turn(ui, provider):
    for attempt in range(3):
        source = f'// {attempt}\nimport {{ Bagel }} from "lucide-react";\nexport default Bagel;'
        provider.reply(app(source))
    ui.send(until="failed")
    expect(ui.turns.get_by_role("alert")).to_contain_text("same failure three times running")
    cause = "src/App.tsx:2: lucide-react has no export"
    expect(ui.page.get_by_test_id("build-error")).to_contain_text(cause)
    assert cause in fix(ui, provider)


def test_an_error_that_was_not_fixed_stays_and_bad_data_can_be_erased(ui, provider):
    ui.build(provider, app("export default () => <h1>Has {JSON.parse(localStorage.a ?? 0)}</h1>;"))
    expect(ui.app.get_by_role("heading")).to_have_text("Has 0")
    ui.app.locator("body").evaluate("() => { localStorage.a = '{' }")
    ui.press("Reload the app")
    provider.reply(say("Fixed it!"))
    ui.press("Try to fix")
    expect(ui.turns.last).to_contain_text("Fixed it!")
    expect(ui.page.get_by_test_id("fix-button")).to_be_visible()

    ui.press("Console")
    ui.page.once("dialog", lambda dialog: dialog.accept())
    ui.press("Erase the app's data")
    expect(ui.app.get_by_role("heading")).to_have_text("Has 0")
    expect(ui.page.get_by_test_id("runtime-error")).to_have_count(0)
