"""`make acceptance`: three turns in a real browser, with whichever model is set up.

They run in a home of their own, which gets a copy of your saved models and is then deleted.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Error, expect, sync_playwright

from slopweb.errors import SlopwebError
from slopweb.providers import saved
from slopweb.providers.catalog import Catalog
from slopweb.settings import load_settings
from slopweb.store.engine.vault import MODELS, FileVault
from tests.support.server import Server
from tests.ui.workspace import Workspace, launch

TURN_TIMEOUT_MS = 20 * 60_000

PROMPTS = {
    "answer": "Explain in detail why the sky is blue. Think it through first, and change no file.",
    "text": "Build a one-page site for a bakery, with a menu. Use text only: generate no image.",
    "image": "Build a one-page site for a bakery. Generate one photo of bread, and show it on top.",
}


def check(ui, run, screenshots):
    ui.prompt.fill(PROMPTS[run])
    ui.page.get_by_test_id("send-button").click()
    expect(ui.turns).to_have_count(1)
    expect(ui.turns).not_to_have_attribute("data-status", "running", timeout=TURN_TIMEOUT_MS)
    status = ui.turns.get_attribute("data-status")
    assert status == "completed", f"The turn {status}: {ui.turns.get_by_role('alert').inner_text()}"

    expect(ui.markers, "Thought markers in the chat").to_have_count(1 if run == "answer" else 0)
    expect(ui.cards, "Work cards").to_have_count(0 if run == "answer" else 1)
    if run == "answer":
        expect(ui.markers.get_by_role("button"), "A marker with readable reasoning").to_be_visible()
        ui.markers.click()
        expect(ui.markers.get_by_test_id("thought-content")).not_to_be_empty()
    else:
        expect(ui.app.locator("#root > *").first, "The app").to_be_attached()
    ui.page.screenshot(path=screenshots / f"{run}-chat.png", animations="disabled")

    ui.open_details()
    readable = ui.thought_rows.filter(has=ui.page.locator("[aria-expanded]")).all()
    assert readable, "No thought in Details expands: the model returned no readable reasoning."
    for row in readable:
        row.click()
        expect(row.get_by_test_id("thought-content")).not_to_be_empty()
    if run == "image":
        thumbnail = ui.rows.locator("img").first
        expect(thumbnail, "A generated image in Details").to_be_visible()
        expect(thumbnail).not_to_have_js_property("naturalWidth", 0)
    ui.rows.first.scroll_into_view_if_needed()
    ui.page.screenshot(path=screenshots / f"{run}-details.png", animations="disabled")
    return f"{ui.markers.count()} chat marker(s), {len(readable)} expandable thought(s)"


def attempt(browser, server, run, screenshots):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        ui = Workspace(context.new_page(), server.link)
        try:
            return True, check(ui, run, screenshots)
        except (AssertionError, Error) as error:
            ui.page.screenshot(path=screenshots / f"{run}-failed.png")
            return False, " ".join(str(error).partition("Call log")[0].split())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PROMPTS, action="append")
    parser.add_argument("--screenshots", type=Path, default=Path("screenshots"))
    options = parser.parse_args()
    try:
        settings = load_settings()
        models = FileVault(settings.home).read(MODELS)
        catalog = Catalog(settings, saved.parse(models, MODELS))
        endpoint, paints = catalog.endpoint(), catalog.image_endpoint() is not None
    except SlopwebError as error:
        sys.exit(f"The acceptance runs need a provider. {error}")

    print(f"{endpoint.model} at {endpoint.address}, over {endpoint.api.title}", flush=True)
    options.screenshots.mkdir(parents=True, exist_ok=True)
    expect.set_options(timeout=10_000)
    verdicts = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder, "home")
        home.mkdir()
        if settings.saved_models.exists():
            shutil.copy(settings.saved_models, home)
        with Server({**os.environ, "SLOPWEB_HOME": str(home)}) as server:
            browser = launch(playwright)
            for run in options.only or PROMPTS:
                if run == "image" and not paints:
                    passed, finding = False, "No image model is set up, so this was not run."
                else:
                    passed, finding = attempt(browser, server, run, options.screenshots)
                print(f"{'ok' if passed else 'FAIL':<5}{run:<7}{finding}", flush=True)
                verdicts.append(passed)
    print(f"Screenshots are in {options.screenshots}")
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
