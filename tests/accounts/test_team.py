import asyncio

import pytest
from sqlmodel import select, update

from slopweb.accounts import passwords
from slopweb.errors import SlopwebError
from slopweb.store import tables
from slopweb.store.people import access, accounts, shares, sign_in_attempts
from slopweb.store.people.access import NotAllowedError, Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.sign_in_attempts import TooManyGuessesError
from slopweb.store.people.tokens import hashed
from slopweb.ui.state.people import tokens_in
from tests.support.provider import Pause, call, raw_call, say
from tests.support.turns import Project

PASSWORD = "a long password"


@pytest.fixture
async def team(studio):
    await studio.team.change_account(OWNER, "Olga", password=PASSWORD, current="", browser="")
    return studio.team


@pytest.fixture
async def ben(team):
    return (await team.join(await team.invite(OWNER, ""), "Ben", PASSWORD)).id


async def test_only_an_argon2_hash_is_stored_and_a_name_is_read_loosely(studio, team, ben):
    assert (await studio.db.read(accounts.get, ben)).password_hash.startswith("$argon2id$")
    assert (await team.authenticate(" ＢEN ", PASSWORD, "here")).id == ben  # noqa: RUF001
    for name, password in [("Ben", PASSWORD + " "), ("Nobody", PASSWORD), ("", ""), ("\0", "a")]:
        with pytest.raises(SlopwebError, match="do not match"):
            await team.authenticate(name, password, "here")


async def test_a_real_hash_takes_64_mb_and_three_passes(quick_hashes, monkeypatch):
    monkeypatch.setattr(passwords, "_ARGON2", quick_hashes)
    stored = await passwords.new_hash(PASSWORD)
    assert stored.startswith("$argon2id$v=19$m=65536,t=3,")
    assert await passwords.matches(PASSWORD, stored)


async def test_nobody_is_invited_before_the_owner_has_a_password(studio):
    with pytest.raises(SlopwebError, match="password first"):
        await studio.team.invite(OWNER, "")


async def test_an_invitation_makes_one_account_however_many_try_at_once(team):
    token = await team.invite(OWNER, "")
    for name, password, cause in [
        ("", PASSWORD, "name needs"),
        ("Owner", PASSWORD, "kept for"),
        ("A", "short", "password needs"),
    ]:
        with pytest.raises(SlopwebError, match=cause):
            await team.join(token, name, password)
    joins = (team.join(token, name, PASSWORD) for name in "ABC")
    outcomes = await asyncio.gather(*joins, return_exceptions=True)
    assert sum(isinstance(outcome, tables.Account) for outcome in outcomes) == 1
    assert len((await team.roster(OWNER)).others) == 1


async def test_an_old_invitation_is_refused(studio, team):
    token = await team.invite(OWNER, "")
    await studio.db.write(lambda s: s.exec(update(tables.Invite).values(expires_at_ms=1)))
    with pytest.raises(SlopwebError, match="expired"):
        await team.join(token, "Late", PASSWORD)


async def test_guesses_made_at_once_are_limited_and_lock_nobody_out_elsewhere(studio, team):
    tries = (team.authenticate("Olga", f"guess {n}", "there") for n in range(12))
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert sum(isinstance(outcome, TooManyGuessesError) for outcome in outcomes) == 7
    with pytest.raises(TooManyGuessesError, match="15 minutes"):
        await team.authenticate("Olga", PASSWORD, "there")
    assert (await team.authenticate("Olga", PASSWORD, "here")).id == OWNER

    earlier = tables.Guess.at_ms - sign_in_attempts.WINDOW_MS
    await studio.db.write(lambda s: s.exec(update(tables.Guess).values(at_ms=earlier)))
    assert (await team.authenticate("Olga", PASSWORD, "there")).id == OWNER


@pytest.mark.parametrize(
    ("login", "source", "limit"), [("name {}", "there", 20), ("olga", "source {}", 100)]
)
async def test_neither_new_names_nor_new_sources_give_endless_guesses(studio, login, source, limit):
    def guess(session, numbers):
        for number in numbers:
            sign_in_attempts.make(session, login.format(number), source.format(number))

    await studio.db.write(guess, range(limit))
    with pytest.raises(TooManyGuessesError):
        await studio.db.write(guess, [limit])


