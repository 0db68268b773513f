"""What a check means for a turn, for publishing and on the command line."""

import asyncio
import json

import pytest

from slopweb.inspection.findings import Report
from slopweb.inspection.inspector import Inspector
from slopweb.projects.publishing import FailedCheckError
from slopweb.store.apps import images, projects
from slopweb.store.people.access import NoSuchProjectError, NotAllowedError
from slopweb.store.people.accounts import OWNER
from slopweb.ui.texts import Texts
from slopweb.ui.views import turn_view
from tests.inspection.apps import ADD_A_TASK, HOME, TASKS, app, page
from tests.projects.test_exchange import exported, imported
from tests.support.provider import call, say
from tests.support.turns import Project, kinds, opened

CRASH = page("<p>{rows.map(String)}</p>", "const rows: any = undefined;")
SCENARIO = "scenarios/add-a-task.scenario.json"


def write(text, path=HOME):
    return call("write_file", path=path, content=text)


def card(turn):
    view = turn_view(turn, Texts())
    return view.title, view.verdict, view.cautions


async def test_a_problem_goes_back_to_the_model_and_only_its_last_answer_stays(project, provider):
    for reply in (write(CRASH), say("Done!"), write(TASKS), say("It lists tasks.")):
        provider.reply(reply)
    turn = await project.send("Make me a task list.")
    assert (turn.status, turn.answer) == ("completed", "It lists tasks.")
    assert card(turn) == ("Made a task list", "Checked", [])
    failed, passed = (part for part in turn.parts if part.type == "check")
    assert (failed.ok, passed.ok) == (False, True)
    assert f"{HOME}:5: TypeError" in json.dumps(provider.requests[2]["input"][-1])

    copy, _ = await imported(project.studio, await exported(project, "zip", with_history=True))
    assert (await copy.snapshot()).turns[0].check == passed
    assert await project.studio.db.read(images.view, OWNER, passed.screenshots[0].hash)


async def test_a_problem_that_remains_fails_the_turn_and_stops_publishing(project, provider):
    for reply in (write(CRASH), say("Done!"), say("Really done!")):
        provider.reply(reply)
    turn = await project.send()
    assert (turn.status, card(turn)[1]) == ("failed", "Check failed")
    assert f"fails its check: {HOME}:5: TypeError" in turn.error
    assert turn.answer == ""

    provider.reply(say("The list is undefined."))
    question = await project.send("Why is it broken?")
    assert (question.status, kinds(question)) == ("completed", ["model_call", "text"])

    publishing = project.studio.publishing
    with pytest.raises(FailedCheckError):
        await publishing.publish(OWNER, project.id, 1)
    assert (await publishing.of(OWNER, project.id)).site is None
    await publishing.publish(OWNER, project.id, 1, anyway=True)
    assert (await publishing.of(OWNER, project.id)).site.live == 1


async def test_a_problem_that_an_app_came_with_is_a_warning(studio, provider):
    wide = page('<p className="w-[600px]">Wide</p>')
    made = await studio.db.write(projects.create, OWNER, "Brought", app(wide))
    provider.reply(write(f"// A note.\n{wide}"))
    provider.reply(say("Noted."))
    turn = await Project(studio, made.id).send()
    assert (turn.status, turn.check.ok) == ("completed", True)
    assert f"came with 1 problem: {HOME}:6: The page scrolls sideways" in card(turn)[2][0]


async def test_without_a_browser_a_turn_never_looks_checked(settings, provider):
    provider.reply(write(TASKS))
    provider.reply(say("Done."))
    async with opened(settings, chromium="/no/such/browser") as project:
        turn = await project.send()
    assert (turn.status, turn.check.ok, card(turn)[1]) == ("completed", False, "Not checked")
    assert "SLOPWEB_CHROMIUM names no program" in card(turn)[2][0]


async def test_a_check_that_a_shutdown_interrupts_is_made_again_without_a_model_call(
    settings, provider, monkeypatch
):
    provider.reply(write(TASKS))
    provider.reply(say("Done."))
    monkeypatch.setattr(Inspector, "check", lambda *_: asyncio.Event().wait())
    async with opened(settings) as project:
        await project.begin()
        await project.until(lambda turn: turn.phase == "checking")
    monkeypatch.setattr(Inspector, "check", lambda *_: asyncio.sleep(0, Report(pages=("/",))))
    async with opened(settings, project) as project:
        turn = await project.ended()
    assert (turn.status, turn.answer, turn.check.pages) == ("completed", "Done.", ("/",))
    assert len(provider.requests) == 2


