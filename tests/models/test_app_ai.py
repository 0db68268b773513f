"""Chat Completions for apps, on every protocol."""

import asyncio
import base64
import json

import pytest

from slopweb.backend.names import AppDatabase
from slopweb.store.apps import projects
from slopweb.store.people import spending
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import Account
from tests.support.provider import Pause, call, picture, say, thought
from tests.support.turns import on_every_protocol

HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
TOOL = {"type": "function", "function": {"name": "rate", "parameters": {"type": "object"}}}


class Ai:
    def __init__(self, studio, project_id):
        self.studio, self.id = studio, project_id

    async def allow(self, tokens):
        await self.studio.app_settings.allow_ai(OWNER, self.id, tokens)

    async def used(self):
        return (await self.studio.app_settings.overview(OWNER, self.id)).tokens_today

    async def ask(self, messages=HELLO, **fields):
        body = json.dumps({"model": "any", "messages": messages, **fields}).encode()
        answer = await self.studio.app_ai.respond(AppDatabase(self.id, "published"), body)
        return await answer.whole()


@pytest.fixture
async def ai(studio):
    ai = Ai(studio, (await studio.db.write(projects.create, OWNER, "App", {})).id)
    await ai.allow(100_000)
    return ai


@on_every_protocol
async def test_an_answer_comes_whole_or_streamed_without_thoughts_and_is_counted(ai, provider):
    for _ in range(2):
        provider.reply(thought("Private"), say("A long enough answer."))
    whole, streamed = (await ai.ask()).body, (await ai.ask(stream=True)).body
    assert json.loads(whole)["choices"][0]["message"]["content"] == "A long enough answer."
    *events, done = [
        line.removeprefix("data: ") for line in streamed.decode().split("\n\n") if line
    ]
    deltas = [json.loads(event)["choices"][0]["delta"].get("content", "") for event in events]
    assert ("".join(deltas), done) == ("A long enough answer.", "[DONE]")
    assert b"Private" not in whole + streamed
    assert "Be brief." in json.dumps(provider.requests[0])
    tokens = 2 * json.loads(whole)["usage"]["total_tokens"]
    assert await ai.used() == await ai.studio.db.read(spending.today, OWNER) == tokens > 0


@on_every_protocol
async def test_tools_and_images_go_there_and_back(ai, provider):
    image = base64.b64encode(picture()).decode()
    part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{image}"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "Rate it"}, part]}]
    provider.reply(call("rate", stars=5))
    [choice] = json.loads((await ai.ask(messages, tools=[TOOL], tool_choice=TOOL)).body)["choices"]
    [made] = choice["message"]["tool_calls"]
    assert (choice["finish_reason"], made["function"]["arguments"]) == (
        "tool_calls",
        '{"stars": 5}',
    )

    provider.reply(say('```json\n{"ok": true}\n```'))
    messages += [
        choice["message"],
        {"role": "tool", "tool_call_id": made["id"], "content": "Saved"},
    ]
    reply = await ai.ask(messages, tools=[TOOL], response_format={"type": "json_object"})
    assert json.loads(reply.body)["choices"][0]["message"]["content"] == '{"ok": true}'
    assert all(text in json.dumps(provider.requests[1]) for text in (image, "Saved"))


@pytest.mark.parametrize("capped", ["app", "account"])
async def test_it_is_off_until_allowed_and_calls_at_once_cannot_pass_a_cap(ai, provider, capped):
    def cap_account(session):
        session.get_one(Account, OWNER).daily_tokens = 500 if capped == "account" else None

    await ai.studio.db.write(cap_account)
    await ai.allow(0)
    assert (await ai.ask()).status == 403
    await ai.allow(500 if capped == "app" else 10**9)
    provider.reply(pause := Pause(), say("Yes."))
    first = asyncio.create_task(ai.ask())
    await asyncio.to_thread(pause.reached.wait, 60)
    assert (await ai.ask()).status == 429
    pause.release()
    assert (await first).status == 200
    assert len(provider.requests) == 1


@pytest.mark.parametrize("stream", [False, True])
async def test_a_providers_refusal_costs_nothing_and_is_not_passed_on(ai, provider, stream):
    provider.refuse(401, "Wrong key for the account of Acme")
    reply = await ai.ask(stream=stream)
    assert (reply.status, b"Acme" in reply.body, await ai.used()) == (502, False, 0)


async def test_an_image_is_never_fetched(ai):
    part = {"type": "image_url", "image_url": {"url": "http://image.test/a.png"}}
    assert b"must be a data: URL" in (await ai.ask([{"role": "user", "content": [part]}])).body


async def test_an_apps_calls_are_part_of_its_projects_cost(ai, provider):
    await ai.studio.costs.set_prices(OWNER, "test-model", {"input": "0", "output": "125000"})
    provider.refuse(500, "Down")
    provider.reply(say("Hello."))
    for _ in range(2):
        await ai.ask()
    assert [str(one.cost) for one in (await ai.studio.costs.report(OWNER)).projects] == ["$1.00"]
