import pytest
from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.store.apps import files, projects, versions
from slopweb.store.chat import log, turns
from slopweb.store.people import access
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Project
from slopweb.trajectory.events import BuildStarted, Problem, TurnEnded, TurnStarted
from slopweb.trajectory.transcript import Entry

DONE = TurnEnded(status="completed")


@pytest.fixture(autouse=True)
def _a_project(db):
    with Session(db.engine) as session, session.begin():
        session.add(Project(id="p", owner_id=OWNER, title="P"))
        session.flush()
        files.create_initial(session, "p", {"a": b"1"}, "A new app")


async def begin(db, prompt="Go"):
    return await db.write(
        turns.begin, "p", TurnStarted(prompt=prompt), Entry(type="prompt", text=prompt)
    )


async def test_a_project_runs_one_turn_at_a_time(db):
    first = await begin(db)
    with pytest.raises(SlopwebError, match="still working"):
        await begin(db)
    await db.write(turns.end, first, DONE)
    second = await begin(db)
    assert await db.read(log.conversation, "p") == [first.turn_id, second.turn_id]
    assert [event.seq for event in await db.read(log.events_after, "p", 1)] == [2, 3]


async def test_the_transcript_keeps_any_text(db):
    lease = await begin(db)
    odd = Entry(type="instructions", text="\0 \ud800 \U0001f600", raw={"b": 1, "a": [1.0]})
    await db.write(turns.record, lease, entries=[odd])
    assert repr((await db.read(log.transcript, "p"))[-1]) == repr(odd)
    assert await db.read(log.latest_text, "p", "instructions") == odd.text


async def test_a_step_commits_whole_or_not_at_all(db):
    def crash_midway(session):
        turns.record(session, lease, [BuildStarted()], [Entry(type="note")], {"a": b"2"})
        session.flush()
        raise OSError("Disk full")

    lease = await begin(db)
    with pytest.raises(OSError, match="Disk full"):
        await db.write(crash_midway)
    assert await db.read(files.current, "p") == {"a": b"1"}
    assert (
        len(await db.read(log.events_after, "p", 0)) == len(await db.read(log.transcript, "p")) == 1
    )


async def test_each_changing_turn_leaves_one_version(db):
    for steps in ([{"a": b"2"}, {"b": b"\0\xff"}], [], [{"a": b"x"}, {"a": b"2"}], [{"a": None}]):
        lease = await begin(db)
        for changes in steps:
            await db.write(turns.record, lease, changes=changes)
        await db.write(turns.end, lease, DONE)
    found = [
        await db.read(versions.get, "p", v.number) for v in await db.read(versions.newest, "p")
    ]
    assert [(v.number, await db.read(files.contents, v.manifest)) for v in found] == [
        (2, {"b": b"\0\xff"}),
        (1, {"a": b"2", "b": b"\0\xff"}),
        (0, {"a": b"1"}),
    ]


async def test_someone_elses_project_is_not_there(db):
    with pytest.raises(access.NoSuchProjectError):
        await db.read(access.project, "stranger", "p", Role.VIEWER)
    assert await db.read(projects.recent, "stranger", 10) == []


async def test_a_late_build_counts_only_between_turns_and_for_the_files_that_it_was_made_from(db):
    await db.write(files.change, "p", {"a": b"3"})
    await db.write(turns.record_late_build, "p", {"a": b"2"}, [])
    await db.write(turns.record_late_build, "p", {"a": b"3"}, [Problem(message="No")])
    assert await db.read(files.previewed, "p") == {"a": b"1"}
    assert await db.read(files.problems, "p") == (Problem(message="No"),)

    lease = await begin(db)
    await db.write(turns.record_late_build, "p", {"a": b"3"}, [])
    assert await db.read(files.previewed, "p") == {"a": b"1"}
    await db.write(turns.end, lease, DONE)
    await db.write(turns.record_late_build, "p", {"a": b"3"}, [])
    assert await db.read(files.previewed, "p") == {"a": b"3"}
