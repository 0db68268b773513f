from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.trajectory import events as e
from slopweb.trajectory.reducer import reduce
from slopweb.trajectory.turn import Turn

EMPTY = Turn(id="t")
STARTED = e.TurnStarted(prompt="Build it")
DONE = e.TurnEnded(status="completed")


def log(*payloads, gaps=None):
    """Events a second apart, or `gaps` milliseconds."""
    times = [sum(gaps[:n]) if gaps else n * 1000 for n in range(len(payloads))]
    return [
        e.Event(id=f"e{n}", seq=n + 1, turn_id="t", at_ms=at, payload=payload)
        for n, (at, payload) in enumerate(zip(times, payloads, strict=True))
    ]


def opened(index):
    return e.CallStarted(call_index=index, model="m")


def completed(index, thought=None, text="", tools=()):
    diagnostics = e.Diagnostics(
        call_index=index, duration_ms=1, model="m", provider="p", thinking_text=thought
    )
    return e.CallCompleted(diagnostics=diagnostics, text=text, tools=tools)


def ran(name):
    return e.ToolFinished(name=name, arguments={}, ok=True, result="")


def call(index, thought=None, text="", tools=()):
    thinking = [e.ThinkingStarted()] if thought is not None else []
    return [
        opened(index),
        *thinking,
        completed(index, thought or None, text, tools),
        *map(ran, tools),
    ]


def draft(index, **texts):
    return e.Draft(turn_id="t", call_index=index, **texts)


def fold(*payloads):
    return reduce(EMPTY, log(*payloads))


def kinds(turn):
    return [part.type for part in turn.parts]


def test_a_thought_lasts_from_its_source_event_to_the_next_output():
    turn = fold(
        STARTED, opened(1), e.ThinkingStarted(), e.OutputStarted(), completed(1, "Hm", "Hi")
    )
    thought = turn.parts[0]
    assert (thought.content, thought.thinking_event) == ("Hm", "e2")
    assert (thought.started_at_ms, thought.duration_ms) == (2000, 1000)


def test_each_thought_sits_before_the_steps_of_its_response():
    turn = fold(
        STARTED,
        *call(1, "First", tools=("generate_image",)),
        *call(2, "Second", tools=("edit_file",)),
        *call(3, "Third", "Done"),
    )
    shown = [getattr(part, "name", None) or part.content for part in turn.parts]
    assert shown == ["First", "generate_image", "Second", "edit_file", "Third", "Done"]


def test_a_call_without_reasoning_is_not_a_thought():
    turn = fold(STARTED, *call(1, text="Hi"), DONE)
    assert kinds(turn) == ["model_call", "text"]
    assert turn.parts[0].duration_ms == 1000
    assert not turn.show_chat_thought


def test_unreadable_reasoning_is_a_thought_without_content():
    turn = fold(STARTED, *call(1, "", "Hi"), DONE)
    assert (turn.parts[0].type, turn.parts[0].content) == ("thinking", None)
    assert turn.show_chat_thought


def test_reading_is_not_activity_and_leaves_all_text_in_the_chat():
    turn = fold(STARTED, *call(1, "a", "Looking.", ("read_file",)), *call(2, "b", "There."), DONE)
    assert turn.answer == "Looking.\n\nThere."
    assert turn.show_chat_thought


def test_activity_turns_earlier_text_into_narration_and_takes_the_marker():
    turn = fold(
        STARTED,
        *call(1, "a", "Looking.", ("read_file",)),
        *call(2, "b", "Writing.", ("write_file",)),
        *call(3, "c", "Done."),
    )
    assert [part.content for part in turn.narration] == ["Looking.", "Writing."]
    assert (turn.answer, turn.initial_assistant_text) == ("Done.", None)
    assert not turn.show_chat_thought


def test_activity_begins_when_the_model_starts_to_write_the_call():
    answering = reduce(fold(STARTED, opened(1), e.ThinkingStarted()), [draft(1, text="On it.")])
    assert (answering.answer, answering.show_chat_thought) == ("On it.", True)

    events = log(STARTED, opened(1), e.ThinkingStarted(), e.OutputStarted(tool="write_file"))
    writing = reduce(answering, events)
    assert (writing.answer, writing.show_chat_thought) == ("", False)
    assert kinds(writing) == ["thinking", "narration"]


def test_an_imported_turn_with_opening_text_keeps_its_marker():
    imported = e.TurnStarted(prompt="Build it", source="import")
    opening = fold(imported, *call(1, "a", "On it.", ("write_file",)), DONE)
    silent = fold(imported, *call(1, "a", "", ("write_file",)), *call(2, "b", "Done."), DONE)
    assert (opening.initial_assistant_text, opening.show_chat_thought) == ("On it.", True)
    assert (silent.initial_assistant_text, silent.show_chat_thought) == (None, False)


def test_stopping_closes_the_thought_and_keeps_what_was_shown():
    stopped = e.TurnEnded(status="stopped", draft=draft(1, thinking="So far"))
    thought = fold(STARTED, opened(1), e.ThinkingStarted(), stopped).parts[0]
    assert (thought.content, thought.duration_ms) == ("So far", 1000)


def test_an_abandoned_call_keeps_its_thought_and_loses_its_half_answer():
    abandoned = e.CallAbandoned(
        reason="Broke", wait_ms=1, draft=draft(1, thinking="Hm", text="Hal")
    )
    turn = fold(STARTED, opened(1), e.ThinkingStarted(), abandoned, *call(2, text="Whole"))
    assert kinds(turn) == ["thinking", "notice", "model_call", "text"]
    assert (turn.parts[0].content, turn.answer) == ("Hm", "Whole")


