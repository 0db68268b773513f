"""Versions going out and commits coming in, against a real bare repository."""

import asyncio
import random
import shutil
import tracemalloc

import pytest

from slopweb.projects.git import syncing
from slopweb.projects.git.connecting import Target
from slopweb.store.apps import files, purging, versions
from slopweb.store.engine import backups
from slopweb.store.people.accounts import OWNER
from slopweb.store.tables import DAY_MS, GitRemote, now_ms
from slopweb.studio import Studio
from slopweb.supabase_layout import MARKER
from tests.projects.git.conftest import APP, REACT, GitProject
from tests.support.git import git
from tests.support.provider import Pause, call, say
from tests.support.server import KEY
from tests.support.turns import on_both_databases


async def test_each_version_is_a_commit_with_its_redacted_prompt(connected, ada, provider):
    provider.reply(call("write_file", path="a.md", content="A"))
    provider.reply(say("Done."))
    await connected.send(f"Add a page\n\nwith {KEY} and hunter2-8d7f")
    await connected.studio.app_settings.set_secret(OWNER, connected.id, "LATER", "hunter2-8d7f")
    await connected.save("b.md", b"B")
    await connected.studio.editor.undo(OWNER, connected.id, 2)

    assert (await connected.sync()).pushed == 3
    masked = "with [redacted] and [redacted]"
    assert ada.log() == ["Undid version 2", "Edited b.md", f"Add a page {masked}", "A new app"]
    assert f"Add a page\n\n{masked}\n\nVersion 1" in "\n".join(ada.log("%b"))
    assert [line.split()[-1] for line in ada.tree()] == sorted([*APP, "a.md"])
    git(ada.bare, "fsck", "--strict")


async def test_commits_come_in_as_versions_and_the_model_is_told(connected, ada, provider):
    provider.reply(say("Hello."))
    await connected.send("Hello")
    ada.push("Add a", {"a.md": b"A\n"})
    ada.push("Drop the notes", {"notes.md": None})

    status = await connected.sync()
    assert (status.state, status.pulled, status.pushed) == ("synced", 2, 0)
    assert (await connected.titles())[1] == f"From git: “Add a” (Ada, {ada.log('%h')[1]})"
    assert (await connected.files()).keys() == {"index.html", "src/main.ts", "a.md"}
    reason = (await connected.studio.why.of_line(OWNER, connected.id, "a.md", 1)).reasons[0]
    assert reason.source == "import"
    assert "From git: “Add a”" in reason.summary

    provider.reply(say("Seen."))
    await connected.send("Go on")
    [told] = [one.text for one in await connected.transcript() if "come in by git" in one.text]
    assert "a.md (new), notes.md (deleted)" in told


async def test_a_commit_merged_in_a_clone_never_takes_a_version_back(connected, ada):
    ada.pull()
    ada.commit("Meanwhile", {"theirs.md": b"T"})
    await connected.save("ours.md", b"O")
    await connected.sync()
    ada.push("After the merge", {"more.md": b"M"})
    await connected.sync()
    for version in (await connected.versions())[:-1]:
        assert "Meanwhile" not in version.title
    assert (await connected.files()).keys() >= {"ours.md", "theirs.md", "more.md"}


async def test_what_an_app_may_not_hold_stays_out_and_survives_a_push(connected, ada, tmp_path):
    (tmp_path / "outside").write_text("private")
    ada.pull()
    (ada.folder / "link").symlink_to(tmp_path / "outside")
    (ada.folder / "vendor").mkdir()
    (ada.folder / "run.sh").touch(0o755)
    ada.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    theirs = {"node_modules/a/index.js": b"1", ".npmrc": b"token", "NOTES.md": b"clash"}
    ada.push("Odd things", theirs | {".env": b"SECRET=s3\nVITE_A=1\n"})
    before = set(ada.tree())

    left_out = " ".join((await connected.sync()).left_out)
    assert await connected.files() == APP | {".env": b"VITE_A=1\n", "run.sh": b""}
    for what in ("link, a link", "vendor, a submodule", "node_modules/", ".npmrc", "NOTES.md"):
        assert what in left_out

    for path in ("link", "vendor/x", ".npmrc", "run.sh"):
        await connected.save(path, b"ours")
    await connected.save(".env", b"VITE_A=2\nMINE=private\n")
    assert "the app's vendor/x" in " ".join((await connected.sync()).left_out)
    changed = {line.split()[-1]: line.split()[0] for line in set(ada.tree()) ^ before}
    assert changed == {".env": "100644", "run.sh": "100755"}
    assert ada.read(".env") == "SECRET=s3\nVITE_A=2"


