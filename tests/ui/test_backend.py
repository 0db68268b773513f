"""The booking page: built, published, and right for two browsers, live and after a restart.

It sends a confirmation and a reminder, and hears of a payment.
"""

import json
import re

from playwright.sync_api import expect

from tests.support.mail import smtp_server
from tests.support.provider import say
from tests.support.server import Server, environment
from tests.support.services import eventually
from tests.ui import paying
from tests.ui.workspace import Workspace

CLASS = "Sunrise Flow"


def free_places(page):
    return page.get_by_role("listitem").filter(has_text=CLASS)


def book(page, name):
    page.get_by_role("button", name=f"Book {CLASS}").click()
    page.get_by_label("E-mail").fill(f"{name}@example.com")
    page.get_by_label("Password").fill("a good password")
    page.get_by_role("button", name="Create account").click()
    expect(free_places(page)).to_contain_text("You are booked")


def build(ui, provider, home):
    by_id = ui.page.get_by_test_id
    by_id("booking-demo-button").click()
    expect(ui.turns).to_have_attribute("data-status", "completed", timeout=240_000)
    expect(free_places(ui.app)).to_contain_text("12 of 12 free")
    by_id("undo-button").click()
    expect(ui.page.get_by_role("dialog")).to_contain_text("takes back the migration")
    ui.press("Cancel")

    model = {"preset": "custom", "base_url": provider.url, "protocol": "responses", "model": "m"}
    (home / "models.json").write_text(json.dumps({"models": [model | {"id": "m"}]}))
    ui.page.reload()
    expect(by_id("model-picker")).to_be_visible()
    ui.prompt.fill(f"Mail people, and take payments with sk_test_{'a1' * 12}.")
    ui.press("Keep as a secret")
    expect(ui.prompt).to_have_value(re.compile("with .kept as the secret STRIPE_SECRET_KEY"))
    provider.reply(*paying.calls())
    provider.reply(say("Done."))
    ui.send(ui.prompt.input_value(), until="waiting")
    by_id("secret-input").fill(paying.SECRET)
    by_id("secret-save").click()
    expect(ui.turns.last).to_have_attribute("data-status", "completed", timeout=240_000)
    assert paying.SECRET not in f"{ui.received} {provider.requests}"


def publish(ui):
    by_id = ui.page.get_by_test_id
    by_id("publish-button").click()
    expect(by_id("access-report")).to_contain_text("Nobody can read or change")
    by_id("publish-confirm").click()
    url = by_id("publish-url").input_value(timeout=120_000)
    ui.page.keyboard.press("Escape")
    return url


def look_after_data(ui):
    by_id = ui.page.get_by_test_id
    ui.show("data")
    expect(by_id("data-table")).to_have_text(["bookings", "classes"])
    expect(ui.page.get_by_text("No rows yet.")).to_be_visible()
    ui.press("Published")
    expect(by_id("data-row")).to_contain_text([re.compile("ana@example.com.*true")])
    ui.press("Outbox")
    expect(by_id("mail-row").filter(has_text="You are booked")).to_contain_text("Sent")
    ui.press("Schedules")
    expect(by_id("schedule-row")).to_contain_text("succeeded")
    ui.press("Secrets")
    expect(by_id("secret-row")).to_have_count(2)
    ui.press("Functions")
    expect(by_id("function-row")).to_have_count(3)
    by_id("data-table").last.click()
    by_id("data-row").filter(has_text=CLASS).get_by_label("Edit the row").click()
    ui.page.get_by_label("places").fill("20")
    ui.press("Save")


def test_a_booking_page_does_its_job(new_context, page, provider, tmp_path):
    env = environment(home := tmp_path / "home")
    with smtp_server() as inbox:
        env |= {"SLOPWEB_SMTP_URL": inbox.url, "SLOPWEB_MAIL_FROM": "yoga@example.com"}
        with Server(env) as server:
            build(ui := Workspace(page, server.link), provider, home)
            url = publish(ui)
            assert inbox.mails == []
            ana, ben = new_context().new_page(), new_context().new_page()
            for visitor in (ben, ana):
                visitor.goto(url)
                expect(free_places(visitor)).to_contain_text("12 of 12 free")
            book(ana, "ana")
            expect(free_places(ben)).to_contain_text("11 of 12 free")
            eventually(lambda: inbox.about("You are booked") and inbox.about("A reminder"))
            assert (
                paying.tell_of_payment(server, url, "ana@example.com", "Forged").status_code == 400
            )
            assert paying.tell_of_payment(server, url, "ana@example.com").status_code == 200
            look_after_data(ui)
            expect(free_places(ben)).to_contain_text("19 of 20 free")
            page.goto("about:blank")

        with Server(env, server.port):
            book(ben, "ben")
            expect(free_places(ana)).to_contain_text("18 of 20 free")
            ana.reload()
            expect(free_places(ana)).to_contain_text("You are booked")
            eventually(lambda: len(inbox.mails) >= 4)
    assert [mail["to"][:3] for mail in inbox.about("A reminder")] == ["ana", "ben"]
    assert "Traceback" not in server.log.read_text()
