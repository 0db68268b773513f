from pathlib import Path
from zipfile import ZipFile

import pytest

from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.store.chat import branches
from tests.exchange.samples import chat
from tests.exchange.test_pairing import markdown
from tests.projects.test_exchange import imported
from tests.support.provider import say


async def said(project):
    return [f"{turn.prompt}:{turn.answer}" for turn in (await project.snapshot()).turns]


async def test_the_same_chat_adds_nothing(studio):
    project, _ = await imported(studio, content := chat("One", "1", "Two", "2"))
    before = await project.events(), await project.transcript()
    _, summary = await imported(studio, content, project.id)
    assert (await project.events(), await project.transcript()) == before
    assert summary.imported.endswith("has all of its turns already.")


async def test_a_later_export_adds_its_new_turns_after_those_made_here(studio, provider):
    project, _ = await imported(studio, markdown("P1", "A1", "Please go on", "A2"))
    provider.reply(say("Here."))
    await project.send("Mine")
    later = markdown("A2", "A3", "Please go on", "P3", "P1", "A1", "Please go on", "A2")
    _, summary = await imported(studio, later, project.id)
    assert await said(project) == [
        "P1:A1",
        "Please go on:A2",
        "Mine:Here.",
        "P3:A3",
        "Please go on:A2",
    ]
    assert summary.skipped == ["turns that the project already has: 2"]


async def test_the_same_words_at_another_time_are_another_turn(studio):
    rows = chat("Go on", "Done.", "Go on", "Done.")["events"]
    project, _ = await imported(studio, rows[:2])
    await imported(studio, rows[2:], project.id)
    assert await said(project) == ["Go on:Done."] * 2


@pytest.mark.parametrize("saved", [chat, markdown])
async def test_a_prompt_gets_the_reply_that_it_lacked_and_keeps_it(studio, saved):
    early, late = saved("P1", "A1", "P2"), saved("P1", "A1", "P2", "A2", "P3", "A3")
    project, _ = await imported(studio, early)
    for content in (late, early, late):
        await imported(studio, content, project.id)
        assert await said(project) == ["P1:A1", "P2:A2", "P3:A3"]


async def test_each_discussion_grows_on_its_own_branch(studio):
    def discussions(**histories):
        tables = (f"[discussions.{name}]\nhistory = {one}" for name, one in histories.items())
        return "\n".join(tables)

    project, _ = await imported(studio, discussions(main=["Blue"], take=["Red"]))
    grown = discussions(main=["Blue", "Navy"], take=["Red", "Pink"], third=["Green"])
    await imported(studio, grown, project.id)
    assert await said(project) == ["Blue:", "Navy:"]
    red, _, green = next(iter((await studio.db.read(branches.forks, project.id)).values()))
    for turn_id, wanted in {red: ["Red:", "Pink:"], green: ["Green:"]}.items():
        await studio.editor.switch_branch(project.account_id, project.id, turn_id)
        assert await said(project) == wanted


def test_a_backup_points_to_restore_however_large_or_unpacked(tmp_path, monkeypatch):
    backup = next(Path(__file__).parents[1].glob("released/*/backup.zip"))
    with ZipFile(backup) as archive:
        archive.extractall(tmp_path)
    for path in (backup, tmp_path, tmp_path / "slopweb.db"):
        with pytest.raises(SlopwebError, match="`slopweb restore FILE`"):
            inbound.from_path(path)
    monkeypatch.setattr(inbound, "MAX_BYTES", 10)
    with pytest.raises(SlopwebError, match="`slopweb restore FILE`"):
        inbound.from_path(backup)
