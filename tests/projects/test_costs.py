"""The test provider reports 9 tokens in, 4 of them cached, and 8 out."""

import json

import pytest

from slopweb.errors import SlopwebError
from slopweb.store.apps import purging
from slopweb.store.chat import pending, queue
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import DAY_MS, now_ms
from slopweb.trajectory.cost import UNKNOWN, Cost
from slopweb.web.credentials import Credential
from tests.support.commands import command
from tests.support.provider import Pause, call, say
from tests.support.turns import Project, on_both_databases, opened

PRICES = {"input": "10000", "cached": "5000", "output": "$22500"}
A_CALL = Cost(nanos=250_000_000)


def calls(count):
    return Cost(nanos=count * A_CALL.nanos)


@pytest.fixture
async def priced(project):
    await project.studio.costs.set_prices(OWNER, "test-model", PRICES)
    return project


@on_both_databases
async def test_turns_add_up_by_project_and_day_at_the_prices_of_their_time(priced, provider):
    provider.refuse(503, "Busy")
    provider.reply(call("list_files"))
    provider.reply(say("Done."))
    assert (await priced.send()).cost == calls(2)

    await priced.studio.costs.set_prices(OWNER, "test-model", {})
    provider.reply(say("Again."))
    await priced.send()
    assert [turn.cost for turn in (await priced.snapshot()).turns] == [calls(2), UNKNOWN]
    report = await priced.studio.costs.report(OWNER)
    assert [str(one.cost) for one in report.projects] == ["$0.50 + unknown"]
    assert list(report.days.values()) == [calls(2) + UNKNOWN]


async def test_a_summary_and_a_picture_count(settings, provider):
    async with opened(settings, image_base_url=provider.url, image_model="painter") as project:
        await project.studio.costs.set_prices(OWNER, "test-model", PRICES)
        await project.studio.costs.set_prices(OWNER, "painter", {"picture": "1"})
        provider.reply(say("First. " * 200))
        await project.send()
        provider.refuse(400, "prompt is too long: 9 tokens > 8 maximum")
        provider.reply(say("The summary."))
        provider.reply(call("generate_image", prompt="A loaf", path="public/loaf.png"))
        provider.paint()
        provider.reply(say("Done."))
        assert (await project.send()).cost == calls(3) + Cost(nanos=10**9)


async def test_a_call_under_way_has_no_cost_yet_and_a_stopped_one_an_estimate(priced, provider):
    provider.reply(say("Half", Pause()))
    await priced.begin()
    await priced.until(lambda turn: turn.answer)
    assert (await priced.studio.costs.report(OWNER)).total == Cost()
    assert str((await priced.stop()).cost).startswith("about $")


async def test_a_call_that_its_process_never_ended_is_unknown(priced, provider):
    provider.reply(say("Half", Pause()))
    provider.reply(say("Whole."))
    await priced.begin()
    await priced.until(lambda turn: turn.answer)
    await priced.studio.db.write(queue.adopt_orphans, -1000, (), serves=True)
    assert (await priced.ended()).cost == A_CALL + UNKNOWN


async def test_cost_stays_with_the_members_of_the_project_that_spent_it(priced, provider):
    studio = priced.studio
    provider.reply(say("Done."))
    await priced.send()
    token = await studio.sharing.create_link(OWNER, priced.id, includes_chat=True)
    guest = await studio.db.read(Credential.of_link(token).holder)
    seen = await studio.feed.snapshot(guest, priced.id)
    assert (seen.costs, seen.turns[0].cost) == ({}, None)
    _, history = await studio.downloads.export(OWNER, priced.id, "toml", with_history=False)
    assert b"cost" not in history

    copy = Project(studio, (await studio.library.duplicate(OWNER, priced.id)).id)
    assert (await copy.ended()).cost == UNKNOWN
    assert (await studio.costs.report(OWNER)).total == A_CALL


async def test_a_copied_turn_that_is_retried_keeps_its_unknown_part(priced, provider):
    await priced.studio.costs.set_limit(OWNER, "5")
    provider.reply(call("list_files"))
    provider.refuse(402, "No credit")
    await priced.send()
    copy = Project(priced.studio, (await priced.studio.library.duplicate(OWNER, priced.id)).id)
    provider.reply(call("read_file", path="index.html"))
    provider.reply(say("Done."))
    assert (await copy.retry(await copy.ended())).cost == calls(2) + UNKNOWN
    assert (await priced.studio.costs.report(OWNER)).total == calls(3)


async def test_a_member_sees_their_own_days_and_the_servers_owner_everyones(priced, provider):
    studio = priced.studio
    await studio.team.reset_password(OWNER, "a long password")
    member = await studio.team.join(await studio.team.invite(OWNER, ""), "Ann", "a long password")
    for _ in range(3):
        provider.reply(say("Done."))
    await priced.send()
    await studio.sharing.give_role(OWNER, priced.id, member.id, Role.EDITOR)
    await Project(studio, priced.id, member.id).send()
    await Project(studio, None, member.id).send()

    theirs, everyones = await studio.costs.report(member.id), await studio.costs.report(OWNER)
    assert (theirs.total, [one.cost for one in theirs.projects]) == (calls(2), [A_CALL, calls(2)])
    assert (everyones.total, [one.id for one in everyones.projects]) == (calls(3), [priced.id])


