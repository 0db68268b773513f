import pytest

from slopweb.errors import SlopwebError
from slopweb.store.apps import files, projects
from slopweb.store.chat import log, queue, turns
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import TurnRow
from slopweb.trajectory.events import CallStarted, Draft, ThinkingStarted, TurnStarted
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn

LEASE_MS = 10_000


@pytest.fixture
async def lease(db):
    project = await db.write(projects.create, OWNER, "P", {"a": b"1"})
    return await db.write(turns.begin, project.id, TurnStarted(prompt="Go"))


async def shown(db, lease):
    return reduce(Turn(id=lease.turn_id), await db.read(log.events_of, [lease.turn_id]))


async def die(db, lease, *, ours=(), serves=True, **row):
    def fall_silent(session):
        turn = session.get_one(TurnRow, lease.turn_id)
        turn.sqlmodel_update({"heartbeat_at_ms": turn.heartbeat_at_ms - LEASE_MS - 1, **row})

    await db.write(fall_silent)
    return await db.write(queue.adopt_orphans, LEASE_MS, ours, serves=serves)


async def test_a_lease_is_taken_only_once_it_has_run_out_and_then_its_holder_cannot_write(
    db, lease
):
    assert await db.write(queue.adopt_orphans, LEASE_MS, [], serves=True) == []
    assert await die(db, lease, ours=[lease.turn_id]) == []
    assert await die(db, lease) == [lease.project_id]
    claim = await db.write(queue.claim, lease.turn_id)

    with pytest.raises(turns.LeaseLostError):
        await db.write(turns.record, lease, changes={"a": b"late"})
    assert await db.write(turns.heartbeat, {lease: None, claim.lease: None}) == {lease}
    assert await db.read(files.current, lease.project_id) == {"a": b"1"}


async def test_a_queued_turn_holds_its_project_and_is_claimed_once(db, lease):
    await die(db, lease)
    assert (await shown(db, lease)).status == "queued"
    with pytest.raises(SlopwebError, match="still working"):
        await db.write(turns.begin, lease.project_id, TurnStarted(prompt="Next"))
    assert await db.write(queue.claim, lease.turn_id)
    assert await db.write(queue.claim, lease.turn_id) is None
    assert (await shown(db, lease)).status == "running"


async def test_an_interrupted_call_keeps_its_thought_and_loses_its_half_answer(db, lease):
    await db.write(turns.record, lease, [CallStarted(call_index=1, model="m"), ThinkingStarted()])
    draft = Draft(turn_id=lease.turn_id, call_index=1, thinking="So far", text="Half")
    await db.write(turns.heartbeat, {lease: draft})
    await die(db, lease)
    parts = [(part.type, part.content) for part in (await shown(db, lease)).parts]
    assert parts == [("thinking", "So far"), ("notice", queue.CRASHED)]


async def test_the_third_crash_fails_the_turn_but_shutdowns_do_not_count(db, lease):
    statuses = []
    for _ in range(queue.TRIES):
        await db.write(queue.interrupt, lease, queue.SHUT_DOWN, None)
        await db.write(queue.claim, lease.turn_id)
        await die(db, lease)
        statuses.append((await shown(db, lease)).status)
        if claim := await db.write(queue.claim, lease.turn_id):
            lease = claim.lease
    assert statuses == ["queued", "queued", "failed"]

    await db.write(turns.resume, lease.project_id, lease.turn_id, OWNER)
    await die(db, lease)
    assert (await shown(db, lease)).status == "queued"


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ({"stop_requested": True}, "stopped"),
        ({"serves": False}, "queued"),
        ({"by_command": True}, "queued"),
        ({"by_command": True, "serves": False}, "failed"),
    ],
)
async def test_what_becomes_of_an_orphan(db, lease, how, status):
    await die(db, lease, **how)
    assert (await shown(db, lease)).status == status


async def test_a_queued_turn_stops_at_once(db, lease):
    await die(db, lease)
    await db.write(turns.request_stop, lease.project_id)
    assert (await shown(db, lease)).status == "stopped"
    assert await db.read(queue.waiting) == []


async def test_only_an_interrupted_turn_gives_way_to_a_command(db, lease):
    await db.write(lambda session: queue.add(session, turns.held(session, lease)))
    await db.write(queue.give_way, lease.project_id)
    assert await db.write(queue.claim, lease.turn_id)
    await die(db, lease)
    await db.write(queue.give_way, lease.project_id)
    assert (await shown(db, lease)).status == "failed"
