import json

import pytest

from slopweb.agent import tool_calls
from slopweb.errors import SlopwebError
from slopweb.projects import changes
from slopweb.projects.editing import StaleError
from slopweb.runs.attachments import upload
from slopweb.store.apps.files import blob_hash
from slopweb.store.people.accounts import OWNER
from tests.support.provider import Pause, call, picture, say, write_app
from tests.support.server import KEY

APP = "src/App.tsx"


@pytest.fixture
def bench(studio):
    return studio.editor


@pytest.fixture
def build(project, provider):
    async def build(name, *calls, **fields):
        provider.reply(write_app(name), *calls)
        provider.reply(say(f"Made {name}."))
        return await project.send(name, **fields)

    return build


async def prompts(project):
    return [turn.prompt for turn in (await project.snapshot()).turns]


async def test_restoring_adds_a_version_brings_back_images_and_is_told_once(
    project, provider, bench, build
):
    uploads = [await upload(project.studio.db, OWNER, "a.png", picture())]
    await build("One", call("use_attachment", name="a.png"), uploads=uploads)
    first = await project.files()
    await build("Two", call("delete_file", path="src/assets/a.png"))
    second = await project.files()

    await bench.restore(OWNER, project.id, 1)
    assert await project.files() == first
    assert [v.kind for v in await project.versions()] == ["restore", "turn", "turn", "start"]
    for _ in range(2):
        provider.reply(say("Yes."))
        await project.send()
    told = json.dumps(provider.requests[-1])
    assert told.count("Restored version 1") == 1
    assert "src/App.tsx (changed), src/assets/a.png (new)" in told

    await bench.restore(OWNER, project.id, 2)
    assert await project.files() == second


async def test_a_second_click_on_undo_does_not_undo_the_undo(project, bench, build):
    await build("One")
    await build("Two")
    for _ in range(2):
        await bench.undo(OWNER, project.id, 2)
    assert b"One" in (await project.files())[APP]
    assert len(await project.versions()) == 4

    for number in (3, 4):
        await bench.undo(OWNER, project.id, number)
    titles = [version.title for version in (await project.versions())[:3]]
    assert titles == ["Undid “Two”", "Redid “Two”", "Undid “Two”"]


async def test_resending_forks_the_chat_and_each_branch_keeps_its_files(
    project, provider, bench, build
):
    await build("One")
    two = await build("Two")
    await build("Three", call("write_file", path="three.txt", content="3"))
    await bench.save_file(OWNER, project.id, "mine.txt", "Mine", None)
    left = await project.files()

    provider.reply(say("Just asking."))
    await project.studio.prompts.resend(OWNER, project.id, two.id, "Other")
    other = await project.ended()
    assert await prompts(project) == ["One", "Other"]
    assert not any(word in json.dumps(provider.requests[-1]["input"]) for word in ("Two", "mine"))
    files = await project.files()
    assert (b"One" in files[APP], "three.txt" in files) == (True, False)
    assert (await project.snapshot()).extras.forks[other.id] == [two.id, other.id]

    await bench.switch_branch(OWNER, project.id, two.id)
    assert (await prompts(project), await project.files()) == (["One", "Two", "Three"], left)
    await bench.switch_branch(OWNER, project.id, other.id)
    assert await project.files() == files


async def test_a_save_needs_the_content_that_it_began_from(project, bench, build):
    await build("One")
    base = blob_hash((await project.files())[APP])
    await build("Two")
    with pytest.raises(StaleError) as caught:
        await bench.save_file(OWNER, project.id, APP, "mine", base)
    assert b"Two" in (await project.files())[APP]
    await bench.save_file(OWNER, project.id, APP, "mine", caught.value.current)
    assert (await project.versions())[0].title == "Edited src/App.tsx by hand"


@pytest.mark.parametrize("path", ["../a", "/etc/a", "src", "node_modules/a", "", "SRC/app.tsx"])
async def test_a_save_cannot_make_a_file_that_the_model_could_not(project, bench, build, path):
    await build("One")
    with pytest.raises(SlopwebError):
        await bench.save_file(OWNER, project.id, path, "x", None)


async def test_nothing_changes_the_files_under_a_running_turn(project, provider, bench, build):
    one = await build("One")
    provider.reply(pause := Pause())
    await project.begin()
    for change in (
        bench.restore(OWNER, project.id, 0),
        bench.undo(OWNER, project.id, 1),
        bench.save_file(OWNER, project.id, "a.txt", "x", None),
        bench.switch_branch(OWNER, project.id, one.id),
        project.studio.prompts.resend(OWNER, project.id, one.id, "Again"),
    ):
        with pytest.raises(SlopwebError, match="still working"):
            await change
    pause.release()


async def test_a_turns_changes_are_net_of_its_steps_and_redacted(project, build):
    turn = await build(
        "First",
        write_app(KEY),
        call("write_file", path="gone.txt", content="x"),
        call("delete_file", path="gone.txt"),
        call("rename_file", path="public/favicon.svg", new_path="public/a.svg"),
        call("rename_file", path="public/a.svg", new_path="public/b.svg"),
        call("delete_file", path="tsconfig.json"),
    )
    studio = project.studio
    found = await studio.db.read(changes.of_turn, project.id, turn.id, studio.models.redactor)
    assert [(change.action, change.old_path, change.path) for change in found] == [
        ("renamed", "public/favicon.svg", "public/b.svg"),
        ("edited", None, APP),
        ("deleted", None, "tsconfig.json"),
    ]
    assert "+  return <h1>[redacted]</h1>;" in found[1].diff
    assert "First" not in found[1].diff


async def test_a_file_moved_in_over_another_shows_what_it_replaced(project, provider):
    provider.reply(
        call("write_file", path="src/N.tsx", content="export default () => 1;"),
        call("delete_file", path=APP),
        call("rename_file", path="src/N.tsx", new_path=APP),
    )
    provider.reply(say("Done."))
    turn, studio = await project.send(), project.studio
    [change] = await studio.db.read(changes.of_turn, project.id, turn.id, studio.models.redactor)
    assert (change.path, change.action, change.removed > 5) == (APP, "edited", True)


async def test_retry_does_not_run_an_old_call_over_a_hand_edit(
    project, provider, bench, monkeypatch
):
    provider.reply(write_app("Theirs"))
    provider.reply(say("I see."))
    with monkeypatch.context() as crashing:
        crashing.setattr(tool_calls, "tool_for", None)
        failed = await project.send()
    mine, base = "export default () => 1;", blob_hash((await project.files())[APP])
    await bench.save_file(OWNER, project.id, APP, mine, base)
    assert (await project.retry(failed)).status == "completed"
    assert (await project.files())[APP] == mine.encode()
    assert "was not run" in json.dumps(provider.requests[-1])


async def test_instructions_replace_only_the_text_that_they_were_edited_from(project, bench, build):
    await build("One")
    await bench.set_instructions(OWNER, project.id, "First", base="")
    with pytest.raises(SlopwebError, match="have changed since"):
        await bench.set_instructions(OWNER, project.id, "Second", base="")
    assert (await project.snapshot()).project.instructions == "First"