async def test_stop_ends_a_check_and_the_next_one_works(project, provider):
    slow = page("<p>Hi</p>", "useEffect(() => void setTimeout(() => {}, 1900), []);")
    provider.reply(write(slow))
    provider.reply(say("Done."))
    await project.begin()
    await project.until(lambda turn: turn.phase == "checking")
    assert card(await project.stop())[1] == "Not checked"
    assert (await project.studio.checks.run(OWNER, project.id)).ok


async def test_a_kept_scenario_catches_a_later_change_until_it_is_dropped(project, provider):
    provider.reply(write(TASKS), call("use_app", steps=ADD_A_TASK, keep_as="Add a task"))
    provider.reply(say("Done."))
    first = await project.send()
    assert (first.check.scenarios, card(first)[2]) == (("Add a task",), [])
    assert 'button \\"Add task\\"' in json.dumps(provider.requests[-1])
    assert "data:image/jpeg" in json.dumps(provider.requests[-1])
    files = await project.files()
    assert {"scenarios/steps.js", "playwright.config.js", SCENARIO} <= files.keys()
    assert "@playwright/test" in json.loads(files["package.json"])["devDependencies"]

    provider.reply(write(TASKS.replace("Add task", "New task")))
    provider.reply(say("Renamed."))
    provider.reply(call("delete_file", path=SCENARIO))
    provider.reply(say("Renamed, and dropped its scenario."))
    second = await project.send("Rename the button")
    complaint = json.dumps(provider.requests[-2]["input"][-1])
    assert "fails at step 2" in complaint
    assert 'The page has: button \\"New task\\"' in complaint
    assert card(second) == ("Renamed the button", "Checked", ["Dropped the scenario “Add a task”."])

    checks = project.studio.checks
    await project.studio.editor.undo(OWNER, project.id, 2)
    assert (await checks.run_scenario(OWNER, project.id, "Add a task")).ok
    with pytest.raises((NotAllowedError, NoSuchProjectError)):
        await checks.run("a stranger", project.id)
    await checks.delete_scenario(OWNER, project.id, "add-a-task")
    assert await checks.scenarios(OWNER, project.id) == []


async def test_a_model_that_cannot_see_is_sent_one_screenshot_at_most(project, provider):
    def objection(request):
        return "data:image" in json.dumps(request) and "This model does not support image input."

    provider.objection = objection
    for reply in (call("use_app", steps=[]), call("use_app", steps=[]), say("It is empty.")):
        provider.reply(reply)
    turn = await project.send("What does it show?")
    assert turn.answer == "It is empty."
    assert sum(map(bool, map(objection, provider.requests))) == 1
    assert [len(part.result_images) for part in turn.parts if part.type == "tool"] == [1, 1]


async def test_a_run_that_fails_is_not_kept_and_a_plan_keeps_none(studio, provider):
    home = page("<button onClick={() => (null as any).save()}>Save</button>")
    made = await studio.db.write(projects.create, OWNER, "Brought", app(home))
    click = [{"action": "click", "target": "Save"}]
    provider.reply(call("use_app", steps=click, keep_as="Save"), call("use_app", steps=click))
    provider.reply(say("It crashes."))
    plan = await Project(studio, made.id).send("Does it work?", mode="plan")
    refused, used = (part for part in plan.parts if part.type == "tool")
    assert "Plan mode cannot" in refused.result
    assert f'Step 1, click "Save", failed. {HOME}:5: TypeError' in used.result

    provider.reply(call("use_app", steps=click, keep_as="Save"))
    provider.reply(say("It crashes."))
    turn = await Project(studio, made.id).send("Does it work?")
    assert (turn.status, turn.changes, turn.has_activity) == ("completed", [], False)


async def test_the_demo_passes_its_check(studio):
    lease = await studio.prompts.start_demo(OWNER)
    turn = await Project(studio, lease.project_id).ended()
    assert card(turn) == ("A calm habit tracker", "Checked", [])
    assert turn.check.pages == ("/", "/history")
