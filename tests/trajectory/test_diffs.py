import re

from hypothesis import given
from hypothesis import strategies as st

from slopweb.trajectory.diffs import LONGEST_DIFF, Diff, diff

LINES = st.lists(st.sampled_from([*"abcdefghijklmnop", "", "+", "@@ x"]), max_size=25)


def file(lines):
    return "".join(f"{line}\n" for line in lines).encode()


@given(LINES, LINES, LINES, LINES)
def test_a_diff_turns_the_old_file_into_the_new(head, old, new, tail):
    before, after = [*head, *old, *tail], [*head, *new, *tail]
    found, result, at = diff(file(before), file(after)), [], 0
    for line in filter(None, found.text.split("\n")):
        if hunk := re.match(r"@@ -(\d+) \+(\d+)", line):
            result, at = result + before[at : int(hunk[1]) - 1], int(hunk[1]) - 1
            assert len(result) == int(hunk[2]) - 1
            continue
        at += line[0] != "+"
        result += [line[1:]] if line[0] != "-" else []
    assert result + before[at:] == after
    assert found.added - found.removed == len(after) - len(before)


def test_one_change_in_a_large_file_is_one_small_hunk():
    lines = list(map(str, range(50_000)))
    found = diff(file(lines), file([*lines[:30_000], "new", *lines[30_001:]]))
    assert found.text.split("\n")[:5] == [
        "@@ -29998 +29998 @@",
        " 29997",
        " 29998",
        " 29999",
        "-30000",
    ]
    assert (found.added, found.removed, found.text.count("\n")) == (1, 1, 8)


def test_a_huge_diff_says_that_it_was_cut_and_a_binary_file_has_none():
    found = diff(file(range(50_000)), file(range(50_000, 0, -1)))
    assert (len(found.text) < LONGEST_DIFF + 50, "Cut: " in found.text) == (True, True)
    assert diff(b"\0a", b"b") == Diff()


def test_changes_far_apart_stay_small():
    lines = list(map(str, range(9000)))
    found = diff(file(lines), file(["first", *lines[1:-1], "last"]))
    assert (found.added, found.removed, found.text.count("@@ -")) == (2, 2, 2)


def test_no_line_of_a_private_key_shows():
    key = ["-----BEGIN PRIVATE KEY-----", *(f"{'Zq7' * 20}{n}" for n in range(25))]
    key.append("-----END PRIVATE KEY-----")
    for after in ([], key[:9] + key[10:]):
        assert "Zq7" not in diff(file(key), file(after)).text
