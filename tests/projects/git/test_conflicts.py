import pytest

from slopweb.projects.git import lines
from slopweb.store.people.accounts import OWNER
from tests.projects.git.conftest import NOTES
from tests.support.git import git
from tests.support.provider import call, say

OURS = NOTES.replace(b"one", b"ours")
THEIRS = NOTES.replace(b"one", b"theirs").replace(b"five", b"FIVE")


@pytest.fixture
async def conflict(connected, ada):
    ada.push("Earlier", {"earlier.md": b"E"})
    ada.push("Theirs", {"notes.md": THEIRS, "theirs.md": b"T"})
    await connected.save("notes.md", OURS)
    [conflict] = (await connected.sync()).conflicts
    return conflict


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        (b"a\nb\nc", b"A\nb\nc", b"a\nb\nC", b"A\nb\nC"),
        (b"a\r\nb\r\nc\r\n", b"b\r\nc\r\n", b"a\r\nb\r\nc\r\n\xff", b"b\r\nc\r\n\xff"),
        (b"a\nb\nc\n", b"A\nb\nc\n", b"A\nb\nC\n", b"A\nb\nC\n"),
        (b"a\n", b"a\nb\n", b"a\nc\n", None),
        (b"a\nb\n", b"a\n", b"a\nB\n", None),
    ],
)
def test_lines_merge_unless_both_sides_changed_the_same(base, ours, theirs, merged):
    assert lines.merge(base, ours, theirs) == merged


async def test_changes_on_both_sides_merge(connected, ada):
    ada.push("Theirs", {"notes.md": NOTES.replace(b"five", b"FIVE")})
    await connected.save("notes.md", OURS)
    assert (await connected.sync()).state == "synced"
    assert (await connected.files())["notes.md"] == b"ours\ntwo\nthree\nfour\nFIVE\n"
    assert ada.read("notes.md") == "ours\ntwo\nthree\nfour\nFIVE"
    assert {"Theirs", "Edited notes.md"} < set(ada.log())
    again = await connected.sync()
    assert (again.pulled, again.pushed) == (0, 0)


@pytest.mark.parametrize("side", ["ours", "theirs"])
async def test_a_conflict_shows_both_sides_and_loses_neither(connected, ada, conflict, side):
    assert "+ours" in conflict.ours
    assert "+theirs" in conflict.theirs
    assert (await connected.files())["notes.md"] == OURS
    assert ada.log()[0] == "Theirs"

    assert (await connected.sync({conflict.id: side})).state == "synced"
    assert ada.read("notes.md") == f"{side}\ntwo\nthree\nfour\nFIVE"
    assert (await connected.files())["notes.md"] == ada.read("notes.md").encode() + b"\n"
    parents = [git(ada.bare, "show", f"main^{n}:notes.md").split()[0] for n in (1, 2)]
    assert parents == ["theirs", "ours"]


async def test_a_choice_does_not_apply_to_what_its_maker_has_not_seen(connected, ada, conflict):
    ada.push("Again", {"notes.md": NOTES.replace(b"one", b"newer")})
    [newer] = (await connected.sync({conflict.id: "ours"})).conflicts
    assert "+newer" in newer.theirs


async def test_deleted_and_binary_files_conflict_whole(connected, ada):
    ada.push("Theirs", {"notes.md": THEIRS, "a.bin": b"\0theirs"})
    await connected.save("notes.md", None)
    await connected.save("a.bin", b"\0ours")
    binary, deleted = (await connected.sync()).conflicts
    assert (binary.is_text, deleted.deleted_by) == (False, "ours")
    await connected.sync({binary.id: "theirs", deleted.id: "ours"})
    assert (await connected.files())["a.bin"] == b"\0theirs"
    assert "notes.md" not in " ".join(ada.tree())


async def test_the_model_settles_a_conflict_and_no_marker_is_pushed(
    connected, ada, conflict, provider
):
    provider.reply(say("I would rather not."))
    await connected.sync({conflict.id: "model"})
    assert "notes.md" in (await connected.ended()).prompt
    marked = "<<<<<<< slopweb\nours\n=======\ntheirs\n>>>>>>> remote\n"
    assert (await connected.files())["notes.md"].startswith(marked.encode())
    assert (await connected.sync()).marked == ["notes.md"]
    assert ada.log()[0] == "Theirs"

    provider.reply(call("edit_file", path="notes.md", old_text=marked, new_text="both\n"))
    provider.reply(say("Settled."))
    await connected.studio.git_sync.hand_over(OWNER, connected.id)
    await connected.ended()
    assert (await connected.sync()).state == "synced"
    assert (ada.read("notes.md").split()[0], ada.read("theirs.md")) == ("both", "T")
    assert "+<<<<<<<" not in git(ada.bare, "log", "-p", "-m", "main")


async def test_undoing_the_markers_brings_the_conflict_back(connected, ada, conflict, provider):
    provider.reply(say("I would rather not."))
    await connected.sync({conflict.id: "model"})
    await connected.ended()
    await connected.studio.editor.undo(OWNER, connected.id, 3)
    assert (await connected.sync()).conflicts == [conflict]
    assert (await connected.sync({conflict.id: "ours"})).state == "synced"
    assert ada.read("theirs.md") == "T"
    assert "+<<<<<<<" not in git(ada.bare, "log", "-p", "-m", "main")
