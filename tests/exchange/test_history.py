import re
import tomllib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.errors import SlopwebError
from slopweb.exchange.history import writing
from slopweb.trajectory import events as e
from slopweb.trajectory.record import Stamped, TurnRecord
from slopweb.trajectory.transcript import Entry, Origin, ToolCall
from tests.exchange.samples import folded, haul_of

AWKWARD = [
    '"""',
    "'''",
    "\\",
    "\r\n",
    "\r",
    "\n",
    "\0",
    "\x1b",
    "\x7f",
    "\t",
    " ",
    "\u2028",
    "\ufeff",
    "😀",
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=6).map("".join)
RAW_TEXT = st.builds(str.__add__, TEXT, st.sampled_from(["", "\ud83d"]))
JSON = st.dictionaries(
    TEXT, st.none() | st.integers() | TEXT | st.lists(st.none() | TEXT, max_size=2), max_size=2
)
ENTRIES = st.builds(
    Entry,
    type=st.sampled_from(["reasoning", "message", "tool_call"]),
    text=RAW_TEXT,
    raw=JSON,
    origin=st.builds(Origin, TEXT, TEXT, TEXT),
    call=st.none() | st.builds(ToolCall, TEXT, TEXT, RAW_TEXT),
)
BETWEEN_CALLS = st.one_of(
    st.builds(
        e.ToolFinished,
        name=st.sampled_from(["read_file", "write_file"]),
        arguments=JSON,
        result=TEXT,
    ),
    st.builds(
        e.BuildFinished,
        problems=st.lists(st.builds(e.Problem, message=TEXT), max_size=1).map(tuple),
    ),
    st.builds(e.MessageAdded, text=TEXT),
    st.builds(e.Compacted, summary=TEXT, turns=st.just(2)),
    st.builds(
        e.ThoughtImported, thinking=st.none() | TEXT, duration_ms=st.none() | st.integers(0, 9999)
    ),
    st.builds(e.TextImported, output=TEXT),
)


@st.composite
def calls(draw, index):
    """One that thinks or not, calls tools or not, and then completes, is retried or fails."""
    thinking = draw(st.none() | TEXT)
    text, tools = (
        draw(TEXT),
        draw(st.lists(st.sampled_from(["read_file", "write_file"]), max_size=2)),
    )
    events = [e.CallStarted(call_index=index, model=draw(TEXT))]
    events += [e.ThinkingStarted()] * (thinking is not None) + [e.OutputStarted()] * bool(text)
    events += [e.OutputStarted(tool=tool) for tool in tools]
    about = e.Diagnostics(
        call_index=index, duration_ms=5, model="m", provider="p", thinking_text=thinking or None
    )
    draft = e.Draft(turn_id="t", call_index=index, thinking=thinking or "", text=text)
    endings = [
        [e.CallCompleted(diagnostics=about, text=text, tools=tools, usage=e.Usage(input=3))],
        [e.CallAbandoned(reason=text, wait_ms=500, draft=draft)],
        [e.TurnEnded(status="failed", error=text, draft=draft), e.TurnResumed()],
    ]
    return events + draw(st.sampled_from(endings))


@st.composite
def records(draw):
    payloads = [e.TurnStarted(prompt=draw(TEXT), source=draw(st.sampled_from(["model", "import"])))]
    for index in range(draw(st.integers(0, 3))):
        payloads += draw(calls(index + 1)) + draw(st.lists(BETWEEN_CALLS, max_size=2))
    payloads.append(e.TurnEnded(status=draw(st.sampled_from(["completed", "stopped"]))))
    events = [Stamped(f"e{n}", 1_790_000_000_000 + n * n * 7, p) for n, p in enumerate(payloads)]
    return TurnRecord(
        events, [Entry(type="prompt", text=draw(RAW_TEXT)), *draw(st.lists(ENTRIES, max_size=2))]
    )


def looks(record):
    return replace(folded(record), seq=0, path="")


@given(TEXT, st.lists(records(), min_size=1, max_size=2), st.booleans())
def test_any_conversation_looks_the_same_and_has_the_same_transcript(title, written, with_crlf):
    content = writing.write(title, title, written, {})
    parsed = haul_of(content.replace(b"\n", b"\r\n") if with_crlf else content)
    assert (parsed.title, parsed.instructions) == (title, title)
    assert list(map(looks, parsed.branches[0])) == list(map(looks, written))
    assert [turn.entries for turn in parsed.branches[0]] == [turn.entries for turn in written]


BY_HAND = '''format = "slopweb-history"
format_version = 1
[[turns]]
prompt = "Hello"
mood = "new"
[[turns.steps]]
type = "call"
thinking = """
Two
lines"""
output = "Hi"
[[turns.steps]]
type = "dance"
'''


def test_a_file_without_raw_items_or_times_is_still_a_conversation():
    parsed = haul_of(BY_HAND)
    [record] = parsed.branches[0]
    assert (folded(record).thoughts[0].content, folded(record).status) == (
        "Two\nlines",
        "completed",
    )
    assert [(entry.text, entry.raw) for entry in record.entries] == [("Hello", {}), ("Hi", {})]
    assert parsed.skipped.total() == 1


def test_a_step_that_was_copied_with_its_id_is_a_step_of_its_own():
    step = '[[turns.steps]]\ntype = "call"\nid = "a"\noutput = "{}"\n'
    records = haul_of(BY_HAND + step.format("One") + step.format("Two")).branches[0]
    [again] = haul_of(writing.write("T", "", records, {})).branches[0]
    assert folded(again).answer == "Hi\n\nOne\n\nTwo"


def test_thinking_and_output_are_apart_and_read_as_lines():
    content = writing.write("T", "", haul_of(BY_HAND).branches[0], {}).decode()
    [step, _] = tomllib.loads(content)["turns"][0]["steps"]
    assert (step["thinking"], step["output"]) == ("Two\nlines", "Hi")
    assert 'thinking = """\nTwo\nlines"""\n' in content


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            'output = "Hi"',
            "output = 5",
            "In turn 1, step 1, output: Input should be a valid string",
        ),
        ('prompt = "Hello"', "", "In turn 1, prompt: Field required"),
        ('mood = "new"', "raw_items = ['{']", "In turn 1, raw item 1: its JSON"),
        ('mood = "new"', 'at = "noon"', "In turn 1, at:"),
        ('mood = "new"', """raw_items = ['{"type": "tool_call"}']""", "each has an origin"),
        ('mood = "new"', """raw_items = ['{"type": "prompt", "covers": 9}']""", "covers more"),
    ],
)
def test_a_wrong_field_is_named(old, new, cause):
    with pytest.raises(SlopwebError, match=re.escape(cause)):
        haul_of(BY_HAND.replace(old, new))
