import base64
import json
import random

import pytest

from slopweb.errors import SlopwebError
from tests.exchange.samples import chat, haul_of, outline, story, think, turns_of, zipped

CONTENTS = ["Make it <think>blue</think>", think("Which blue?", 3) + "Which?", "Navy ☂", "Done."]
STORY = [
    (CONTENTS[0], [("thinking", "Which blue?"), ("text", "Which?")]),
    ("Navy ☂", [("text", "Done.")]),
]
ROWS = chat(*CONTENTS)["events"]
LISTED = [
    {"role": ("user", "assistant")[n % 2], "status": "completed", "content": content}
    for n, content in enumerate(CONTENTS)
]
MARKDOWN = [
    "## 👤 You — 1 Oct 2026, 10:00\n\n{}\n\n---\n\n",
    "## 🤖 Lovable — \n\n{}\n\n---\n\n",
] * 2
SECTIONS = [form.format(content) for form, content in zip(MARKDOWN, CONTENTS, strict=True)]
HEAD = "# Lovable Chat Export\n\n> Messages: 4\n\n---\n\n"

SHAPES = {
    "the message API": {"events": ROWS, "role": "owner"},
    "newest first": {"events": ROWS[::-1]},
    "a bare array": [{**row, "payload": {"a": {}}} for row in ROWS],
    "JSON Lines": "\n".join(map(json.dumps, ROWS)) + "\n\n",
    "pages that overlap": json.dumps({"events": ROWS[1:]}) + json.dumps({"events": ROWS[:2]}),
    "a BOM and CRLF": "\ufeff"
    + json.dumps(ROWS, indent=2, ensure_ascii=False).replace("\n", "\r\n"),
    "rows that are not chat": {
        "events": [{"tag": "Revert", "role": "user", "content": "Undone"}, *ROWS]
    },
    "the MCP listing": {"messages": LISTED[::-1]},
    "the same, oldest first": {"messages": LISTED},
    "a dump": zipped(
        {
            f"raw/{row['role']}msg_{9 - n}.json": json.dumps(
                {"fields": row | {"created_at": 1 + n // 2}}
            )
            for n, row in enumerate(ROWS)
        }
        | {"index.json": "{}", "timeline.md": "# All"},
        "dump/",
    ),
    "one zipped file": zipped({"CHAT.TXT": json.dumps(ROWS), "__MACOSX/._CHAT.TXT": "\0"}),
    "Markdown from an old Mac": "".join(SECTIONS).replace("\n", "\r"),
    "Markdown": HEAD + "".join(SECTIONS),
    "Markdown, replies first": (HEAD + "".join(SECTIONS[1::2] + SECTIONS[::2])).replace(
        "\n", "\r\n"
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_a_lovable_chat_tells_the_same_story(shape):
    assert story(SHAPES[shape]) == STORY


def test_markdown_that_begins_with_a_reply_keeps_its_order():
    assert [turn.prompt for turn in turns_of("".join(SECTIONS[1:3]))] == ["", CONTENTS[2]]


def test_an_mcp_listing_that_ends_on_a_prompt_is_still_newest_first():
    assert [turn.prompt for turn in turns_of({"messages": LISTED[2::-1]})] == CONTENTS[::2]


def test_an_extensions_json_has_only_a_label_of_each_thought():
    reply = {"role": "ai", "topPx": 90, "contentText": "[Thought for 1m 4s · 2 tools used]\nDone."}
    [turn] = turns_of({"messages": [reply, {"role": "user", "topPx": 5, "contentText": "Go"}]})
    assert (outline(turn), turn.parts[0].duration_ms) == (
        [("thinking", None), ("text", "Done.")],
        64_000,
    )


def trajectory():
    hunk = {
        "oldStart": 4,
        "newStart": 4,
        "lines": [{"type": "remove", "content": "a"}, {"type": "add", "content": "b"}],
    }
    diffs = [{"content": {"inlineData": base64.b64encode(json.dumps([hunk]).encode()).decode()}}]
    payloads = [
        (0, "userMessage", {"content": "Fix it"}),
        (1, "agentOutputStart", {"model": {"modelName": "some-model"}}),
        (2, "agentOutputThinking", {"content": "Look first."}),
        (3, "gitCommit", {}),
        (6.68, "agentOutputToolCall", {"toolId": "lov-view", "params": '{"file_path": "a.ts"}'}),
        (7, "toolExecutionEnd", {"toolCall": {"value": "e4"}, "softError": {"message": "Gone"}}),
        (7, "agentOutputThinking", {"text": "Then edit."}),
        (
            8,
            "agentOutputToolCall",
            {"toolId": "lov-line-replace", "params": '{"file_path": "b.ts"}'},
        ),
        (9, "toolExecutionEnd", {"toolCall": {"value": "e7"}, "output": {"diffs": diffs}}),
        (9, "agentOutputText", {"text": "Fixed."}),
        (10, "agentOutputThinking", {"thinking": "Never ended"}),
        (50, "userMessage", {"content": "Thanks"}),
    ]
    return [
        {
            "id": {"value": f"e{n}"},
            "parent": {"value": f"e{n - 1}"},
            "timestamp": f"2026-10-01T10:00:{seconds:05.2f}Z",
            "payload": {kind: body},
        }
        for n, (seconds, kind, body) in enumerate(payloads)
    ]


def as_har(events):
    bodies = ["<html>", json.dumps({"events": events[:5]}), '{"token": "secret"}']
    encoded = {
        "text": base64.b64encode(json.dumps(events[5:]).encode()).decode(),
        "encoding": "base64",
    }
    contents = [*({"text": body} for body in bodies), encoded]
    return {"log": {"entries": [{"response": {"content": content}} for content in contents]}}


@pytest.mark.parametrize(
    "saved",
    [
        lambda events: {"events": events},
        lambda events: events[::-1],
        lambda events: "\n".join(map(json.dumps, random.Random(1).sample(events * 2, 24))),
        as_har,
    ],
)
def test_a_thought_in_a_trajectory_lasts_until_the_next_output(saved):
    turn, last = turns_of(saved(trajectory()))
    assert outline(turn) == [
        ("thinking", "Look first."),
        ("read_file", "a.ts"),
        ("thinking", "Then edit."),
        ("edit_file", "b.ts"),
        ("text", "Fixed."),
        ("thinking", "Never ended"),
    ]
    first = turn.parts[0]
    assert (first.thinking_event, first.started_at_ms, first.model) == (
        "e2",
        1790848802000,
        "some-model",
    )
    assert [(t.duration_ms, t.is_timed) for t in turn.thoughts] == [
        (4680, True),
        (1000, True),
        (0, False),
    ]
    assert (turn.parts[1].ok, turn.parts[1].result) == (False, "Gone")
    assert turn.changes[0].diff == "@@ -4 +4 @@\n-a\n+b"
    assert (turn.show_chat_thought, last.prompt) == (False, "Thanks")


def test_events_that_are_their_own_ancestors_are_kept():
    events = trajectory()
    events[0]["parent"] = events[-1]["id"]
    assert story(events) == story(trajectory())


MANUAL_SLOP = '''# Saved by hand
[{0}discussions.main]
history = [
  "@2026-03-14T09:00:00\\nUser:\\nNote: make it blue",
  {{ role = "AI", ts = 2026-03-14T09:00:05, content = "<thinking>One token.</thinking>Done.", thinking_segments = [{{ content = "One token.", marker = "thinking" }}] }},
  "Context: three files",
  "Why: is that?",
  """AI: Thinking: It is calm.

Because.""",
]
[{0}discussions.main_take_1]
history = ["User: Make it red"]
'''  # noqa: E501


@pytest.mark.parametrize("prefix", ["", "discussion."])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_manual_slop_history(prefix, line_end):
    text = "\ufeff" + MANUAL_SLOP.format(prefix).replace("\n", line_end)
    assert story(text) == [
        ("Note: make it blue", [("thinking", "One token."), ("text", "Done.")]),
        ("Why: is that?", [("thinking", "It is calm."), ("text", "Because.")]),
    ]
    parsed = haul_of(text)
    assert parsed.branches[0][0].prompt == "Make it red"
    assert parsed.branches[1][0].events[0].at_ms == 1773478800000
    assert list(parsed.skipped.values()) == [1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "a.txt: It is empty"),
        ("Dear diary", "not a known format"),
        (b"\x89PNG\0", "binary"),
        ('[{"role": "user"}]'.encode("utf-16"), "UTF-16"),
        ('[\n{"role": "café"}]'.encode("cp1252"), "Line 2 is not UTF-8"),
        ('{"role": "user"}\n{"role": oops}', "not valid JSON: .*line 2, column 10"),
        ('{"a": ' * 100_000, "nested too deeply"),
        ('{"name": "app"}', "JSON, but no chat"),
        ('[{"role": "system", "content": "Hi"}]', "no messages"),
        ('[discussion]\nhistory = ["a" "b"]', "not valid TOML: .*line 2, column 16"),
        ('[discussion]\nhistory = ["a", 5]', "Entry 2 of discussion 'main'"),
        ("x = 1\n" + "a." * 50_000 + "a = 1", "more than 50 dotted parts"),
        (json.dumps(chat("a", "<lov-delete/>" * 300_001)), "300,000 thoughts and steps"),
        ('[project]\nname = "a"', "second file"),
        ('format = "slopweb-history"\nformat_version = 3', "version 3.*Upgrade"),
        (json.dumps([{"role": "user", "content": "a"}] * 20_001), "at most 20,000 turns"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause_and_place(content, cause):
    with pytest.raises(SlopwebError, match=cause):
        haul_of(content, "a.txt")
