import sys
from pathlib import Path

from tests.support.provider import call, say, thought, write_app
from tests.support.server import environment, slopweb


def accept(tmp_path, provider, *arguments):
    return slopweb(
        *("--screenshots", str(tmp_path / "shots"), *arguments),
        env=environment(tmp_path / "home", provider),
        command=[sys.executable, "-m", "tests.acceptance"],
        cwd=Path(__file__).parents[1],
    )


def test_the_three_runs_pass_with_a_model_that_thinks_builds_and_paints(tmp_path, provider):
    provider.reply(thought("Scattering."), say("Blue light scatters most."))
    provider.reply(thought("A menu."), write_app("Menu"))
    provider.reply(thought("Done."), say("Built."))
    provider.reply(thought("A photo."), call("generate_image", prompt="Bread", path="public/a.jpg"))
    provider.paint()
    provider.reply(thought("The page."), write_app("Bread"))
    provider.reply(say("Built."))
    result = accept(tmp_path, provider)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(list((tmp_path / "shots").glob("*.png"))) == 6


def test_a_build_without_a_readable_thought_fails(tmp_path, provider):
    provider.reply(write_app("Menu"))
    provider.reply(say("Built."))
    result = accept(tmp_path, provider, "--only", "text")
    assert (result.returncode, "FAIL text   No thought" in result.stdout) == (1, True)


def test_without_a_provider_it_says_so(tmp_path):
    result = accept(tmp_path, None)
    assert (result.returncode, "No model is set up" in result.stderr) == (1, True)
