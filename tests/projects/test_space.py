import json
import os
import subprocess
import time

import httpx
import pytest

from slopweb.preview import cache_records, cache_use
from slopweb.preview.toolchain import Toolchain
from slopweb.projects import space
from slopweb.store.apps import projects
from slopweb.store.people import disk
from slopweb.store.people.access import Role
from slopweb.store.people.accounts import OWNER
from slopweb.store.people.disk import NoRoomError
from slopweb.studio import Studio
from slopweb.web.api import api
from tests.support.backends import app_with
from tests.support.commands import command

PASSWORD = "a long password"


def add(path, days_old):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(1000))
    os.utime(path, (time.time() - days_old * 86_400,) * 2)


def test_only_what_is_old_replaced_unused_and_automatic_is_pruned(settings, tmp_path):
    cache, backups = tmp_path / "cache", settings.home / "backups"
    staying = {"ui-latest": 40, "ui-held": 50, "packages-starter": 90, "packages-recent": 5}
    staying |= {"bundler-only": 90, "bun-1.0": 90, "bun-2.0": 80, "postgres-17": 90}
    going = {"ui-old": 60, "packages-app": 40, "packages-old-starter": 99, "lock-app": 40}
    Toolchain(cache).provide("ui-held", "", lambda _: None)
    for name, age in (staying | going).items():
        add(cache / name / ".ready", age)
    for name in ("packages-app", "packages-recent"):
        add(cache / name / "remarks.json", 0)
    kept = [f"2020-01-0{day}-120000-schema-0001.zip" for day in (3, 4, 5)]
    kept += ["2020-01-01-120000-backup.zip", "mine.zip", "2020-01-01-120000-damaged"]
    for name in [*kept, "2020-01-01-120000-schema-0001.zip", "2020-01-02-120000-replaced.zip"]:
        add(backups / name, 400)

    def run(*arguments):
        env = {"SLOPWEB_HOME": str(settings.home), "SLOPWEB_CACHE": str(cache)}
        return json.loads(command(*arguments, "--json", env=env).stdout)

    parts = run("space")["parts"]
    assert (parts["own_backups"], parts["interface_builds"]) == (2000, 3000)
    assert run("prune", "--dry-run") == run("prune")
    # The build that is in use has become the latest.
    del staying["ui-latest"]
    assert {ready.parent.name for ready in cache.glob("*/.ready")} == set(staying)
    assert {path.name for path in backups.iterdir()} == set(kept)


def test_a_linked_file_counts_once_and_a_linked_folder_is_not_entered(tmp_path):
    add(original := tmp_path / "one" / "deep" / "file", 0)
    (other := tmp_path / "other").mkdir()
    (other / "file").hardlink_to(original)
    (other / "loop").symlink_to("..")
    assert space.bytes_in(tmp_path) == original.stat().st_size + len("..")


def test_a_folder_stays_while_its_process_lives_however_late_that_took_it(tmp_path):
    add(tmp_path / "lock-app" / ".ready", 40)
    [folder] = cache_use.unused(tmp_path, 0)
    Toolchain(tmp_path).provide("lock-app", "", lambda _: None)
    assert not cache_use.remove(folder)
    assert list(cache_use.unused(tmp_path, 0)) == []

    # Another process holds the list's lock, and is killed.
    descriptor = cache_records._list_of(tmp_path, os.getpid())
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[descriptor]) as holder:
        os.close(descriptor)
        assert not cache_use.remove(folder)
        holder.kill()
    assert cache_use.remove(folder)
    assert not folder.exists()


@pytest.fixture
async def small(settings, monkeypatch):
    monkeypatch.setattr(disk, "RECHECK", 0)
    async with Studio(settings.model_copy(update={"member_disk_mb": 1})).open() as studio:
        await studio.team.reset_password(OWNER, PASSWORD)
        yield studio


async def join(studio, name):
    return (await studio.team.join(await studio.team.invite(OWNER, ""), name, PASSWORD)).id


async def fill(studio, owner_id):
    return (await studio.db.write(projects.create, owner_id, "Big", {"a": bytes(1_100_000)})).id


async def test_a_member_without_room_is_told_when_there_will_be_some(small):
    ann = await join(small, "Ann")
    big = await fill(small, ann)
    await small.sharing.give_role(ann, big, OWNER, Role.EDITOR)
    with pytest.raises(NoRoomError, match=r"Your projects take 1\.1 MB, and may take 1 MB"):
        await small.prompts.send(ann, "Another")
    with pytest.raises(NoRoomError, match="Its owner's projects"):
        await small.prompts.send(OWNER, "More", big)
    with pytest.raises(NoRoomError):
        await small.library.duplicate(ann, big)
    await small.library.duplicate(OWNER, big)
    await small.disk.require_room(OWNER)

    await small.library.delete(ann, big)
    await small.disk.require_room(ann)
    await small.library.delete(ann, await fill(small, ann))
    with pytest.raises(NoRoomError, match=r"still take 2\.2 MB\.\s+Try again on 2\d{3}-"):
        await small.disk.require_room(ann)


async def test_a_members_share_counts_the_databases_of_apps_that_have_a_backend(small):
    async def a_megabyte_each(project_ids):
        return dict.fromkeys(project_ids, 10**6)

    shares, ann = disk.DiskShares(small.db, 1, a_megabyte_each), await join(small, "Ann")
    await small.db.write(projects.create, ann, "Plain", {})
    await shares.require_room(ann)
    with_data = await small.db.write(projects.create, ann, "Shop", app_with())
    with pytest.raises(NoRoomError):
        await shares.require_room(ann)
    await small.library.delete(ann, with_data.id)
    assert (await shares.use_of(ann)).deleted > 10**6


async def test_without_room_a_large_upload_is_refused_and_a_small_save_is_not(small):
    async def as_ann(scope, receive, send):
        await api(small)({**scope, "user": ann}, receive, send)

    ann = await join(small, "Ann")
    url = f"/api/projects/{await fill(small, ann)}/file?path=b.txt"
    async with httpx.AsyncClient(transport=httpx.ASGITransport(as_ann), base_url="http://a") as web:
        assert (await web.put(url, json={"text": "b" * 200_000, "base": None})).status_code == 507
        assert (await web.post("/api/imports", content=b"{}")).status_code == 507
        assert (await web.put(url, json={"text": "b", "base": None})).status_code == 200
