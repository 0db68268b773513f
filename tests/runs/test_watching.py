"""The watchers of one project share their reads, and still each see only their own share."""

import asyncio
from contextlib import ExitStack
from types import SimpleNamespace

from slopweb.store.chat import log
from slopweb.store.people import shares
from slopweb.store.people.access import NoSuchProjectError
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from tests.support.provider import say


async def test_many_watchers_read_the_log_once_and_each_in_their_role(
    project, provider, monkeypatch
):
    def counted(session, turn_ids):
        reads.append(turn_ids)
        return events_of(session, turn_ids)

    provider.reply(say("Hello."))
    await project.send()
    studio, reads, events_of = project.studio, [], log.events_of
    link = await studio.sharing.create_link(OWNER, project.id, includes_chat=True)
    readers = ["nobody", await studio.db.read(shares.guest, hashed(link)), *[OWNER] * 5]
    with ExitStack() as stack:
        watchers = [stack.enter_context(studio.feed.watch(one, project.id)) for one in readers]
        monkeypatch.setattr(
            "slopweb.runs.watcher.log", SimpleNamespace(**vars(log) | {"events_of": counted})
        )
        looks = [watcher.look() for watcher in watchers]
        refusal, guest, *owners = await asyncio.gather(*looks, return_exceptions=True)
    assert len(reads) == 1
    assert isinstance(refusal, NoSuchProjectError)
    assert (guest.turns[0].calls[0].model, guest.costs) == ("", {})
    assert {one.turns[0].calls[0].model for one in owners} == {"test-model"}
