import pytest

from slopweb.errors import SlopwebError
from slopweb.preview import environment
from slopweb.store.apps import files, projects
from slopweb.store.people.accounts import OWNER
from tests.support.provider import call, say, thought
from tests.support.turns import Project

APP = {
    "index.html": b"<p>Hello",
    "src/a.ts": b"one\n  Two\n",
    "src/b/c.ts": b"two",
    "z.bin": b"\0two",
}


@pytest.fixture
async def project(studio):
    return Project(studio, (await studio.db.write(projects.create, OWNER, "Notes", APP)).id)


async def test_files_and_folders_are_added_moved_and_deleted_as_versions(project, studio):
    code = studio.code
    assert await code.add(OWNER, project.id, "./public/ü.png", b"\0\xff") == "public/ü.png"
    await code.add(OWNER, project.id, "z.bin", b"new", files.blob_hash(APP["z.bin"]))
    await code.move(OWNER, project.id, "src/a.ts", "src/b/")
    await code.move(OWNER, project.id, "src/b", "lib")
    await code.move(OWNER, project.id, "z.bin", "Z.bin")
    await code.delete(OWNER, project.id, "index.html")
    assert await project.files() == {
        "public/ü.png": b"\0\xff",
        "lib/a.ts": APP["src/a.ts"],
        "lib/c.ts": b"two",
        "Z.bin": b"new",
    }
    assert len(await project.versions()) == 7


@pytest.mark.parametrize(
    ("deed", "arguments", "cause"),
    [
        ("add", ("src/a.ts", b""), "already exists"),
        ("add", ("src/A.ts", b""), "already exists"),
        ("add", ("src/b", b""), "a file and a folder"),
        ("add", ("../a", b""), "outside the app"),
        ("add", ("src/", b""), "Name a file"),
        ("add", (".env", b"KEY=private"), "Keep those as secrets"),
        ("move", ("src/a.ts", "src/b/c.ts"), "already exists"),
        ("move", ("src/a.ts", "node_modules/a.ts"), "not part of the app"),
        ("move", ("gone", "here"), "has no 'gone'"),
        ("delete", ("",), "has no"),
        ("set_variables", ({"KEY": "a"},), "begins with VITE_"),
        ("set_variables", ({"VITE_A": "a\nKEY=b"},), "one line"),
    ],
)
async def test_a_refusal_changes_nothing(project, studio, deed, arguments, cause):
    with pytest.raises(SlopwebError, match=cause):
        await getattr(studio.code, deed)(OWNER, project.id, *arguments)
    assert await project.files() == APP


async def test_a_line_keeps_its_reason_when_its_file_is_renamed_by_hand(project, studio, provider):
    provider.reply(thought("A note."), call("write_file", path="d.md", content="new"))
    provider.reply(say("Done."))
    await project.send()
    await studio.code.move(OWNER, project.id, "d.md", "e.md")
    assert (await studio.why.of_line(OWNER, project.id, "e.md", 1)).reasons[0].thought == "A note."


async def test_a_search_finds_paths_and_lines_in_any_case(project, studio):
    async def found(words):
        return [
            tuple(vars(one).values()) for one in await studio.code.search(OWNER, project.id, words)
        ]

    assert await found("TWO") == [("src/a.ts", 2, "Two"), ("src/b/c.ts", 1, "two")]
    assert await found("b/c") == [("src/b/c.ts", 0, "")]
    assert await found(".*") == []


async def test_variables_that_nothing_sets_are_named_until_they_are_set(project, studio):
    source = b"""const { VITE_A, VITE_SET: set } = import.meta.env;
    // import.meta.env.VITE_OLD
    fetch(import.meta.env.VITE_B + import.meta.env["VITE_C"], "Set VITE_WORDS");"""
    await studio.code.add(OWNER, project.id, "src/env.ts", source)
    await studio.code.add(OWNER, project.id, ".env", b"# Ours\r\nVITE_SET=1\r\n")
    assert await studio.code.unset_variables(OWNER, project.id) == ["VITE_A", "VITE_B", "VITE_C"]
    values = {"VITE_A": 'a # "b"', "VITE_B": "https://a.test/?b=c", "VITE_SET": "2"}
    await studio.code.set_variables(OWNER, project.id, values)
    assert await studio.code.unset_variables(OWNER, project.id) == ["VITE_C"]
    assert environment.variables(await project.files(), "development") == values
    assert (await project.files())[".env"].startswith(b"# Ours")
