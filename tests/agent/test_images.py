import base64
import io
import json

import pytest
from PIL import Image

from slopweb.errors import SlopwebError
from slopweb.runs.attachments import MAX_ATTACHMENTS, Upload, upload
from slopweb.store.people.accounts import OWNER
from slopweb.trajectory.wording import current_step
from tests.support.provider import Pause, call, picture, say, thought
from tests.support.turns import kinds, on_every_protocol, opened

IMAGE_KEY = "image-key-77aa01"
HERO = call("generate_image", prompt="A loaf", path="src/assets/hero.jpg", shape="landscape")


@pytest.fixture
async def painting(settings, provider):
    images = {"image_base_url": f"{provider.url}/images/generations/", "image_model": "painter"}
    async with opened(
        settings, **images, image_api_key=type(settings.api_key)(IMAGE_KEY)
    ) as project:
        yield project


def tool_names(request):
    return [tool["name"] for tool in request["tools"]]


async def test_without_an_image_endpoint_there_is_no_such_tool(project, provider):
    provider.reply(HERO)
    provider.reply(say("Sorry."))
    turn = await project.send()
    assert "generate_image" not in tool_names(provider.requests[0])
    assert "no tool 'generate_image'" in turn.parts[1].result


async def test_a_generated_image_is_saved_in_the_format_of_its_path(painting, provider):
    provider.reply(thought("Paint"), HERO)
    provider.paint(pause=(pause := Pause()))
    provider.reply(say("Done."))
    await painting.begin()
    await painting.until(lambda t: t.open_call is None and current_step(t) == "Generating hero.jpg")
    pause.release()
    turn = await painting.ended()

    assert "generate_image" in tool_names(provider.requests[0])
    assert provider.image_requests == [
        {"model": "painter", "prompt": "A loaf", "size": "1536x1024"}
    ]
    assert provider.headers[1]["Authorization"] == f"Bearer {IMAGE_KEY}"
    saved = Image.open(io.BytesIO((await painting.previewed())["src/assets/hero.jpg"]))
    assert (saved.format, saved.size) == ("JPEG", (60, 40))
    assert (turn.has_activity, turn.show_chat_thought) == (True, False)


async def test_an_image_that_comes_as_a_link_is_fetched(painting, provider):
    provider.reply(HERO)
    provider.verbatim(200, json.dumps({"data": [{"url": "/files/1.png"}]}).encode())
    provider.verbatim(200, picture())
    provider.reply(say("Done."))
    assert (await painting.send()).parts[1].ok


@pytest.mark.parametrize(
    ("status", "body", "result"),
    [
        (401, {"error": {"message": f"Bad key {IMAGE_KEY}"}}, "SLOPWEB_IMAGE_API_KEY"),
        (400, {"error": {"message": "Blocked", "code": "moderation_blocked"}}, "Blocked"),
        (200, {"data": []}, "holds no image"),
        (200, {"data": [{"url": "file:///etc/hostname"}]}, "holds no image"),
        (200, {"data": [{"b64_json": base64.b64encode(b"<script>").decode()}]}, "not an image"),
    ],
)
async def test_a_failed_image_is_a_tool_error_and_the_turn_goes_on(
    painting, provider, status, body, result
):
    provider.reply(HERO)
    provider.verbatim(status, json.dumps(body).encode())
    provider.reply(say("I drew it in CSS."))
    turn = await painting.send()
    assert (turn.status, turn.parts[1].ok, turn.changes) == ("completed", False, [])
    assert result in turn.parts[1].result
    assert IMAGE_KEY not in json.dumps(provider.requests)


@pytest.mark.parametrize("path", ["../hero.png", "src/App.tsx", "src/App.tsx/a.png"])
async def test_a_bad_path_is_refused_before_any_money_is_spent(painting, provider, path):
    provider.reply(call("generate_image", prompt="A loaf", path=path))
    provider.reply(say("Oh."))
    assert not (await painting.send()).parts[1].ok
    assert provider.image_requests == []


@pytest.mark.parametrize(("status", "requests"), [(429, 2), (504, 1)])
async def test_an_image_is_asked_for_again_only_if_it_cannot_have_been_paid_for(
    painting, provider, status, requests
):
    provider.reply(HERO)
    provider.refuse(status, "Later")
    if requests > 1:
        provider.paint()
    provider.reply(say("Done."))
    await painting.send()
    assert len(provider.image_requests) == requests


async def test_a_link_that_breaks_does_not_have_the_image_made_again(painting, provider):
    provider.reply(HERO)
    provider.verbatim(200, json.dumps({"data": [{"url": "/files/1.png"}]}).encode())
    provider.verbatim(200, b"Cut", {"Content-Length": "100"})
    provider.reply(say("Sorry."))
    assert "may have been paid for" in (await painting.send()).parts[1].result


