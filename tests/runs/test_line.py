import pytest

from slopweb.store.chat import queue
from slopweb.store.engine.database import StorageError
from slopweb.studio import Studio
from tests.support.provider import Pause, say
from tests.support.turns import Project, on_both_databases, opened


@pytest.mark.parametrize("database", ["postgres"])
async def test_a_queued_turn_says_that_no_worker_runs_until_one_does(settings, provider):
    provider.reply(say("Done."))
    async with Studio(settings).open(works=False) as studio:
        await (project := Project(studio)).begin()
        turn = await project.until(lambda turn: turn.hold_up)
        assert (turn.place, turn.hold_up[:21]) == (1, "No worker is running.")
        async with opened(settings):
            turn = await project.ended()
    assert (turn.answer, turn.place, turn.hold_up) == ("Done.", None, "")


@on_both_databases
async def test_a_queued_turn_says_that_the_database_is_full(settings, provider, monkeypatch):
    def claim(_session, turn_id):
        raise StorageError("The disk is full.")

    provider.reply(Pause())
    async with opened(settings, max_turns=1) as first:
        await first.begin()
        await first.until(lambda turn: turn.calls)
        await (second := Project(first.studio)).begin()
        monkeypatch.setattr(queue, "claim", claim)
        await first.stop()
        turn = await second.until(lambda turn: "full" in turn.hold_up)
    assert turn.hold_up == "The disk is full. The turn then starts."
