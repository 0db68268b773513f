"""Real HTTP and SSH remotes on loopback, and each way in which they fail."""

import asyncio
import logging

import pytest

from slopweb.errors import SlopwebError
from slopweb.projects.git import address, limits
from slopweb.projects.git.outcomes import GitError, KeyNeededError
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from tests.projects.git.conftest import APP, GitProject
from tests.support.git import HttpRemote, git, ssh_remote


@pytest.mark.parametrize(
    "url",
    [
        "",
        "ext::sh -c true",
        "git://example.test/app",
        "relative/folder",
        "https://me:hidden@/app",
        "https://me:hid/den@example.test/app",
        "https://example.test/app?token=hidden",
        "ssh://me:hidden@example.test/app",
        "git@example.test:--upload-pack=hidden",
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(url):
    with pytest.raises(SlopwebError, match="not the address") as refusal:
        address.parse(url)
    assert "hid" not in str(refusal.value)


async def test_a_token_works_both_ways_and_is_stored_only_sealed(
    project, ada, http, settings, caplog
):
    caplog.set_level(logging.DEBUG)
    await project.connect(http.url.replace("//", f"//me:{http.token}@"))
    ada.push("Add a", {"a.md": b"A"})
    await project.save("b.md", b"B")
    status = await project.sync()
    assert (status.url, status.pulled, ada.read("b.md")) == (http.url, 1, "B")
    assert http.token not in status.model_dump_json() + caplog.text
    stored = (file for file in settings.home.rglob("*") if file.is_file())
    assert not any(http.token.encode() in file.read_bytes() for file in stored)


async def test_each_failure_names_its_cause(project, ada, http):
    for url, token, cause, words in (
        (http.url, "", "credentials", "needs a token"),
        (http.url, "wrong", "credentials", "refused the token"),
        (f"{http.origin}/other.git", http.token, "missing", "no repository"),
        (ada.folder / "none", "", "missing", "no git repository"),
    ):
        with pytest.raises(GitError, match=words) as refusal:
            await project.connect(url, token=token)
        assert refusal.value.cause == cause
    assert await project.studio.git_sync.status(OWNER, project.id) is None

    await project.connect(http.url, token=http.token)
    await project.save("a.md", b"A")
    http.token = "tok-renewed"
    assert "refused the token" in (await project.sync()).message
    assert (await project.connect(http.url, token=http.token)).pushed == 1
    http.status = 503
    assert "is down" in (await project.sync()).message
    http.server_close()
    assert (await project.sync()).cause == "unreachable"


async def test_a_refused_push_quotes_the_remote_and_commits_still_come_in(project, ada, http):
    await project.connect(http.url, token=http.token)
    ada.push("Add a", {"a.md": b"A"})
    (hook := ada.bare / "hooks" / "pre-receive").parent.mkdir()
    hook.write_text(f"#!/bin/sh\necho Protected from {http.token}; exit 1\n")
    hook.chmod(0o755)
    await project.save("b.md", b"B")
    status = await project.sync()
    assert (status.cause, status.pulled) == ("refused", 1)
    assert "Protected from [redacted]" in status.message
    hook.unlink()
    ada.push("Change a", {"a.md": b"AA"})
    assert (await project.sync()).state == "synced"
    assert (ada.read("a.md"), ada.read("b.md")) == ("AA", "B")


@pytest.mark.parametrize("how", ["moved", "deleted"])
async def test_a_moved_branch_is_never_forced_and_can_be_rejoined(connected, ada, how):
    await connected.save("a.md", b"A")
    await connected.sync()
    back = ("refs/heads/main", "main~") if how == "moved" else ("-d", "refs/heads/main")
    git(ada.bare, "update-ref", *back)
    before = git(ada.bare, "for-each-ref")
    await connected.save("b.md", b"B")
    status = await connected.sync()
    assert status.cause == "moved"
    assert f"was {how}" in status.message
    assert git(ada.bare, "for-each-ref") == before
    assert (await connected.sync(rejoins=True)).state == "synced"
    assert ada.log() == ["Edited b.md", "Edited a.md", "A new app"]


async def test_a_commit_that_lands_during_a_push_is_merged(project, ada, http):
    def overtake():
        http.before_push = lambda: None
        ada.push("Quicker", {"a.md": b"A"})

    await project.connect(http.url, token=http.token)
    await project.save("b.md", b"B")
    http.before_push = overtake
    assert (await project.sync()).state == "synced"
    assert (ada.read("a.md"), ada.read("b.md")) == ("A", "B")


async def test_a_process_that_ends_between_push_and_record_repeats_nothing(
    project, ada, http, settings
):
    await project.connect(http.url, token=http.token)
    await project.save("a.md", b"first")
    loop = asyncio.get_running_loop()
    async with Studio(settings.model_copy(update={"lease": 0.2})).open(stays=False) as dying:
        sync = asyncio.create_task(GitProject(dying, project.id).sync())
        http.after_push = lambda: loop.call_soon_threadsafe(sync.cancel)
        await asyncio.wait([sync])
    assert sync.cancelled()
    http.after_push = lambda: None
    await project.save("a.md", b"second")
    status = await project.sync()
    assert (status.state, status.pulled, status.pushed) == ("synced", 0, 1)
    assert len(ada.log()) == 3


async def test_a_redirect_to_another_origin_gets_no_token(project, http, tmp_path):
    with HttpRemote(tmp_path) as other:
        http.redirects_to = other.origin
        with pytest.raises(GitError, match="Connect to the new address"):
            await project.connect(http.url, token=http.token)
    assert other.tokens_seen == [""]


async def test_an_empty_remote_gets_the_branch_that_its_head_names(project, ada, http):
    git(ada.bare, "symbolic-ref", "HEAD", "refs/heads/trunk")
    assert (await project.connect(http.url, token=http.token)).branch == "trunk"


async def test_a_new_branch_starts_at_the_default_one(project, ada, http):
    ada.push("Begin", APP)
    await project.save("a.md", b"A")
    assert (await project.connect(http.url, token=http.token, branch="next")).pushed == 1
    assert git(ada.bare, "rev-parse", "next~") == git(ada.bare, "rev-parse", "main")


async def test_a_file_too_large_to_unpack_is_refused(project, ada, http, monkeypatch):
    text = b"".join(b"line %d\n" % number for number in range(1000))
    ada.push("Begin", APP | {"long.txt": text})
    await project.connect(http.url, token=http.token)
    monkeypatch.setattr(limits, "MAX_OBJECT", len(text))
    ada.push("Longer, and sent as a small delta", {"long.txt": text + b"more\n"})
    assert "has a file of over" in (await project.sync()).message


async def test_a_checked_out_branch_is_not_pushed_to(project, ada):
    ada.commit("Begin", APP)
    await project.save("a.md", b"A")
    assert "checked out" in (await project.connect(ada.folder)).message


async def test_a_deploy_key_works_once_added_and_the_host_key_is_pinned(project, ada, settings):
    async with ssh_remote() as remote:
        url = f"ssh://git@127.0.0.1:{remote.port}{ada.bare}"
        with pytest.raises(KeyNeededError, match="Add it") as refusal:
            await project.connect(url)
        remote.keys, remote.is_read_only = [refusal.value.public_key], True
        with pytest.raises(KeyNeededError, match="needs write access"):
            await project.connect(url)
        remote.is_read_only = False
        assert (await project.connect(url)).host_key == remote.fingerprint
        ada.push("Add a", {"a.md": b"A"})
        await project.save("b.md", b"B")
        assert (await project.sync()).pulled == 1
        assert ada.read("b.md") == "B"
    assert (await project.sync()).cause == "unreachable"
    async with ssh_remote(remote.port, remote.keys):
        assert (await project.sync()).cause == "host_key"
    assert not any(b"PRIVATE KEY" in file.read_bytes() for file in settings.home.glob("*.db*"))