def test_a_late_draft_changes_nothing():
    turn = fold(STARTED, *call(1, "Whole", tools=("read_file",)), opened(2))
    assert reduce(turn, [draft(1, thinking="Who")]) == turn


def test_the_clock_leaves_out_the_wait_for_a_retry():
    payloads = (STARTED, e.TurnEnded(status="failed", error="No"), e.TurnResumed(), DONE)
    turn = reduce(EMPTY, log(*payloads, gaps=[1000, 60_000, 2000]))
    assert (turn.ended_at_ms - turn.started_at_ms, turn.error) == (3000, None)


@st.composite
def logs(draw):
    """Any log that the agent can write, with the drafts that watchers might see on the way."""
    words = st.sampled_from(["", "a", "b c"])
    tool_names = st.sampled_from(["read_file", "write_file", "no_such_tool"])
    script = [STARTED]
    for index in range(1, draw(st.integers(1, 6)) + 1):
        thinks, streams = draw(st.booleans()), draw(st.booleans())
        thought, text = draw(words) if thinks else "", draw(words)
        tools = tuple(draw(st.lists(tool_names, max_size=3)))
        shown = draft(index, thinking=thought, text=text)
        script += [opened(index), *[e.ThinkingStarted()] * thinks]
        if streams:
            speaking = [*[e.OutputStarted()] * bool(text), shown]
            calling = [e.OutputStarted(tool=tool) for tool in tools]
            script += speaking + calling if draw(st.booleans()) else calling + speaking
        match draw(st.sampled_from(["complete", "complete", "abandon", "fail"])):
            case "complete":
                script += [completed(index, thought or None, text, tools), *map(ran, tools)]
                script += [e.BuildStarted(), e.BuildFinished()] * ("write_file" in tools)
            case "abandon":
                script += [e.CallAbandoned(reason="Broke", wait_ms=0, draft=shown)]
            case "fail":
                script += [e.TurnEnded(status="failed", error="No", draft=shown), e.TurnResumed()]
    script.append(DONE)
    payloads = [item for item in script if not isinstance(item, e.Draft)]
    gaps = draw(st.lists(st.integers(0, 5000), min_size=len(payloads), max_size=len(payloads)))
    events = iter(log(*payloads, gaps=gaps))
    return [item if isinstance(item, e.Draft) else next(events) for item in script]


def stored(live):
    return [item for item in live if isinstance(item, e.Event)]


@given(logs(), st.data())
def test_any_batching_and_repetition_gives_the_turn_that_a_reload_gives(live, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(live)), max_size=8)))
    turn = EMPTY
    for start, end in zip([0, *cuts], [*cuts, len(live)], strict=True):
        overlap = data.draw(st.integers(0, start))
        turn = reduce(turn, live[start - overlap : end])
    assert turn == reduce(EMPTY, stored(live)) == reduce(turn, live)


@given(logs())
def test_one_at_a_time_thoughts_keep_their_place_and_the_marker_never_comes_back(live):
    turn = EMPTY
    for item in live:
        frozen = replace(turn)
        before, turn = turn, reduce(turn, [item])
        assert before == frozen
        earlier = [(part.id, part.thinking_event) for part in before.thoughts]
        assert [(part.id, part.thinking_event) for part in turn.thoughts][: len(earlier)] == earlier
        assert turn.has_activity >= before.has_activity
        assert turn.show_chat_thought == (turn.has_thinking and not turn.has_activity)
    assert turn == reduce(EMPTY, stored(live))


@given(logs())
def test_an_ended_turn_has_one_closed_row_for_each_call_in_order_with_its_steps(live):
    events = stored(live)
    turn = reduce(EMPTY, events)
    rows = [part for part in turn.parts if part.type in ("thinking", "model_call", "tool")]
    sources = [ev for ev in events if isinstance(ev.payload, e.CallStarted | e.ToolFinished)]
    assert [row.id for row in rows] == [event.id for event in sources]
    assert all(row.duration_ms >= 0 for row in rows if row.type != "tool")
    assert turn.has_activity or not any(
        row.type == "tool" and row.shown_as.is_activity for row in rows
    )


def test_the_first_text_after_a_message_is_chat_text():
    turn = fold(
        STARTED,
        *call(1, "a", "Writing.", ("write_file",)),
        e.MessageAdded(text="Is it blue?"),
        *call(2, "b", "It is.", ("write_file",)),
        *call(3, "c", "More.", ("write_file",)),
    )
    assert turn.answer == "It is."
    assert [part.content for part in turn.narration] == ["Writing.", "More."]


def test_a_turn_that_ends_without_words_shows_its_last_narration_until_it_goes_on():
    failed = [STARTED, *call(1, "a", "Here it is.", ("write_file",)), e.TurnEnded(status="failed")]
    ended = fold(*failed)
    assert (ended.answer, ended.show_chat_thought) == ("Here it is.", False)
    assert reduce(ended, log(*failed, e.TurnResumed())).answer == ""


CRASH = (e.Problem(message="It crashes"),)


@pytest.mark.parametrize(
    ("after", "status", "answer"),
    [
        ([e.CheckFinished(problems=CRASH), opened(3)], "stopped", ""),
        ([e.CheckFinished(problems=CRASH), *call(3, tools=("write_file",))], "failed", ""),
        ([e.CheckFinished(problems=CRASH), *call(3, text="Really.")], "failed", ""),
        ([e.CheckFinished()], "completed", "Done."),
        ([], "failed", "Done."),
    ],
)
def test_an_answer_that_proves_wrong_is_not_the_last_word(after, status, answer):
    built = [STARTED, *call(1, text="Writing.", tools=("write_file",)), *call(2, text="Done.")]
    assert fold(*built, *after, e.TurnEnded(status=status)).answer == answer
