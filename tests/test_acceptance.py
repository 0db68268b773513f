import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests import acceptance
from tests.support.forks import Fork
from tests.support.provider import call, say, thought, write_app
from tests.support.server import environment
from tests.ui.conftest import FLAGS, NO_MOTION, NO_SPARE_FRAMES, ONE_PROCESS
from tests.ui.workspace import launch


@pytest.fixture
def accept(tmp_path, provider, monkeypatch, capsys):
    """Runs it in this process, and returns its exit code and its output."""

    def launch_lightly(playwright):
        expect.set_options(timeout=30_000)
        browser = launch(playwright, *FLAGS, ONE_PROCESS)

        def new_context(**options):
            context = browser.new_context(**options)
            context.add_init_script(NO_MOTION)
            context.add_init_script(NO_SPARE_FRAMES)
            return context

        return SimpleNamespace(new_context=new_context)

    def accept(*arguments):
        for name, value in environment(tmp_path / "home", provider).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(sys, "argv", ["", "--screenshots", str(tmp_path / "shots"), *arguments])
        with pytest.raises(SystemExit) as ended:
            acceptance.main()
        return ended.value.code, capsys.readouterr().out

    monkeypatch.setattr(acceptance, "launch", launch_lightly)
    return accept


def test_the_three_runs_pass_with_a_model_that_thinks_builds_and_paints(accept, tmp_path, provider):
    provider.reply(thought("Scattering."), say("Blue light scatters most."))
    provider.reply(thought("A menu."), write_app("Menu"))
    provider.reply(thought("Done."), say("Built."))
    provider.reply(thought("A photo."), call("generate_image", prompt="Bread", path="public/a.jpg"))
    provider.paint()
    provider.reply(thought("The page."), write_app("Bread"))
    provider.reply(say("Built."))
    code, output = accept()
    assert code == 0, output
    assert len(list((tmp_path / "shots").glob("*.png"))) == 6


def test_a_build_without_a_readable_thought_fails(accept, provider):
    provider.reply(write_app("Menu"))
    provider.reply(say("Built."))
    code, output = accept("--only", "text")
    assert (code, "FAIL text   No thought" in output) == (1, True)


def test_without_a_provider_it_says_so(tmp_path):
    run = Fork(
        [], environment(tmp_path / "home"), errors := tmp_path / "errors", "tests.acceptance"
    )
    run.communicate(timeout=60)
    assert (run.returncode, "No model is set up" in errors.read_text()) == (1, True)