async def test_an_attached_and_then_a_generated_picture_is_edited(painting, provider):
    def edit(original):
        return call("generate_image", prompt="Bluer", path="public/blue.webp", edit=original)

    provider.reply(
        edit("my-logo.png"), edit("public/blue.webp"), edit("index.html"), edit("no.png")
    )
    provider.paint()
    provider.paint()
    provider.reply(say("Done."))
    turn = await painting.send(uploads=[await attach(painting, colour="red")])

    first, second = provider.image_requests
    attached = ("image.png", "image/png", picture(colour="red"))
    assert first == {"model": "painter", "prompt": "Bluer", "image": attached}
    assert second["image"][:2] == ("image.webp", "image/webp")
    assert [part.ok for part in turn.parts if part.type == "tool"] == [True, True, False, False]
    assert "src/assets/my-logo.png" not in await painting.files()
    comms = (await painting.studio.library.comms(OWNER, painting.id)).comms
    assert sum(one.url.endswith("/images/edits") for one in comms) == 2


async def attach(project, name="My Logo.PNG", **options):
    return await upload(project.studio.db, OWNER, name, picture(**options))


def images_in(request):
    """Each protocol has its own shape for one."""
    parts = (request.get("input") or request["messages"])[-1]["content"]
    for part in parts if isinstance(parts, list) else []:
        match part:
            case (
                {"type": "input_image", "image_url": str(data)}
                | {"type": "image_url", "image_url": {"url": data}}
                | {"type": "image", "source": {"media_type": "image/png", "data": data}}
            ):
                content = base64.b64decode(data.removeprefix("data:image/png;base64,"))
                yield Image.open(io.BytesIO(content))


@on_every_protocol
async def test_the_model_sees_an_attachment_and_the_app_does_not_get_it(project, provider):
    provider.reply(thought("Hm"), say("Teal."))
    turn = await project.send("Which colour?", uploads=[await attach(project, size=(3136, 100))])
    assert [image.size for image in images_in(provider.requests[0])] == [(1568, 50)]
    assert "src/assets/my-logo.png (3136 by 100)" in json.dumps(provider.requests[0])
    assert "src/assets/my-logo.png" not in await project.files()
    assert (turn.prompt, kinds(turn)) == ("Which colour?", ["thinking", "text"])


async def test_an_attachment_replaces_no_other_file(project, provider):
    provider.reply(say("Yes."))
    named = [("a.png", "red"), ("A.png", "blue"), ("a.png", "red"), ("../../图.tsx", "red")]
    turn = await project.send("", uploads=[await attach(project, n, colour=c) for n, c in named])
    assert [image.path.removeprefix("src/assets/") for image in turn.images] == [
        "a.png",
        "a-2.png",
        "image.png",
    ]


async def test_a_bad_attachment_stores_nothing(project):
    many = [await attach(project)] * (MAX_ATTACHMENTS + 1)
    for uploads, message in [(many, "at most 8"), ([Upload("a.png", "f" * 64)], "Attach it again")]:
        with pytest.raises(SlopwebError, match=message):
            await project.send(uploads=uploads)
    assert await project.studio.library.recent(OWNER, 1) == []


@on_every_protocol
async def test_a_text_only_model_is_named_and_the_project_goes_on(settings, provider):
    provider.objection = lambda request: (
        request["model"] == "test-model"
        and "base64" in json.dumps(request)
        and "No image support: this model does not support image input"
    )
    for text in ("One", "Two", "Three"):
        provider.reply(say(text))
    async with opened(settings) as project:
        turn = await project.send(uploads=[await attach(project)])
        assert (turn.answer, turn.parts[1].cause) == ("One", "text_only")
        assert turn.parts[1].content.startswith("test-model cannot see images.")
        assert "You cannot see" in json.dumps(provider.requests[1])
        assert kinds(await project.send()) == ["model_call", "text"]
    async with opened(settings, project, model="sighted") as project:
        await project.send()
    assert "base64" in json.dumps(provider.requests[-1])


@pytest.mark.parametrize(("most", "seen"), [(1, 1), (0, 0)])
async def test_refused_images_are_left_out_oldest_first(project, provider, most, seen):
    def count(request):
        return json.dumps(request).count("base64")

    provider.objection = lambda request: count(request) > most and "Too many images."
    for colour in ("red", "blue"):
        provider.reply(say("Yes."))
        turn = await project.send(uploads=[await attach(project, colour=colour)])
    assert (turn.status, count(provider.requests[-1])) == ("completed", seen)
    assert len(list(images_in(provider.requests[-1]))) == seen
    assert turn.parts[1].cause == ("retry" if seen else "text_only")
