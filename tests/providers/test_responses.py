import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.providers.endpoint import Endpoint
from slopweb.providers.items import Request, StreamedParagraphs, ThinkingDelta, paragraphs
from slopweb.providers.presets import CUSTOM
from slopweb.providers.responses import StreamReader, read_item, read_reply, request_body
from slopweb.trajectory.replay import CARRY_ON, NOT_RUN
from slopweb.trajectory.transcript import Entry, Origin
from tests.support.provider import call, raw_call, say, thought

ENDPOINT = Endpoint(CUSTOM, "http://models.test/v1", "m")
PROMPT = Entry(type="prompt", text="Go")


def full(text):
    return {"type": "reasoning_text", "text": text}


def summary(text):
    return {"type": "summary_text", "text": text}


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"content": [full("One")], "summary": []}, "One"),
        ({"content": [full(" One\n"), full("  "), full("Two")]}, "One\n\nTwo"),
        ({"content": [full("Full")], "summary": [summary("Short")]}, "Full"),
        ({"summary": [summary("**A**"), summary("**B**")]}, "**A**\n\n**B**"),
        ({"content": [full(" \n")], "summary": [summary("Short")]}, "Short"),
        ({"content": [], "summary": []}, ""),
        ({"encrypted_content": "Readable, even", "summary": []}, ""),
        ({"content": "Loose", "summary": {"text": "Loose"}}, ""),
        ({"content": [None, 3, "Loose", full(7), {"type": "reasoning_text"}]}, ""),
        ({"content": [summary("Misplaced")], "summary": [full("Misplaced")]}, ""),
        ({"text": "Other", "content": [{"type": "output_text", "text": "Other"}]}, ""),
    ],
)
def test_only_allowed_fields_become_thinking_text(fields, shown):
    raw = {"type": "reasoning", "id": "rs_1", **fields}
    item = read_item(copy.deepcopy(raw))
    assert (item.type, item.status, item.text) == ("reasoning", "completed", "")
    assert (item.thinking_text, item.raw) == (shown, raw)


def test_a_transcript_entry_has_the_raw_item_and_no_display_text():
    raw = thought("I should look first.").raw
    entry = read_item(raw).entry(ENDPOINT.origin, 1)
    assert entry == Entry(type="reasoning", text="", raw=raw, origin=ENDPOINT.origin, call_index=1)
    assert entry.visibility == {"model": True, "chat": False, "timeline": False, "debug": True}


def test_a_refusal_is_the_reply():
    raw = {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}
    assert read_item(raw).text == "I cannot."


@pytest.mark.parametrize("arguments", ['{"path": "a', ""])
def test_a_call_that_the_limit_fell_in_is_left_out_even_if_the_server_calls_it_complete(arguments):
    output = [call("list_files").raw, raw_call("write_file", arguments).raw]
    reply = read_reply(ENDPOINT, {"status": "incomplete", "output": output})
    assert [call.name for call in reply.calls] == ["list_files"]
    assert reply.cut_off == "max_output_tokens"


def streamed_thought(*events):
    reader = StreamReader(ENDPOINT)
    deltas = [d for kind, e in events for d in reader.read({"type": f"response.{kind}", **e})]
    return "".join(delta.text for delta in deltas if isinstance(delta, ThinkingDelta))


def test_streamed_summaries_break_whenever_the_item_or_the_part_changes():
    kind = "reasoning_summary_text.delta"
    assert (
        streamed_thought(
            (kind, {"output_index": 0, "summary_index": 0, "delta": "A"}),
            (kind, {"output_index": 0, "summary_index": 0, "delta": "1"}),
            (kind, {"output_index": 0, "summary_index": 1, "delta": "B"}),
            (kind, {"output_index": 1, "summary_index": 1, "delta": "C"}),
        )
        == "A1\n\nB\n\nC"
    )


def test_streamed_reasoning_shows_once_and_ignores_a_running_content_index():
    assert (
        streamed_thought(
            ("reasoning_text.delta", {"output_index": 0, "content_index": 0, "delta": "a"}),
            ("reasoning_summary_text.delta", {"output_index": 0, "summary_index": 0, "delta": "a"}),
            ("reasoning_text.delta", {"output_index": 0, "content_index": 1, "delta": "b"}),
        )
        == "ab"
    )


def test_items_come_from_their_own_events_in_the_order_that_they_began():
    first, second = thought("Hm").raw, say("Hi").raw
    reader = StreamReader(ENDPOINT)
    for kind, item in [("added", first), ("added", second), ("done", second), ("done", first)]:
        list(reader.read({"type": f"response.output_item.{kind}", "item": item}))
    closing = {"output": [{**first, "id": "rs_other"}, second]}
    list(reader.read({"type": "response.completed", "response": closing}))
    assert [item.raw for item in reader.reply.items] == [first, second]


@given(st.lists(st.lists(st.text(" \nab", max_size=3), max_size=4), max_size=4))
def test_streamed_paragraphs_add_up_to_the_whole_ones(entries):
    stream = StreamedParagraphs()
    pieces = [stream.add(n, piece) for n, entry in enumerate(entries) for piece in entry]
    assert "".join(pieces) == paragraphs(["".join(entry) for entry in entries])


def entries(*items, origin=ENDPOINT.origin):
    return [read_item(item.raw).entry(origin, 1) for item in items]


def sent(*transcript):
    return request_body(ENDPOINT, Request("", (), [PROMPT, *transcript]))["input"][1:]


def result(item, text):
    return {"type": "function_call_output", "call_id": item.raw["call_id"], "output": text}


def test_another_models_reasoning_and_item_ids_stay_behind():
    step = call("list_files")
    other = Origin("responses", "http://models.test/v1", "other")
    answered = Entry(type="tool_result", text="a", call_id=step.raw["call_id"])
    assert sent(*entries(thought("Hm"), say("Hi"), step, origin=other), answered) == [
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "Hi"}],
        },
        {
            "type": "function_call",
            "name": "list_files",
            "call_id": answered.call_id,
            "arguments": "{}",
        },
        result(step, "a"),
        {"type": "message", "role": "user", "content": CARRY_ON.text},
    ]


def test_a_call_that_was_never_run_is_answered_with_an_error():
    done, undone = call("list_files"), call("list_files")
    answered = Entry(type="tool_result", text="a", call_id=done.raw["call_id"])
    items = sent(*entries(done, undone), answered, PROMPT)
    assert items[:-1] == [done.raw, undone.raw, result(done, "a"), result(undone, NOT_RUN)]


def test_a_cut_off_call_and_reasoning_that_leads_nowhere_are_not_sent():
    kept = [thought("Kept"), say("Hi")]
    cut = raw_call("write_file", '{"pa', status="incomplete")
    assert sent(*entries(*kept, thought("Lost"), cut), PROMPT)[:-1] == [item.raw for item in kept]
    assert sent(*entries(thought("Alone")), PROMPT)[:-1] == []


def test_unparsable_arguments_are_not_sent_back():
    assert sent(*entries(raw_call("read_file", "{path")))[0]["arguments"] == "{}"