async def test_a_new_password_needs_the_old_one_and_signs_other_browsers_out(studio, team):
    for browser in ("this", "that"):
        await studio.db.write(accounts.sign_in, await team.find(None), browser)
    new = {"password": "another password", "browser": "this"}
    with pytest.raises(SlopwebError, match="current password"):
        await team.change_account(OWNER, "Olga", current="wrong", **new)
    await team.change_account(OWNER, "Olga", current=PASSWORD, **new)
    assert await studio.db.read(lambda s: s.exec(select(tables.SignIn.token_hash)).all()) == [
        "this"
    ]
    assert (await team.authenticate("Olga", "another password", "here")).id == OWNER


async def test_a_cap_ends_a_turn_refuses_the_next_and_is_each_members_own(
    studio, team, ben, provider, project
):
    await team.cap(OWNER, ben, 1000)
    his = Project(studio, account_id=ben)
    provider.reply(call("list_files"), tokens=600)
    provider.reply(call("list_files"), tokens=600)
    turn = await his.send()
    assert (turn.status, len(provider.requests)) == ("failed", 2)
    assert "Ben has reached the limit of 1,000 tokens a day" in turn.error
    for refused in (his.begin, lambda: his.retry(turn), Project(studio, account_id=ben).begin):
        with pytest.raises(SlopwebError, match="limit"):
            await refused()

    await studio.sharing.give_role(ben, his.id, OWNER, Role.EDITOR)
    provider.reply(say("Done."))
    assert (await Project(studio, his.id).retry(turn)).status == "completed"
    roster = await team.roster(OWNER)
    assert (roster.me.tokens_today, roster.others[0].tokens_today) == (17, 1216)

    yesterday = tables.Spending.day - 1
    await studio.db.write(lambda s: s.exec(update(tables.Spending).values(day=yesterday)))
    provider.reply(say("Good morning."))
    assert (await his.send()).status == "completed"


async def test_a_password_that_is_reset_while_it_is_checked_signs_nobody_in(studio, team):
    checked = await team.authenticate("Olga", PASSWORD, "there")
    await team.reset_password(OWNER, "another password")
    await studio.db.write(accounts.sign_in, checked, "browser")
    assert await studio.db.read(accounts.signed_in, "browser") is None


async def test_a_capped_member_runs_one_turn_at_a_time(studio, team, ben, provider):
    await team.cap(OWNER, ben, 1000)
    provider.reply(pause := Pause())
    await (first := Project(studio, account_id=ben)).begin()
    await first.add("And this")
    with pytest.raises(SlopwebError, match="one turn at a time"):
        await Project(studio, account_id=ben).begin()
    await first.stop()
    pause.release()


async def test_a_stopped_call_counts_too(studio, team, provider, project):
    written = '{"content": "' + "code " * 3500, '", "path": "a.ts"}'
    provider.reply(raw_call("write_file", *written), say("Well", pause := Pause()))
    await project.begin("word " * 3500)
    await project.until(lambda turn: turn.phase == "answering")
    await project.stop()
    pause.release()
    assert 10_000 < (await team.roster(OWNER)).me.tokens_today < 15_000


async def test_a_removed_member_leaves_their_work_and_keeps_no_way_in(studio, team, ben, provider):
    his = Project(studio, account_id=ben)
    provider.reply(pause := Pause())
    await his.begin()
    token = await studio.sharing.create_link(ben, his.id, includes_chat=True)
    key = (await his.snapshot()).project_access.preview_key
    with pytest.raises(NotAllowedError):
        await team.remove(ben, OWNER)
    with pytest.raises(SlopwebError, match="cannot be removed"):
        await team.remove(OWNER, OWNER)

    await team.remove(OWNER, ben)
    inherited = Project(studio, his.id)
    assert (await inherited.ended()).status == "stopped"
    pause.release()
    assert (await inherited.snapshot()).extras.names[ben] == "Ben"
    assert await studio.db.read(access.by_preview_key, key) is None
    assert await studio.db.read(shares.guest, hashed(token)) is None
    assert (await team.join(await team.invite(OWNER, ""), "Ben", PASSWORD)).id != ben


@pytest.mark.parametrize(
    ("typed", "tokens"),
    [
        ("", None),
        ("0", 0),
        ("500,000", 500_000),
        ("1.500.000", 1_500_000),
        ("0.250 M", 250_000),
        (" 1.5 M", 1_500_000),
    ],
)
def test_a_cap_is_read_as_people_write_it(typed, tokens):
    assert tokens_in(typed) == tokens


@pytest.mark.parametrize("typed", ["-1", "lots", "1,5m", "1.5", "9" * 30])
def test_a_doubtful_cap_is_refused(typed):
    with pytest.raises(SlopwebError, match="number of tokens"):
        tokens_in(typed)
