"""A change reaches the running app in place. These are the rules that only a browser can show."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from slopweb.preview import starter
from tests.support.provider import call, thought
from tests.ui.workspace import Workspace

SHOP = """import { createContext, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog, DialogContent, DialogTitle, DialogTrigger } from "@/components/ui/dialog";
import { TEAS } from "@/teas";
const { Provider } = createContext(0);
export default function Home() {
  const [teas] = useState(TEAS);
  const [cart, setCart] = useState(0);
  return (
    <main>
      <h1 className="p-2">Shop</h1>
      <ul>{teas.map((tea) => <li key={tea}>{tea}</li>)}</ul>
      <Button onClick={() => setCart(cart + 1)}>Cart {cart}</Button>
      <Provider value={cart}><Dialog>
        <DialogTrigger>Pay</DialogTrigger>
        <DialogContent aria-describedby={undefined}>
          <DialogTitle>Checkout</DialogTitle>
          <input id="name" />
        </DialogContent>
      </Dialog></Provider>
    </main>
  );
}
"""
HOME = "src/pages/Home.tsx"


def write(path, content):
    return call("write_file", path=path, content=content)


def on_react(version):
    manifest = json.loads(starter.files()["package.json"])
    manifest["dependencies"] |= dict.fromkeys(("react", "react-dom"), version)
    return [write("package.json", json.dumps(manifest))] if version else []


def fill_in(app):
    app.get_by_text("Cart 0").click()
    app.get_by_text("Pay").click()
    app.locator("#name").fill("Ada")


def expect_state(app):
    expect(app.locator("#name")).to_have_value("Ada")
    expect(app.get_by_text("Cart 1")).to_be_attached()


@pytest.mark.parametrize("react", ["", "18.3.1"], ids=["19", "18"])
def test_state_outlasts_edits_errors_and_undo(ui, provider, react):
    teas = write("src/teas.ts", 'export const TEAS = ["Assam"];')
    ui.build(provider, *on_react(react), write(HOME, SHOP), teas)
    fill_in(ui.app)
    heading, error = ui.app.locator("h1"), ui.page.get_by_test_id("runtime-error")

    ui.build(provider, call("edit_file", path=HOME, old_text='2">Shop', new_text='11">Teas'))
    expect(heading).to_have_text("Teas")
    expect(heading).to_have_css("padding-top", "44px")
    ui.save("src/teas.ts", 'export const TEAS = ["Assam", "Sencha"];')
    expect(ui.app.locator("li")).to_have_text(["Assam", "Sencha"])
    expect_state(ui.app)

    ui.save(HOME, SHOP.replace("</main>", "</mai>"))
    expect(ui.page.get_by_test_id("build-error")).to_be_visible()
    ui.save(HOME, SHOP.replace(">Shop", ">{teas.missing.length}"))
    expect(error).to_contain_text(re.compile(rf"keeps the app as it was.*length.*{HOME}:11", re.S))
    ui.save(HOME, f"const early = late;\n{SHOP}")
    expect(error).to_contain_text(re.compile(rf"late is not defined.*{HOME}:1", re.S))
    expect(heading).to_have_text("Teas")
    expect(heading).to_have_css("padding-top", "44px")
    expect_state(ui.app)

    ui.save(HOME, SHOP.replace(">Shop", ">Mended"))
    expect(heading).to_have_text("Mended")
    expect(error).to_have_count(0)
    ui.save(HOME, SHOP)
    expect(heading).to_have_text("Shop")
    expect(ui.page.get_by_test_id("version-note")).to_have_count(6)
    ui.press("Undo")
    expect(heading).to_have_text("Mended")
    expect_state(ui.app)


def test_a_guest_keeps_state_too_until_a_change_needs_a_new_page(ui, provider, new_context):
    ui.build(provider, write(HOME, SHOP), write("src/teas.ts", "export const TEAS = [];"))
    guest = Workspace(new_context().new_page(), ui.share())
    fill_in(guest.app)
    fill_in(ui.app)
    ui.save(HOME, SHOP.replace("Checkout", "Till"))
    expect(guest.app.get_by_role("heading", name="Till")).to_be_visible()
    ui.save("src/theme.css", ":root { --card: rgb(1 2 3) }")
    for app in (guest.app, ui.app):
        expect(app.get_by_role("dialog")).to_have_css("background-color", "rgb(1, 2, 3)")
    expect_state(guest.app)

    slow = "const later = setTimeout; window.setTimeout = (run) => later(run, 2000);"
    ui.save("src/teas.ts", f'export const TEAS = []; {slow} document.title = ["A"].at(1).length;')
    expect(ui.page.get_by_test_id("runtime-error")).to_contain_text("keeps the app as it was")
    ui.save("src/teas.ts", 'export const TEAS = []; addEventListener("click", () => {});')
    expect(guest.app.get_by_text("Cart 0")).to_be_visible()

    ui.save(HOME, SHOP.replace("{ TEAS }", "{ Teas }").replace("(TEAS)", "(Teas())"))
    for tea in ("Assam", "Sencha"):  # It is named like a component, and is none.
        ui.save("src/teas.ts", f'export function Teas() {{ return ["{tea}"] }}')
        expect(guest.app.locator("li")).to_have_text([tea])


@pytest.mark.real_frames
def test_an_endless_loop_is_noticed_and_the_next_build_works(ui, provider):
    source = "export default function Home() { %s; return <h1>%s</h1> }"
    ui.build(provider, write(HOME, source % ("", "Good")))
    expect(ui.app.locator("h1")).to_have_text("Good")
    ui.save(HOME, source % ("while (true) {}", "Bad"))
    error = ui.page.get_by_test_id("runtime-error")
    expect(error).to_contain_text("stopped responding")
    ui.save(HOME, source % ("", "Mended"))
    expect(error).to_have_count(0)
    expect(ui.app.locator("h1")).to_have_text("Mended")


PARTS = 5


def random_module(rng, number):
    """A component, constants or both, which use modules with higher numbers in several ways."""
    word, path = f"w{rng.randrange(1000)}", f"src/m{number}.tsx"
    used = [other for other in range(number + 1, PARTS) if rng.random() < 0.6]
    imports = "".join(f'import * as m{other} from "./m{other}";' for other in used)
    values = ", ".join([json.dumps(word), *(f"m{other}.value" for other in used)])
    value = rng.choice([f"[{values}]", f"[{values}].join()", '"same"'])
    shown = rng.choice(["value", "useState(value)[0]", "useMemo(() => value, [])", f'"{word}"'])
    children = "".join(f"<m{other}.Part />" for other in used)
    look = f"mt-{rng.randrange(9)}"
    body = (
        f'() => {{ const shown = {shown}; return <p className="{look}">{{shown}}{children}</p> }}'
    )
    part = rng.choice([body, f"memo({body})", f"forwardRef({body})"])
    react = 'import { forwardRef, memo, useMemo, useState } from "react";'
    source = f"{react}{imports}export const value = {value};export const Part = {part};"
    return path, source.replace("<p", "<div").replace("/p>", "/div>")


LOOK = "root => [...root.querySelectorAll('div')].map((one) => [one.innerText, getComputedStyle(one).marginTop])"  # noqa: E501


def test_after_any_run_of_edits_the_app_shows_what_a_fresh_load_does(ui, provider, context):
    rng = random.Random(18)
    home = 'import {Part} from "@/m0"; export default function Home() { return <main id="%s"><Part /></main> }'  # noqa: E501
    modules = [write(*random_module(rng, number)) for number in range(PARTS)]
    ui.build(provider, thought("Five parts."), write(HOME, home % "a"), *modules)
    ui.app.locator("#a").evaluate("() => { window.stayed = true }")
    fresh = context.new_page()
    for run in range(5):
        for _ in range(4):
            revision = ui.save(*random_module(rng, rng.randrange(PARTS)))
            expect(ui.frame).to_have_attribute("data-revision", str(revision))
        fresh.goto(ui.frame.get_attribute("src"))
        assert ui.app.locator("main").evaluate(LOOK) == fresh.locator("main").evaluate(LOOK), run
    assert ui.app.locator("#a").evaluate("() => window.stayed")
