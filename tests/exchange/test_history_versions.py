import base64
import re

import pytest

from slopweb.errors import SlopwebError
from slopweb.exchange.history import schema
from slopweb.store.apps import files, paths
from tests.exchange.samples import haul_of

ONE, TWO, ENV = b"one", b"two", b"VITE_A=1\nKEY=hunter2\n"
HASH = {content: files.blob_hash(content) for content in (ONE, TWO, ENV)}
HISTORY = f"""format = "slopweb-history"
format_version = 2
[[turns]]
number = 1
prompt = "Count"
last_version = 1
[[turns.steps]]
type = "tool"
name = "write_file"
arguments = "{{}}"
ok = true
result = ""
change = {{ path = "c.md", action = "created", new_content = "{HASH[TWO]}" }}
[[other_turns]]
number = 2
parent = 1
prompt = "More"
[[versions]]
number = 0
kind = "start"
title = "Imported"
at = 2026-12-01T09:00:00Z
files = {{ "src/a.md" = "{HASH[ONE]}" }}
[[versions]]
number = 1
kind = "pulled"
title = "Count"
at = 2026-12-01T09:01:00Z
turn = 1
files = {{ "b.md" = "{HASH[TWO]}" }}
""" + "".join(
    f'[[contents]]\nhash = "{digest}"\ncontent = "{base64.b64encode(content).decode()}"\n'
    for content, digest in HASH.items()
)


def test_only_contents_that_something_names_are_kept():
    parsed = haul_of(HISTORY)
    assert set(parsed.contents.values()) == {ONE, TWO}
    assert [version.kind for version in parsed.versions] == ["start", "pulled"]


def test_a_folder_can_give_way_to_a_file_of_its_name():
    text = HISTORY.replace('files = { "b.md"', 'deleted = ["src/a.md"]\nfiles = { "src"')
    assert haul_of(text).versions[1].changes == {"src/a.md": None, "src": HASH[TWO]}


def test_an_old_env_file_loses_its_secrets():
    parsed = haul_of(HISTORY.replace(f'"src/a.md" = "{HASH[ONE]}"', f'".env" = "{HASH[ENV]}"'))
    assert set(parsed.contents.values()) == {b"VITE_A=1\n", TWO}
    assert "other than VITE_*" in str(parsed.skipped)


def test_without_its_contents_it_is_a_chat_that_names_no_file():
    parsed = haul_of(HISTORY.partition("[[contents]]")[0])
    assert [version.changes for version in parsed.versions] == [{}, {}]
    assert [change.after for change in parsed.tree[0].changes] == [None]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"b.md"', '"../b.md"', "In version 1: '../b.md' is outside the app"),
        ('"b.md"', '".git/config"', ".git is not part of the app"),
        ('"b.md"', '"./b.md"', "not a usable file name"),
        ('"b.md"', '"SRC/a.md"', "In version 1: src/a.md already exists"),
        ('"b.md"', '"src"', "a file and a folder"),
        ('"b.md"', '"src/a.md/b"', "a file and a folder"),
        ('"c.md"', '"/etc/c"', "In turn 1, step 1: '/etc/c' is outside the app"),
        ('"b.md" = "', '"b.md" = "0', "In version 1: the content of b.md is missing"),
        ('new_content = "', 'new_content = "0', "In turn 1, step 1: the content of c.md"),
        ('content = "b25l"', 'content = "b25m"', "Content 1 is damaged"),
        ('content = "b25l"', 'content = "b"', "In content 1, content: Base64"),
        ("number = 0", "number = 5", "Version 0 is missing"),
        ("\nturn = 1", "\nturn = 7", "no turn before it is numbered 7"),
        ("\nturn = 1", "\nrestores = 1", "not an earlier version"),
        ("last_version = 1", "last_version = 2", "In turn 1: the file has no version 2"),
        ("parent = 1", "parent = 2", "In other turn 1: it follows the turn numbered 2"),
        ("number = 2", "number = 1", "another turn has the number 1"),
    ],
)
def test_a_damaged_history_is_refused_with_the_place(old, new, cause):
    with pytest.raises(SlopwebError, match=re.escape(cause)):
        haul_of(HISTORY.replace(old, new))


@pytest.mark.parametrize(
    ("module", "limit", "most", "cause"),
    [
        (schema, "MAX_VERSIONS", 1, "at most 1 versions"),
        (schema, "MAX_LISTED", 2, "at most 2 files in all"),
        (paths, "MAX_FILES", 1, "In version 1: An app can have at most"),
        (files, "MAX_APP_BYTES", 5, "In version 1: An app can have at most"),
    ],
)
def test_a_small_file_cannot_stand_for_vast_versions(monkeypatch, module, limit, most, cause):
    monkeypatch.setattr(module, limit, most)
    with pytest.raises(SlopwebError, match=cause):
        haul_of(HISTORY)
