import json

import pytest

from slopweb.agent import tool_calls, tools
from slopweb.agent.outcomes import Outcome, ToolError
from slopweb.agent.tools import reading
from slopweb.store.apps.files import blob_hash
from slopweb.store.apps.paths import PathError
from slopweb.trajectory.events import FileChange
from slopweb.trajectory.transcript import ToolCall

FILES = {"src/a.ts": b"one\nTwo\nooo\n", "logo.png": b"\x89two\0"}


def outcome_of(name, text, files=FILES):
    try:
        arguments = tool_calls.arguments_of(ToolCall("id", name, text))
        return tool_calls.tool_for(name, arguments, tools.every(), "build").run(files)
    except (ToolError, PathError) as error:
        return Outcome(f"Error: {error}", ok=False)


def run(name, files=FILES, **arguments):
    return outcome_of(name, json.dumps(arguments), files)


def test_the_tools_and_their_arguments_are_the_public_ones():
    specs = map(tool_calls.spec, tools.every())
    assert {spec.name: spec.parameters["required"] for spec in specs} == {
        "list_files": [],
        "read_file": ["path"],
        "search_files": ["query"],
        "write_file": ["path", "content"],
        "edit_file": ["path", "old_text", "new_text"],
        "rename_file": ["path", "new_path"],
        "delete_file": ["path"],
        "add_dependency": ["name"],
        "generate_image": ["prompt", "path"],
        "fetch_url": ["url"],
        "ask_user": ["questions"],
        "read_attachment": [],
        "use_attachment": ["name"],
        "use_app": ["steps"],
        "add_migration": ["name", "sql"],
        "run_sql": ["sql"],
        "call_function": ["name"],
        "request_secret": ["name", "reason"],
    }


def test_listing_and_searching():
    assert run("list_files").result == "logo.png (5 bytes)\nsrc/a.ts (12 bytes)"
    assert run("search_files", query="two").result == "src/a.ts:2: Two"
    assert run("search_files", query="o.e").result == "No line matches."


@pytest.mark.parametrize("path", ["src/a.ts", "./src/a.ts", "@/a.ts", "src\\a.ts", "src/b/../a.ts"])
def test_a_path_is_read_however_it_is_spelt(path):
    assert run("read_file", path=path).result == "one\nTwo\nooo\n"


def test_long_results_are_cut_and_say_so():
    files = {"long": b"a\n" * reading.MAX_READ + b"end"}
    assert run("read_file", files, path="long").result.endswith("offset=60000 for more.]")
    assert run("read_file", files, path="long", offset=120_000).result == "end"
    assert run("search_files", files, query="a").result.endswith("59900 more lines match.]")


def test_writing_editing_renaming_and_deleting():
    created = run("write_file", path="src/new/b.ts", content="é\n")
    assert created.writes == {"src/new/b.ts": "é\n".encode()}
    after = blob_hash("é\n".encode())
    assert created.change == FileChange(
        path="src/new/b.ts", action="created", added=1, after=after, diff="@@ -1 +1 @@\n+é"
    )

    edited = run("edit_file", path="src/a.ts", old_text="Two", new_text="\\1\n$&")
    assert edited.writes == {"src/a.ts": b"one\n\\1\n$&\nooo\n"}
    assert (edited.change.added, edited.change.removed) == (2, 1)
    assert edited.change.before == blob_hash(FILES["src/a.ts"])

    renamed = run("rename_file", path="logo.png", new_path="Logo.png")
    assert renamed.writes == {"logo.png": None, "Logo.png": FILES["logo.png"]}
    assert run("delete_file", path="src/a.ts").writes == {"src/a.ts": None}


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "src/../../x",
        "..\\x",
        "/etc/passwd",
        "C:\\x",
        "~/x",
        "@/../../x",
        "",
        ".",
        "a\0b",
        "a\nb",
        "node_modules/x",
        "src/.git/x",
        "x" * 201,
    ],
)
def test_no_tool_takes_a_path_outside_the_app(path):
    for outcome in (
        run("read_file", path=path),
        run("write_file", path=path, content=""),
        run("rename_file", path="src/a.ts", new_path=path),
    ):
        assert (outcome.ok, outcome.writes) == (False, {})


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [
        ("run_shell", "{}", "no tool 'run_shell'. There are: ask_user, read_attachment"),
        ("read_file", '{"path": ', "not valid JSON"),
        ("read_file", "[" * 10_000, "not valid JSON"),
        ("write_file", '{"path": "a", "content": "\\ud83d"}', "not valid JSON"),
        ("read_file", '["a"]', "must be a JSON object"),
        ("read_file", "", "path: Field required"),
        ("write_file", '{"path": "a", "content": 5}', "content: Input should be a valid string"),
        ("read_file", '{"path": "src/a.tsx"}', "Did you mean src/a.ts?"),
        ("read_file", '{"path": "logo.png"}', "not a text file"),
        ("delete_file", '{"path": "src"}', "no file src"),
        ("edit_file", '{"path": "src/a.ts", "old_text": "six", "new_text": ""}', "not in src/a.ts"),
        ("edit_file", '{"path": "src/a.ts", "old_text": "oo", "new_text": ""}', "more than once"),
        ("edit_file", '{"path": "src/a.ts", "old_text": "", "new_text": ""}', "old_text"),
        ("rename_file", '{"path": "logo.png", "new_path": "src/a.ts"}', "already exists"),
        ("write_file", '{"path": "src/A.ts", "content": ""}', "src/a.ts already exists"),
        ("write_file", '{"path": "src", "content": ""}', "a file and a folder"),
        ("write_file", json.dumps({"path": "a", "content": "x" * 1_000_001}), "at most 1,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_call_changes_nothing_and_is_told_why(name, arguments, told):
    outcome = outcome_of(name, arguments)
    assert (outcome.ok, outcome.writes) == (False, {})
    assert told in outcome.result


def test_a_listing_and_a_long_matching_line_say_that_they_were_cut():
    files = {f"a/{number}.txt": b"" for number in range(reading.MAX_LISTED + 1)}
    files["b/long.txt"] = b"x" * 5000 + b"needle" + b"x" * 5000

    def result(name, **arguments):
        return run(name, files, **arguments).result

    assert result("list_files").endswith("[Cut: 2 more files. Name a folder.]")
    assert result("list_files", folder="./b/") == "b/long.txt (10006 bytes)"
    found = result("search_files", query="NEEDLE")
    assert ("needle" in found, "[Cut from" in found, len(found) < 300) == (True, True, True)
