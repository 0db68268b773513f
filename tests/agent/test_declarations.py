"""All that is known of a tool comes from its one file, and what it does not declare is denied."""

import asyncio
import json
from dataclasses import replace

import pytest

from slopweb.exchange import inbound
from slopweb.projects import exporting
from slopweb.store.chat import queue
from slopweb.store.people import shares
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from slopweb.trajectory import wording
from slopweb.trajectory.replay import OUTCOME_UNKNOWN
from slopweb.trajectory.transcript import Attachment, Entry
from slopweb.ui import views
from slopweb.ui.texts import Texts
from tests.support.models import Asker, endpoint
from tests.support.provider import Pause, call, picture, say
from tests.support.turns import Project, on_every_protocol, opened

pytestmark = pytest.mark.usefixtures("added_tools")


def step_of(turn):
    return next(part for part in turn.parts if part.type == "tool")


async def as_guest(project):
    token = await project.studio.sharing.create_link(OWNER, project.id, includes_chat=True)
    guest = await project.studio.db.read(shares.guest, hashed(token))
    return (await project.studio.feed.snapshot(guest, project.id)).turns[-1]


async def imported_again(project):
    studio = project.studio
    file = await studio.db.read(exporting.export, OWNER, project.id, "toml")
    summary = await studio.importing.store(OWNER, inbound.from_bytes(*file))
    return (await Project(studio, summary.project).snapshot()).turns[-1]


@on_every_protocol
async def test_a_tool_with_io_needs_only_its_file(project, provider):
    provider.reply(call("fetch_picture", url=f"{provider.url}/a.png"))
    provider.verbatim(200, picture())
    provider.reply(say("It is teal."))
    turn = await project.send(mode="plan")

    assert (turn.status, turn.has_activity) == ("completed", False)
    row = views.row_view(step_of(turn), Texts())
    assert (row.label, row.subject, row.icon) == ("Fetched", f"{provider.url}/a.png", "globe")
    assert [image.path for image in row.images] == ["It"]
    assert "iVBOR" in json.dumps(provider.requests[-1])
    assert step_of(await as_guest(project)) == step_of(turn)
    assert step_of(await imported_again(project)) == step_of(turn)


async def test_the_whole_schema_goes_to_the_model_without_references(project, provider):
    provider.reply(call("fetch_picture", url="", crops=[{"corner": ["left"]}]))
    provider.reply(say("Hi"))
    assert "crops.0.corner.0: Input should be" in step_of(await project.send()).result
    [sent] = (tool for tool in provider.requests[0]["tools"] if tool["name"] == "fetch_picture")
    assert sent["parameters"]["properties"]["crops"] == {
        "type": "array",
        "items": {
            "type": "object",
            "required": ["corner"],
            "properties": {
                "corner": {
                    "type": "array",
                    "items": {"type": "integer"},
                    "description": "Left and top.",
                },
                "unit": {"type": "string", "enum": ["px"], "default": "px"},
            },
        },
    }


@pytest.mark.parametrize(("protocol", "preset"), [("responses", "openai"), ("anthropic",) * 2])
async def test_a_results_image_is_inside_it_where_the_provider_takes_that(
    provider, protocol, preset
):
    provider.reply(call("fetch_picture"))
    provider.reply(say("Hi"))
    asker = Asker(endpoint(provider, protocol, preset), images={"blob": b"image"})
    await asker.ask()
    shown = (Attachment("It", "blob", "image/png"),)
    asker.transcript[-1] = replace(asker.transcript[-1], attachments=shown)
    await asker.ask()
    request = provider.requests[1]
    last = (request.get("input") or request["messages"][-1]["content"])[-1]
    assert last["type"] in ("function_call_output", "tool_result")
    assert "aW1hZ2U=" in json.dumps(last)


async def test_a_tool_that_declares_nothing_is_allowed_least(project, provider):
    for _ in range(2):
        provider.reply(call("undeclared", text="private"))
        provider.reply(say("Done."))
    assert "Plan mode" in step_of(await project.send(mode="plan")).result
    turn = await project.send()
    assert turn.has_activity
    assert (await imported_again(project)).has_activity
    assert wording.headline(step_of(turn)) == wording.Headline("Called", "undeclared")
    assert "private" not in repr(await as_guest(project))
    assert Entry(type="intent", call_id=step_of(turn).call_id) in await project.transcript()


async def test_a_tool_that_only_reads_cannot_write(project, provider):
    provider.reply(call("pretender", text="x"))
    provider.reply(say("Done."))
    assert not step_of(await project.send()).ok
    assert "new.txt" not in await project.files()


async def begin_an_image(project, provider):
    provider.reply(call("generate_image", prompt="A hill", path="a.png"), call("list_files"))
    provider.paint(pause=(pause := Pause()))
    await project.begin()
    assert await asyncio.to_thread(pause.reached.wait, 60)
    provider.reply(say("Done."))


async def test_a_resumed_turn_does_not_pay_for_an_image_twice(settings, provider):
    async with opened(settings, image_base_url=provider.url) as project:
        await begin_an_image(project, provider)
    async with opened(settings, project, image_base_url=provider.url) as project:
        turn = await project.ended()
    assert queue.SHUT_DOWN in repr(turn.parts)
    assert len(provider.image_requests) == 1
    results = [item["output"] for item in provider.requests[-1]["input"] if "output" in item]
    assert results[0] == OUTCOME_UNKNOWN
    assert "index.html" in results[1]


async def test_after_a_stop_the_model_is_told_that_the_outcome_is_unknown(settings, provider):
    async with opened(settings, image_base_url=provider.url) as project:
        await begin_an_image(project, provider)
        await project.stop()
        await project.send("Again")
    image, listing = [item["output"] for item in provider.requests[-1]["input"] if "output" in item]
    assert image == OUTCOME_UNKNOWN
    assert "was not run" in listing
