import json

import pytest

from slopweb.errors import SlopwebError
from tests.exchange.samples import chat, folded, haul_of, story, zipped

HEADINGS = {"P": "👤 You — 3 Oct at 21:28", "A": "🤖 Lovable — "}


def markdown(*messages):
    """Each message begins with P or A. One that has nothing else is empty."""
    sections = (f"## {HEADINGS[one[0]]}\n\n{one * (len(one) > 1)}\n\n---\n" for one in messages)
    return "\n".join([f"# Lovable Chat Export\n> Messages: {len(messages)}\n\n---\n", *sections])


def extension_json(*messages):
    roles = {"P": "user", "A": "ai"}
    rows = [{"role": roles[m[0]], "topPx": 0, "contentText": m * (len(m) > 1)} for m in messages]
    return {"messages": rows}


@pytest.mark.parametrize("saved", [markdown, extension_json])
@pytest.mark.parametrize(
    ("listed", "turns", "remark"),
    [
        ("A1 A2 P1 P2 A3 P3 A4", "P1:A1 P2:A2 :A3 P3:A4", "prompt is not known: 1, in turn 3."),
        ("A1 A2 P1 P2 P3 A3 P4", "P1:A1 P2:A2 P3:A3 P4:", "reply is not known: 1, in turn 4."),
        ("A1 A2 A3 P1 P P3", "P1:A1 :A2 P3:A3", "pressed button: 1, in turn 2."),
        ("A1 A A3 P1 P2 P3", "P1:A1 P2: P3:A3", "3 replies apart from 3 prompts"),
        ("A1 A2 A3 P1 P2", "P1:A1 P2:A2 :A3", "some pairs may be wrong"),
        ("A1 A2 P1 P2 P3 P4 P5 A5", "P1: P2: P3: P4: :A1 :A2 P5:A5", "4, in turns 1 to 4."),
        ("P1 P2 A1 A2 P3 A3", "P1:A1 P2:A2 P3:A3", "can be out of order"),
        ("P1 P2 P3 A3 A4 P5 A5", "P1: P2: P3:A3 :A4 P5:A5", "2, in turns 1 to 2."),
        ("P1 A1 A2 P3 A3", "P1:A1 :A2 P3:A3", "prompt is not known: 1, in turn 2."),
    ],
)
def test_what_can_be_paired_is_and_the_rest_is_told(saved, listed, turns, remark):
    parsed = haul_of(saved(*listed.split()))
    read = map(folded, parsed.branches[0])
    assert " ".join(f"{turn.prompt}:{turn.answer}" for turn in read) == turns
    assert remark in " ".join(parsed.remarks)


@pytest.mark.parametrize("top", ["0", None])
def test_an_odd_position_does_not_undo_the_pairing(top):
    saved = extension_json("A1", "A2", "P1", "P2")
    saved["messages"][1]["topPx"] = top
    assert story(saved) == [("P1", [("text", "A1")]), ("P2", [("text", "A2")])]


def test_the_reply_to_an_empty_prompt_is_not_given_to_the_one_before():
    assert story(chat("P1", "A1", "", "A2", "")) == [
        ("P1", [("text", "A1")]),
        ("", [("text", "A2")]),
    ]


def test_a_chat_that_alternates_needs_no_remark():
    assert haul_of(markdown("P1 ... and so on", "A1 ...", "P2...", "A2")).remarks == []


def test_prompts_that_were_cut_short_are_counted():
    text = markdown("Please add a me ...", "A1", "P2", "A2", "P:\n```\nselect ...\n\n```", "A3")
    [remark] = haul_of(text).remarks
    assert remark.endswith("short: 2, in turns 1, 3.")


def test_a_file_with_fewer_messages_than_its_header_counts_says_so():
    text = markdown("P1", "A1", "P2", "A2").rpartition("## 👤")[0]
    assert "counts 4 messages, but it has 2" in haul_of(text).remarks[0]


FILES = {
    "markdown": markdown("P1", "A:\n```ts\nlet a\n```"),
    "json": json.dumps(chat("One", "Two"), indent=1),
    "toml": '[discussion]\nhistory = ["User: One", "AI: Two"]',
    "": 'format = "slopweb-history"\nformat_version = 1\n[[turns]]\nprompt = "One"',
}


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    "fenced", ["```{}\n{}\n```\n", "\ufeff\r\n````{}\r\n{}\r\n````", "~~~ {}\n{}\n~~~", "```{}\n{}"]
)
def test_a_file_inside_a_code_fence_is_read(kind, fenced):
    assert story(fenced.format(kind, FILES[kind])) == story(FILES[kind])


def test_a_fault_inside_a_fence_has_its_own_line():
    with pytest.raises(SlopwebError, match="line 4, column 9"):
        haul_of('\n```json\n[{\n"role": oops}]\n```')


@pytest.mark.parametrize("prefix", ["", "unpacked/"])
def test_a_backup_points_to_restore(prefix):
    with pytest.raises(SlopwebError, match="`slopweb restore FILE`"):
        haul_of(zipped({"slopweb.db": "SQLite format 3\0", "models.json": "{}"}, prefix))
