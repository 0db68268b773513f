"""Two web processes and two workers, which share PostgreSQL and Redis and no folder."""

import json
import signal
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from redis import Redis as RedisClient

from slopweb.store.apps import files, projects
from slopweb.store.chat import log
from slopweb.store.engine.postgres import Postgres
from slopweb.store.people.accounts import OWNER
from tests.support.provider import Pause, say, thought, write_app
from tests.support.server import KEY, Server, Worker, environment
from tests.support.services import PASSWORD, Redis, eventually
from tests.ui.workspace import Workspace


@pytest.fixture(scope="module")
def site(tmp_path_factory, shared_provider, postgres):
    folder, url = tmp_path_factory.mktemp("cluster"), postgres.new_database(migrated=False)
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        shared = {"SLOPWEB_DATABASE_URL": url, "SLOPWEB_REDIS_URL": redis.url, "SLOPWEB_LEASE": "3"}

        def begin(kind, name):
            return stack.enter_context(kind(environment(folder / name, shared_provider) | shared))

        workers = [begin(Worker, "worker-1"), begin(Worker, "worker-2")]
        webs = [begin(Server, "web-1"), begin(Server, "web-2")]
        yield SimpleNamespace(webs=webs, workers=workers, begin=begin, redis=redis, url=url)
    for path in folder.glob("*.log"):
        lines = path.read_text()
        assert all(json.loads(line)["level"] for line in lines.splitlines())
        assert not any(secret in lines for secret in (KEY, PASSWORD, webs[0].link[-20:]))


@pytest.fixture
def ui(page, site, provider):
    return Workspace(page, site.webs[0].link)


def on_the_other(site, url):
    return url.replace(*(web.origin for web in site.webs))


def health(web):
    response = web.request("http://10.1.2.3/healthz")
    body = response.json()
    assert body.pop("children").keys() >= {"bundler"}
    return response.status_code, body


def holder(site, ui):
    return next(one for one in site.workers if ui.project_id in one.log.read_text())


def test_a_guest_on_one_follows_a_turn_begun_on_the_other(new_context, site, ui, provider):
    ui.build(provider, write_app("One"))
    guest = Workspace(new_context().new_page(), on_the_other(site, ui.share(chat=True)))
    expect(guest.app.get_by_role("heading")).to_have_text("One")
    ui.page.keyboard.press("Escape")
    provider.reply(say("Live ", pause := Pause(), "text."), write_app("Two"))
    provider.reply(say("Done."))
    ui.send("Again", until="running")
    expect(guest.turns.last).to_contain_text("Live")
    pause.release()
    expect(guest.app.get_by_role("heading")).to_have_text("Two")
    guest.expect_status("completed")
    assert not any("A turn runs" in web.log.read_text() for web in site.webs)
    assert health(site.webs[1]) == (
        200,
        {"status": "ok", "database": "ok", "redis": "ok", "workers": 2},
    )


@pytest.mark.no_preview
def test_stop_crosses_processes_and_one_cookie_is_good_for_all(context, site, ui, provider):
    provider.reply(say("Going ", Pause()))
    ui.send(until="running")
    other = Workspace(context.new_page(), on_the_other(site, ui.page.url))
    expect(other.turns).to_contain_text("Going")
    other.stop_button.click()
    ui.expect_status("stopped")


@pytest.mark.no_preview
def test_a_frozen_worker_that_wakes_late_cannot_write(site, ui, provider):
    provider.reply(say("Late ", pause := Pause()), write_app("Too late"))
    ui.send(until="running")
    expect(ui.turns).to_contain_text("Late")
    provider.reply(write_app("In time"))
    provider.reply(say("Done."))
    (frozen := holder(site, ui)).process.send_signal(signal.SIGSTOP)
    try:
        ui.expect_status("completed")
        with closing(Postgres(site.url)) as db:
            before = db.run(db.engine, lambda s: log.events_after(s, ui.project_id, 0))
            pause.release()
            frozen.process.send_signal(signal.SIGCONT)
            eventually(lambda: "taken from this process" in frozen.log.read_text())
            assert db.run(db.engine, lambda s: log.events_after(s, ui.project_id, 0)) == before
            previewed = db.run(db.engine, lambda s: files.previewed(s, ui.project_id))
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert b"In time" in previewed["src/App.tsx"]


def test_an_open_tab_outlasts_outages_of_postgres_and_redis(site, ui, provider, postgres):
    provider.reply(say("Going ", pause := Pause(), "on."))
    provider.reply(say("Going on."))
    ui.send(until="running")
    expect(ui.turns).to_contain_text("Going")
    postgres.stop()
    try:
        pause.release()
        assert health(site.webs[0]) == (503, {"status": "down", "database": "down", "redis": "ok"})
        assert site.webs[0].request(ui.page.url).status_code == 503
    finally:
        postgres.start()
    ui.expect_status("completed")
    expect(ui.turns).to_contain_text("Going on.")

    provider.reset()
    with RedisClient.from_url(site.redis.url) as redis:
        assert redis.keys("*workspace_state")
    site.redis.stop()
    try:
        with closing(Postgres(site.url)) as db:
            db.run(db.writing, lambda s: projects.update(s, OWNER, ui.project_id, title="Renamed"))
        eventually(lambda: site.webs[0].log.read_text().count("redis.exceptions") > 1)
    finally:
        site.redis.start()
    expect(ui.page.get_by_role("heading", name="Renamed")).to_be_visible()
    ui.build(provider, write_app("Still here"))
    expect(ui.app.get_by_role("heading")).to_have_text("Still here")


@pytest.mark.no_preview
def test_a_killed_workers_turn_is_finished_by_the_other(site, ui, provider):
    provider.reply(thought("First."), write_app("Once"))
    provider.reply(pause := Pause())
    provider.reply(say("Done."))
    ui.send(until="running")
    assert pause.reached.wait(60)
    holder(site, ui).kill()
    ui.expect_status("completed")
    assert provider.requests[2] == provider.requests[1]
    ui.open_details()
    assert ui.kinds() == ["thinking", "tool", "build", "model_call", "notice", "model_call"]

    # With none left, a turn waits where it can be seen.
    for worker in site.workers:
        worker.stop()
    assert sorted(worker.process.returncode for worker in site.workers) == [-signal.SIGKILL, 0]
    provider.reply(say("At last."))
    ui.send("More", until="queued")
    expect(ui.turns.last).to_contain_text("Queued")
    site.workers = [site.begin(Worker, "worker-3"), site.begin(Worker, "worker-4")]
    ui.expect_status("completed")