async def test_an_erased_projects_calls_stay_in_their_days(priced, provider):
    provider.reply(say("Done."))
    await priced.send()
    await priced.studio.library.delete(OWNER, priced.id)
    await priced.studio.db.write(purging.purge, now_ms() + 40 * DAY_MS)
    assert (await priced.studio.costs.report(OWNER)).total == A_CALL


async def decide(project, allows):
    answers = project.studio.answers
    await answers.decide(OWNER, project.id, await answers.open_wait(OWNER, project.id), allows)
    return await project.ended()


async def test_a_turn_pauses_at_each_limits_worth_also_in_another_process(settings, provider):
    for number in range(5):
        provider.reply(call("read_file", path="index.html", offset=number + 1))
    async with opened(settings) as project:
        await project.studio.costs.set_prices(OWNER, "test-model", PRICES)
        await project.studio.costs.set_limit(OWNER, "0.40")
        turn = await project.send()
        assert (turn.status, turn.cost) == ("waiting", calls(2))
        assert "$" not in str(await project.events())
    async with opened(settings, project) as project:
        turn = await decide(project, True)
        assert (turn.status, turn.cost) == ("waiting", calls(4))
        turn = await decide(project, False)
        assert (turn.status, len(provider.requests)) == ("stopped", 4)


async def test_a_pending_message_does_not_pass_the_limit(priced, provider):
    await priced.studio.costs.set_limit(OWNER, "0.20")
    provider.reply(pause := Pause(), call("list_files"))
    provider.reply(say("Blue it is."))
    await priced.begin()
    await priced.until(lambda turn: turn.calls)
    await priced.add("Make it blue")
    pause.release()
    await priced.until(lambda turn: turn.status == "waiting")
    assert await priced.studio.db.read(pending.due) == []
    assert (await decide(priced, True)).answer == "Blue it is."
    assert "Make it blue" in json.dumps(provider.requests[1])


async def test_a_limit_with_an_unknown_price_asks_once(project, provider):
    await project.studio.costs.set_limit(OWNER, "5")
    provider.reply(call("list_files"))
    provider.reply(call("read_file", path="index.html"))
    provider.reply(say("Done."))
    assert "price is unknown" in (await project.send()).waiting_for
    token = await project.studio.sharing.create_link(OWNER, project.id, includes_chat=True)
    guest = await project.studio.db.read(Credential.of_link(token).holder)
    assert "limit" not in str((await project.studio.feed.snapshot(guest, project.id)).turns)
    assert (await decide(project, True)).answer == "Done."


@pytest.mark.parametrize(
    ("model", "typed", "cause"),
    [
        ("other", PRICES, "Name one of these models: test-model at"),
        ("test-model", {"input": "1"}, "both input and output"),
        ("test-model", {"picture": "1"}, "makes no pictures"),
        ("test-model", {"input": "-1", "output": "1"}, "in US dollars"),
    ],
)
async def test_prices_that_cannot_be_used_are_refused(studio, model, typed, cause):
    with pytest.raises(SlopwebError, match=cause):
        await studio.costs.set_prices(OWNER, model, typed)


def test_the_commands_set_prices_and_show_cost(settings, provider):
    def run(*arguments):
        return command(*arguments, env=env).stdout

    env = {"SLOPWEB_HOME": str(settings.home), "SLOPWEB_CACHE": str(settings.cache)}
    env |= {"SLOPWEB_BASE_URL": provider.url, "SLOPWEB_MODEL": "m", "SLOPWEB_CHECKS": "off"}
    assert run("price").endswith(": unknown\n")
    assert "typed, input $0, output $31250" in run("price", "m", "--input=0", "--output=31250")
    provider.reply(say("Done."))
    built = json.loads(run("build", "Greet", "--json"))
    cost = {"usd": 0.25, "known_usd": 0.25, "is_estimate": False}
    assert built["turns"][0]["cost"] == cost
    assert "\nCost: $0.25\n" in run("show", built["project"])
    assert run("cost", built["project"]) == "Greet: $0.25\n  $0.25       Greet\n"
    report = json.loads(run("cost", "--limit", "2.50", "--json"))
    assert (report["days"][0]["cost"], report["limit_usd"]) == (cost, 2.5)

    for most, status in (("0.25", "waiting"), ("none", "completed")):
        run("cost", "--limit", "5" if status == "waiting" else "0.01")
        provider.reset()
        provider.reply(call("list_files"))
        provider.reply(say("Done."))
        built = json.loads(run("build", "Look", "--max-cost", most, "--json"))
        assert built["turns"][0]["status"] == status
