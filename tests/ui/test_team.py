import pytest
from playwright.sync_api import expect

from tests.support.provider import Pause, say, write_app
from tests.support.server import Server, environment
from tests.ui.workspace import Workspace


def enter(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


@pytest.mark.no_preview
def test_a_colleague_joins_builds_alongside_and_is_removed(
    new_context, context, provider, tmp_path
):
    with Server(environment(tmp_path / "home", provider)) as server, new_context() as other:
        olga = Workspace(context.new_page(), server.link)
        olga.build(provider, write_app("One"))
        settings = context.new_page()
        settings.on("dialog", lambda dialog: dialog.accept())
        settings.goto(f"{server.origin}/settings")
        enter(settings, "Olga", "olga's password")
        settings.get_by_test_id("invite-create").click()
        invitation = settings.get_by_test_id("invite-link").input_value()

        ben = Workspace(other.new_page(), invitation)
        enter(ben.page, "olga", "ben's password")
        expect(ben.page.get_by_role("alert")).to_contain_text("already called Olga")
        enter(ben.page, "<b>Ben</b>", "ben's password")
        expect(ben.page.get_by_text("None yet")).to_be_visible()
        assert other.new_page().goto(invitation).status == 404

        olga.page.get_by_test_id("share-button").click()
        olga.page.get_by_test_id("member-add").click()
        expect(olga.page.get_by_test_id("member-row")).to_have_count(2)
        ben.page.get_by_test_id("project-row").get_by_role("link").click()
        expect(ben.turns).to_have_count(1)
        provider.reply(say("On ", pause := Pause(), "it."))
        ben.send("What next?", until="running")
        expect(olga.turns.last).to_contain_text("What next?")
        for one in (olga, ben):
            expect(one.page.get_by_test_id("author")).to_have_text(["Olga", "<b>Ben</b>"])
        pause.release()
        expect(olga.turns.last).to_contain_text("On it.")

        ben.prompt.fill("Ben's draft")
        olga.page.get_by_label("Role of").select_option("Viewer")
        expect(ben.prompt).to_have_count(0)
        expect(ben.page.get_by_test_id("undo-button")).to_have_count(0)

        home = other.new_page()
        home.goto(server.origin)
        expect(home.get_by_test_id("project-row")).to_contain_text("Viewer")
        settings.reload()
        settings.get_by_label("Remove").click()
        for page in (ben.page, home):
            expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        enter(home, "<b>Ben</b>", "ben's password")
        expect(home.get_by_role("alert")).to_contain_text("do not match")

        home.close()
        enter(ben.page, "Olga", "olga's password")
        expect(ben.turns).to_have_count(2)
        expect(ben.prompt).to_have_value("")

        olga.prompt.fill("Olga's draft")
        settings.get_by_test_id("sign-out").click()
        expect(olga.page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert "Olga's" not in olga.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
        enter(olga.page, " OLGA ", "olga's password")
        expect(olga.turns).to_have_count(2)
    assert "Traceback" not in server.log.read_text()
