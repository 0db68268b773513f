import json

import pytest
from sqlmodel import select

from slopweb.runs.attachments import upload
from slopweb.store.chat import comms
from slopweb.store.people.access import NoSuchProjectError
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Comm, Piece
from slopweb.trajectory.redaction import CUT_NOTICE, MASK, MAX_THOUGHT
from tests.support.provider import Pause, call, picture, say, thought
from tests.support.server import KEY
from tests.support.turns import speaking
from tests.support.wires import WIRES

TOKEN = "ghp_" + "a1B2" * 9

on_every_protocol_and_database = pytest.mark.parametrize(
    ("protocol", "database"), [*((name, "sqlite") for name in WIRES), ("responses", "postgres")]
)


async def calls(project):
    """Each call's ending, request and response, oldest first."""

    def read(session):
        found = session.exec(select(Comm).order_by(Comm.id))
        return [(comms.Ending(**c.ending), comms.request(session, c), c.response) for c in found]

    return await project.studio.db.read(read)


@on_every_protocol_and_database
async def test_every_request_is_there_as_it_was_sent_with_how_it_ended(project, provider):
    provider.reply(thought("Look"), say("Looking."), call("list_files"))
    provider.refuse(503, "Busy", {"Retry-After": "0"})
    provider.reply(say("<think>Aside</think>Done."))
    provider.reply(thought("Half", pause := Pause()))
    await project.send()
    await project.begin()
    await project.until(lambda turn: turn.thoughts and turn.thoughts[0].content == "Half")
    await project.stop()
    pause.release()

    endings, requests, responses = zip(*await calls(project), strict=True)
    assert json.dumps(requests) == json.dumps(provider.requests)
    assert [(e.status, e.thinking, e.text, e.error, e.stopped) for e in endings] == [
        (200, "Look", "Looking.", None, False),
        (503, "", "", "HTTP 503: Busy", False),
        (200, "Aside", "Done.", None, False),
        (200, "Half", "", None, True),
    ]
    assert (endings[0].usage.cached, endings[0].usage.reasoning) == (4, 7)
    assert "Looking." in json.dumps(responses[0])
    assert responses[1] == {"error": {"message": "Busy"}}


async def test_a_request_that_is_adapted_is_two_calls(project, provider):
    provider.refuse(400, "Unknown parameter", param="store")
    provider.reply(say("Hi"))
    await project.send()
    found = await calls(project)
    assert [(ending.status, "store" in request) for ending, request, _ in found] == [
        (400, True),
        (200, False),
    ]


@on_every_protocol_and_database
async def test_it_holds_no_secret_no_image_and_no_unbounded_text(project, provider):
    write = call("write_file", path="a.txt", content=f"keys:\n{TOKEN}\n{KEY}")
    provider.reply(thought(f"{KEY} " + "x" * MAX_THOUGHT), write)
    provider.refuse(401, f"Bad key {KEY}")
    image = await upload(project.studio.db, OWNER, "a.png", picture())
    await project.send(f"Use {KEY}", uploads=[image])

    stored = json.dumps([(e.model_dump(), *rest) for e, *rest in await calls(project)])
    assert not any(secret in stored for secret in (KEY, TOKEN, "iVBOR", "x" * MAX_THOUGHT))
    assert all(note in stored for note in (MASK, CUT_NOTICE.strip(), "[an image of"))


@speaking("responses", "anthropic")
@pytest.mark.parametrize("database", ["sqlite"])
async def test_storage_grows_with_the_conversation_not_with_its_square(project, provider):
    async def size_after_seven_more_calls():
        for _ in range(6):
            provider.reply(thought("t" * 1000), say("s" * 1000), call("list_files"), stream=False)
        provider.reply(say("Done."))
        await project.send("p" * 1000)
        pieces = await project.studio.db.read(lambda session: session.exec(select(Piece)).all())
        return sum(len(json.dumps(piece.content)) for piece in pieces)

    first, second, third = [await size_after_seven_more_calls() for _ in range(3)]
    assert third - second < 1.05 * (second - first) < 1.2 * first

    first, second = [
        await project.studio.library.comms(OWNER, project.id, skip) for skip in (0, 20)
    ]
    assert [comm.id for comm in [*first.comms, *second.comms]] == list(range(21, 0, -1))
    assert (len(first.comms), first.total) == (20, 21)
    with pytest.raises(NoSuchProjectError):
        await project.studio.library.comms("someone else", project.id)
