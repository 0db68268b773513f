"""Schedules, and the requests that SQL makes."""

from datetime import UTC, datetime

import pytest

from slopweb.backend.schedules import Job
from slopweb.studio import Studio
from tests.support.backends import NOTES, migration, serving, until

TICKS = """
create extension if not exists pg_cron with schema extensions;
select cron.schedule('tick', '1 second', $$insert into notes (body) values ('Tick')$$);
select cron.schedule('broken', '1 second', 'select 1 / 0');
"""
CALLS = """
select cron.schedule('daily', '1 second', $$
  select net.http_post(
    url := 'https://abcdefgh.supabase.co/functions/v1/work', body := '{"n": 1}',
    headers := '{"Authorization": "Bearer the old key"}'
  )$$);
"""
WORK = """
const isSchedule = req.headers.get("authorization") === `Bearer ${env.SUPABASE_SERVICE_ROLE_KEY}`;
const tried = (request) => request.then((reply) => reply.status, () => "refused");
const ai = { method: "POST", headers: { Authorization: `Bearer ${env.LOVABLE_API_KEY}` },
  body: '{"messages": [{"role": "user", "content": "Hi"}]}' };
console.log(isSchedule, await req.text(), await tried(fetch("OUTSIDE")),
  await tried(fetch("https://ai.gateway.lovable.dev/v1/chat/completions", ai)));
return new Response();
"""


@pytest.mark.parametrize(
    ("schedule", "latest", "following"),
    [
        ("0 8 * * *", "02-26 08:00", "02-27 08:00"),
        ("*/15 * * * *", "02-27 07:45", "02-27 08:00"),
        ("0 9 * * mon", "02-22 09:00", "03-01 09:00"),
        ("0 0 $ * *", "01-31 00:00", "02-28 00:00"),
    ],
)
def test_ticks(schedule, latest, following):
    now = datetime(2027, 2, 27, 7, 45, 0, 1000, UTC)
    ticks = Job(1, "", schedule, "", True, now).ticks_around(now)
    assert [f"{tick:%m-%d %H:%M}" for tick in ticks] == [latest, following]


async def test_each_tick_runs_once_however_many_processes_there_are(app, studio):
    async def has_ticked():
        return len(await app.bodies()) >= 3

    data = await (await app.create(NOTES, TICKS)).data()
    async with Studio(studio.settings).open():
        await until(has_ticked)
    await app.sql("update cron.job set active = false")
    counts = "select (select count(*) from notes), count(distinct tick) from cron.job_run_details"
    [[rows, ticks]] = await app.sql(f"{counts} where jobid = 1")
    assert 3 <= int(rows) <= int(ticks)
    _, broken = await data.schedules.listed()
    assert "division by zero" in broken["runs"][-1]["said"]


async def test_a_function_is_called_with_the_service_key_and_a_preview_only_rehearses(
    app, studio, allowed_site, provider
):
    await app.create(NOTES, CALLS, files=serving("work", WORK.replace("OUTSIDE", allowed_site.url)))
    await app.data()
    assert (await until(app.logged))[0] == 'true {"n": 1} refused refused'
    await app.sql("update cron.job set active = false")
    await app.publish()
    assert (await until(lambda: app.logged("published")))[0] == 'true {"n": 1} 200 403'
    await studio.publishing.unpublish(app.account_id, app.id)

    schedules = (await app.data()).schedules
    await schedules.run_now("daily")
    assert 'true {"n": 1} 200 403' in await app.logged()
    assert (await schedules.listed())[0]["runs"][0]["said"].endswith("/work answered 200.")


async def test_a_trigger_calls_a_function_and_a_visitor_cannot(app):
    trigger = """
    create function tell() returns trigger language plpgsql security definer as $$
    begin perform net.http_post('/functions/v1/told', to_jsonb(new.body)); return null; end $$;
    create trigger tell after insert on notes for each row execute function tell();
    create function try() returns bigint language sql as $$ select net.http_get('/') $$;"""
    told = serving("told", "console.log(await req.json()); return new Response();")
    await app.create(NOTES, trigger, files=told)
    await app.request("/rest/v1/notes", "POST", json={"body": "New"})
    assert await until(app.logged) == ["New"]
    assert "permission denied" in (await app.request("/rest/v1/rpc/try", "POST", json={})).text


async def test_a_line_that_never_comes_is_refused(app, provider):
    [step] = await app.turn(provider, migration("select cron.schedule('late', '0 25 * * *', '')"))
    assert "would never run" in step.result


async def test_restored_data_does_not_run_a_tick_again(app):
    data = await (await app.create(NOTES, "select cron.schedule('a', '@yearly', '')")).data()
    await data.run_sql("delete from notes")
    before = datetime.now(UTC)
    await data.restore((await data.snapshots())[0].database.copy)
    assert (await data.schedules.jobs())[0].changed_at > before
