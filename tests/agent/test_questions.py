"""The model asks the user, who answers in the browser or at a terminal, or skips."""

import json

import pytest

from slopweb.cli import asking
from slopweb.errors import SlopwebError
from slopweb.store.people import shares
from slopweb.store.people.access import NoSuchProjectError, NotAllowedError, Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.tokens import hashed
from slopweb.ui import views
from slopweb.ui.texts import Texts
from tests.agent.test_declarations import as_guest, imported_again, step_of
from tests.support.commands import command
from tests.support.provider import call, say
from tests.support.server import environment
from tests.support.turns import kinds, on_every_protocol

QUESTIONS = [
    {"question": "Who is it for?", "options": ["Guests", "Staff"]},
    {"question": "Which days?", "options": ["Mon", "Tue", "Wed"], "multiple": True},
    {"question": "What is it called?"},
]
ASK = call("ask_user", questions=QUESTIONS)


async def ask(project, provider, **options):
    provider.reply(ASK)
    provider.reply(say("Thanks."))
    await project.send(**options)
    return await project.studio.answers.open_wait(OWNER, project.id)


async def reply(project, wait, *answers):
    await project.studio.answers.reply(OWNER, project.id, wait, answers)
    return await project.ended()


def last_result(provider):
    return provider.requests[-1]["input"][-1]["output"]


@on_every_protocol
async def test_the_answers_reach_the_model_and_stay_in_the_chat(project, provider):
    turn = await reply(project, await ask(project, provider, mode="plan"), "Staff", "Mon", " Zoë ")
    said = "Who is it for?\n→ Staff\n\nWhich days?\n→ Mon\n\nWhat is it called?\n→ Zoë"
    assert (turn.status, turn.answer, turn.has_activity) == ("completed", "Thanks.", False)
    assert json.dumps(provider.requests[-1]).count(json.dumps(said)[1:-1]) == 1
    assert [part.content for part in turn.parts if part.type == "message"] == [said]
    assert kinds(await imported_again(project)) == kinds(turn)


async def test_a_skipped_question_is_left_to_the_model(project, provider):
    await reply(project, await ask(project, provider), "", "Tue")
    assert "Who is it for?" not in last_result(provider)
    assert "→ Tue\n\nThe rest is left to you. Choose" in last_result(provider)


async def test_skipping_all_adds_nothing_to_the_chat(project, provider):
    turn = await reply(project, await ask(project, provider))
    assert last_result(provider).startswith("The user gave no answer. Choose")
    assert "message" not in kinds(turn)


@pytest.mark.parametrize("questions", [[], QUESTIONS * 2, [{"question": " "}]])
async def test_no_question_or_too_many_is_an_error_for_the_model(project, provider, questions):
    provider.reply(call("ask_user", questions=questions))
    provider.reply(say("Sorry."))
    assert step_of(await project.send()).result.startswith("Error: Bad arguments. questions")


async def test_a_bad_answer_leaves_the_turn_waiting(project, provider):
    wait, answers = await ask(project, provider), project.studio.answers
    with pytest.raises(SlopwebError, match="only 3 questions"):
        await reply(project, wait, *"abcd")
    with pytest.raises(SlopwebError, match="at most 10,000"):
        await reply(project, wait, "a" * 10_001)
    with pytest.raises(SlopwebError, match="needs no yes or no"):
        await answers.decide(OWNER, project.id, wait, True)
    assert await answers.open_wait(OWNER, project.id) == wait


async def test_a_late_answer_does_not_go_to_the_next_question(project, provider):
    provider.reply(ASK, call("ask_user", questions=["And the colour?"]))
    await project.send()
    first = await project.studio.answers.open_wait(OWNER, project.id)
    assert (await reply(project, first, "Staff")).waiting_for == "And the colour?"
    with pytest.raises(SlopwebError, match="no longer waiting"):
        await reply(project, first, "Guests")
    with pytest.raises(SlopwebError, match="no longer waiting"):
        await project.studio.answers.open_wait(OWNER, project.id, first.seq)


async def test_a_secret_in_an_answer_reaches_neither_the_model_nor_the_chat(project, provider):
    wait = await ask(project, provider)
    await project.studio.app_settings.set_secret(OWNER, project.id, "PAY_KEY", "pay-0123456789")
    turn = await reply(project, wait, "Use pay-0123456789")
    assert "0123456789" not in repr(turn) + json.dumps(provider.requests)


async def test_only_editors_answer_and_guests_read_the_questions(project, provider):
    wait, studio = await ask(project, provider), project.studio
    await studio.team.reset_password(OWNER, "a long password")
    member = (
        await studio.team.join(await studio.team.invite(OWNER, ""), "M", "a long password")
    ).id
    link = await studio.sharing.create_link(OWNER, project.id, includes_chat=True)
    await studio.sharing.give_role(OWNER, project.id, member, Role.VIEWER)
    for reader in (member, await studio.db.read(shares.guest, hashed(link))):
        with pytest.raises((NotAllowedError, NoSuchProjectError)):
            await studio.answers.open_wait(reader, project.id)
    assert "Which days?" in views.turn_view(await as_guest(project), Texts()).waiting_for
    await studio.sharing.give_role(OWNER, project.id, member, Role.EDITOR)
    await studio.answers.reply(member, project.id, wait, ["Staff"])
    assert [p.author for p in (await project.ended()).parts if p.type == "message"] == [member]


@pytest.fixture
def env(provider, tmp_path):
    provider.reply(ASK)
    provider.reply(say("Thanks."))
    return environment(tmp_path / "home", provider)


def test_without_a_terminal_the_model_is_told_to_choose(provider, env):
    built = command("build", "A page", env=env)
    assert (built.returncode, built.stdout) == (0, "Thanks.\n")
    assert "Choose what suits" in last_result(provider)


def test_without_a_terminal_a_model_that_only_asks_is_left_waiting(provider, tmp_path):
    for _ in range(5):
        provider.reply(ASK)
    built = command("build", "A page", env=environment(tmp_path / "home", provider))
    assert (built.returncode, len(provider.requests)) == (1, 4)
    assert "To go on: slopweb answer" in built.stderr


def test_a_terminal_takes_numbers_or_words(provider, env, monkeypatch):
    monkeypatch.setattr(asking, "has_terminal", lambda: True)
    built = command("build", "A page", env=env, input="2\n1, 3\n7\n")
    assert (built.returncode, "  2. Staff" in built.stderr) == (0, True)
    answers = [line for line in last_result(provider).splitlines() if line.startswith("→")]
    assert answers == ["→ Staff", "→ Mon; Wed", "→ 7"]


def test_leaving_the_terminal_keeps_the_wait_for_the_answer_command(provider, env, monkeypatch):
    monkeypatch.setattr(asking, "has_terminal", lambda: True)
    built = command("build", "A page", "--json", env=env, input="")
    project = json.loads(built.stdout)["project"]
    assert (built.returncode, f"slopweb answer {project}" in built.stderr) == (1, True)
    assert command("answer", project, "Guests", env=env).stdout == "Thanks.\n"
    assert "→ Guests" in last_result(provider)
    assert "No turn of this project is waiting" in command("answer", project, env=env).stderr
