import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.provider import say, thought, write_app
from tests.support.server import Server, environment
from tests.ui.workspace import Workspace

ROOT = Path(__file__).parents[2]


@pytest.mark.real_frames
def test_without_a_provider_the_home_page_explains_and_offers_the_demo(new_context, tmp_path):
    context, requested = new_context(), []
    context.on("request", lambda request: requested.append(request.url))
    with Server(environment(tmp_path / "home")) as server:
        ui = Workspace(context.new_page(), server.link)
        expect(ui.page.get_by_role("link", name="Choose a model")).to_be_visible()
        ui.prompt.fill("My own idea")
        ui.prompt.press("Enter")
        expect(ui.page.get_by_role("alert")).to_contain_text("No model is set up")
        expect(ui.prompt).to_have_value("My own idea")

        ui.page.get_by_role("button", name="Run the scripted demo").click()
        expect(ui.turns).to_have_attribute("data-status", "completed", timeout=120_000)
        expect(ui.turns).to_contain_text("Scripted demo")
        expect(ui.turns).not_to_contain_text("My own idea")
        expect(ui.markers).to_have_count(0)
        ui.app.get_by_role("button", name="Practise guitar, today").click()
        expect(ui.app.get_by_role("status")).to_have_text("3 of 4 done today")
        ui.app.get_by_role("link", name="History").click()
        expect(ui.app.get_by_role("heading", level=1)).to_have_text("The last 20 weeks")
        ui.open_details()
        expect(ui.thought_rows).to_have_count(5)
        expect(ui.rows.filter(has_text="Could not")).to_have_count(0)

        ui.page.get_by_role("link", name="all projects").click()
        expect(ui.page.get_by_role("listitem")).to_contain_text(["Scripted demo"])
    assert [url for url in requested if f"slopweb.localhost:{server.port}/" not in url] == []


def test_localhost_leads_to_the_workspace_or_says_why_it_cannot(context, server):
    page = context.new_page()
    page.goto(server.origin)
    expect(page.get_by_role("heading")).to_have_text("Sign in with your link")

    link = server.link.replace("slopweb.localhost", "localhost")
    page.route(f"{server.origin}/**", lambda route: route.abort("namenotresolved"))
    page.goto(link)
    expect(page.get_by_role("heading")).to_contain_text("cannot reach slopweb.localhost")
    page.unroute_all()
    page.goto(link)
    expect(page.get_by_test_id("prompt-input")).to_be_visible()
    expect(page).to_have_url(f"{server.origin}/")


def install_from_git(folder):
    """pip builds the wheel from a clone. Its dependencies are borrowed from this environment."""

    def run(*command, cwd=folder / "repository"):
        return subprocess.run(
            command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / "repository" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "repository" / name)
    run("git", "init", "-q")
    run("git", "add", ".")
    run(
        "git",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.com",
        "commit",
        "-qnm.",
        "--no-gpg-sign",
    )

    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv/bin/python"
    url = f"git+{(folder / 'repository').as_uri()}"
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", url)
    shutil.rmtree(folder / "repository")
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "venv/bin/slopweb", packages / "slopweb"


def test_an_installed_slopweb_does_the_main_job_from_any_folder(context, provider, tmp_path):
    command, package = install_from_git(tmp_path)
    installed = {path for path in package.rglob("*") if "__pycache__" not in path.parts}
    elsewhere = tmp_path / "some folder"
    elsewhere.mkdir()
    provider.reply(thought("Hm."), write_app("Installed"))
    provider.reply(say("Done."))

    with Server(environment("../home", provider), command=[command], cwd=elsewhere) as server:
        ui = Workspace(context.new_page(), server.link)
        ui.send()
        expect(ui.app.get_by_role("heading")).to_have_text("Installed")
    assert (tmp_path / "home/slopweb.db").exists()
    assert list(elsewhere.iterdir()) == []
    assert {path for path in package.rglob("*") if "__pycache__" not in path.parts} == installed