async def test_no_hook_of_a_local_remote_runs(project, ada, tmp_path):
    (ada.bare / "hooks").mkdir()
    for name in ("pre-receive", "update", "post-receive", "reference-transaction"):
        (hook := ada.bare / "hooks" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        hook.chmod(0o755)
    assert (await project.connect(ada.bare)).pushed == 1
    assert not (tmp_path / "ran").exists()


async def test_a_file_that_the_apps_data_depends_on_stays(studio, ada):
    project = await GitProject(studio).create(APP | {MARKER: b"ours"})
    await project.connect(ada.bare)
    ada.push("No backend", {MARKER: None, "a.md": b"A"})
    assert "data depends on it" in (await project.sync()).left_out[0]
    assert (await project.files()).keys() >= {MARKER, "a.md"}


async def test_a_running_turn_is_not_disturbed(connected, ada, provider):
    provider.reply(pause := Pause(), say("Done."))
    await connected.begin()
    ada.push("Add a", {"a.md": b"A"})
    assert (await connected.sync()).state == "waiting"
    assert await connected.files() == APP
    pause.release()
    await connected.ended()
    assert (await connected.sync()).pulled == 1


@on_both_databases
async def test_processes_sync_by_themselves_and_only_once(connected, ada, settings, monkeypatch):
    async def until(condition):
        async with asyncio.timeout(30):
            while not await condition():  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def has(number):
        row = await connected.studio.db.read(lambda session: session.get(GitRemote, connected.id))
        return row.version == number

    monkeypatch.setattr(syncing, "LOOK", 0.02)
    monkeypatch.setattr(syncing, "POLL_MS", 50)
    elsewhere = {"home": settings.home / "other"} if settings.database_url else {}
    async with (
        Studio(settings).open(works=False) as first,
        Studio(settings.model_copy(update=elsewhere)).open(works=False) as second,
    ):
        await connected.save("a.md", b"A")
        await until(lambda: has(1))
        ada.push("Add b", {"b.md": b"B"})
        with first.feed.watch(OWNER, connected.id), second.feed.watch(OWNER, connected.id):
            await until(lambda: has(2))
        ada.push("Add c", {"c.md": b"C"})
        both = await asyncio.gather(*(GitProject(s, connected.id).sync() for s in (first, second)))
    assert [status.state for status in both] == ["synced", "synced"]
    assert len(ada.log()) == len(await connected.versions()) == 4


@pytest.mark.parametrize("harm", ["lost", "damaged"])
async def test_the_local_copy_is_only_a_cache(connected, ada, settings, harm):
    objects = list((folder := settings.home / "git-cache").glob("*/objects/??/*"))
    assert objects
    for file in objects:
        file.unlink()
        file.write_bytes(b"damaged")
    if harm == "lost":
        shutil.rmtree(folder)
    await connected.save("a.md", b"A")
    assert (await connected.sync()).pushed == 1
    assert ada.log() == ["Edited a.md", "A new app"]


async def test_connecting_again_repeats_nothing(connected, ada):
    await connected.save("a.md", b"A")
    await connected.sync()
    await connected.studio.git.disconnect(OWNER, connected.id)
    await connected.save("a.md", b"B")
    ada.push("Add b", {"b.md": b"B"})
    status = await connected.connect(ada.bare)
    assert (status.state, status.pulled, status.pushed) == ("synced", 1, 2)


async def test_a_repository_with_a_history_of_its_own_keeps_it(project, ada):
    ada.push("Initial commit", {"README.md": b"Read me"})
    assert (await project.connect(ada.bare)).state == "synced"
    assert {"Initial commit", "A new app"} < set(ada.log())
    assert [line.split()[-1] for line in ada.tree()] == sorted(await project.files())


async def test_an_import_finds_the_app_in_its_folder_and_stays_connected(studio, ada):
    given = APP | REACT | {"public/a.png": bytes(10_000)}
    app = {f"web/{path}": content for path, content in given.items()}
    ada.push("Begin", app | {"server.py": b"1", "web/.env": b"SECRET=1\nVITE_A=1\n"})
    summary = await studio.git.bring_in(OWNER, Target(url=str(ada.bare)))
    project = GitProject(studio, summary.project)
    assert summary.skipped == ["values other than VITE_* in .env"]
    assert await project.files() == given | {".env": b"VITE_A=1\n"}
    await project.save("a.md", b"A")
    assert (await project.sync()).pushed == 1
    assert (ada.read("web/a.md"), ada.read("server.py")) == ("A", "1")


async def test_a_restored_backup_catches_up_and_takes_nothing_back(connected, ada, settings):
    db, backup = connected.studio.db, settings.home / "backup.zip"
    await asyncio.to_thread(backups.save, db, backup)
    await connected.save("a.md", b"A")
    await connected.sync()
    await asyncio.to_thread(backups.restore, db, backup, settings.home)
    status = await connected.sync()
    assert (status.pulled, status.pushed) == (1, 0)
    assert (await connected.files())["a.md"] == b"A"


async def test_a_copy_has_no_remote_and_a_purge_leaves_none(connected, studio, settings):
    copy = await studio.library.duplicate(OWNER, connected.id)
    assert await studio.git_sync.status(OWNER, copy.id) is None
    await studio.library.delete(OWNER, connected.id)
    await studio.git_sync.tidy()
    assert not any((settings.home / "git-cache").iterdir())
    await studio.db.write(purging.purge, now_ms() + 31 * DAY_MS)
    assert await studio.db.read(lambda session: session.get(GitRemote, connected.id)) is None


async def test_assets_go_out_and_come_in_one_at_a_time(studio, ada, monkeypatch):
    def clips(folder):
        return {
            f"{folder}/{n}.mp4": random.Random(f"{folder}{n}").randbytes(150_000) for n in range(15)
        }

    async def peak_of(work):
        tracemalloc.start()
        try:
            await work
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(files, "_BATCH_BYTES", 10**5)
    ours, theirs = clips("public"), clips("more")
    project = await GitProject(studio).create()
    await project.connect(ada.bare)
    await studio.db.write(files.change, project.id, ours)
    await studio.db.write(versions.save, project.id, "edit", "Clips")
    assert await peak_of(project.sync()) < 2_000_000
    ada.push("More", theirs)
    assert await peak_of(project.sync()) < 2_000_000
    assert (await studio.db.read(files.read, project.id, "more/0.mp4")) == theirs["more/0.mp4"]
