import json

import pytest

from slopweb.agent.conversation import SUMMARY_PROMPT
from slopweb.store.apps import files
from slopweb.store.people.accounts import OWNER
from tests.support.provider import call, say, thought
from tests.support.turns import kinds, on_every_protocol, opened

TOO_LONG = "prompt is too long: 9 tokens > 8 maximum"
LONG = "and so on " * 300


def sent(request):
    return json.dumps(request, ensure_ascii=False)


def is_for_a_summary(request):
    return SUMMARY_PROMPT[:40] in sent(request) and "tools" not in request


async def talk(project, provider, turns, tokens=9):
    for number in range(turns):
        provider.reply(
            thought(f"Thought {number}. {LONG}"), say(f"Answer {number}."), tokens=tokens
        )
        await project.send(f"Prompt {number}.")


@on_every_protocol
async def test_an_overflow_is_met_with_a_summary_and_the_history_stays_whole(project, provider):
    await talk(project, provider, 6)
    provider.refuse(400, TOO_LONG)
    provider.reply(thought("Summing up"), say("The summary."))
    provider.reply(thought("After"), say("Done."))
    provider.reply(say("Later."))
    turn = await project.send("The last prompt.")

    assert kinds(turn) == ["model_call", "notice", "thinking", "compaction", "thinking", "text"]
    assert (turn.parts[3].content, turn.parts[3].turns) == ("The summary.", 5)
    assert ([t.content for t in turn.thoughts], turn.answer) == (["After"], "Done.")
    summarising, after = provider.requests[7:9]
    assert is_for_a_summary(summarising)
    assert all(f"Prompt {n}." in sent(summarising) for n in range(5))
    assert "Thought" not in sent(summarising)
    assert all(text in sent(after) for text in ("The summary.", "Answer 5.", "The last prompt."))
    assert "Prompt 4." not in sent(after)

    assert (await project.send()).answer == "Later."
    assert len(provider.requests) == 10
    assert "After" in sent(provider.requests[9])
    history = (await project.studio.feed.snapshot(OWNER, project.id)).turns
    assert [turn.answer for turn in history[:6]] == [f"Answer {n}." for n in range(6)]
    assert "Thought 0." in sent([entry.raw for entry in await project.transcript()])


async def test_near_the_limit_it_compacts_before_it_is_refused_and_only_once(settings, provider):
    async with opened(settings, context_tokens=10_000) as project:
        await talk(project, provider, 2, tokens=7000)
        await talk(project, provider, 1, tokens=8500)
        provider.reply(say("The summary."))
        provider.reply(call("list_files"), tokens=3000)
        provider.reply(say("Done."))
        turn = await project.send()
    assert [is_for_a_summary(request) for request in provider.requests].count(True) == 1
    assert (kinds(turn)[:2], turn.answer) == (["model_call", "compaction"], "Done.")


@on_every_protocol
async def test_one_long_turn_is_cut_between_steps_and_keeps_its_prompt(project, provider):
    for number in range(6):
        provider.reply(thought(LONG), call("write_file", path=f"{number}.txt", content=LONG))
    provider.refuse(400, TOO_LONG)
    provider.reply(say("The summary."))
    provider.reply(thought("Hm"), call("list_files"))
    provider.reply(say("Done."))
    assert (await project.send("The prompt.")).answer == "Done."

    summarising, after = map(sent, provider.requests[7:9])
    assert "write_file 4.txt" in summarising
    assert LONG not in summarising
    assert all(text in after for text in ("The summary.", "The prompt.", "5.txt"))
    assert "4.txt" not in after
    assert len(provider.requests) == 10


async def test_a_second_summary_builds_on_the_first(project, provider):
    for summary in ("First summary.", "Second summary."):
        await talk(project, provider, 2)
        provider.refuse(400, TOO_LONG)
        provider.reply(say(summary))
        provider.reply(say("Done."))
        await project.send()
    summarising, after = map(sent, provider.requests[-2:])
    assert (summarising.count("Prompt 0."), "First summary." in summarising) == (1, True)
    assert ("First summary." in after, "Second summary." in after) == (False, True)


async def test_a_record_too_long_to_summarise_at_once_is_read_in_batches(project, provider):
    for number in range(3):
        provider.reply(say("Yes."))
        await project.send(f"Prompt {number}. {LONG}")
    provider.refuse(400, TOO_LONG)
    provider.refuse(400, TOO_LONG)
    for text in ("First half.", "Both halves.", "Done."):
        provider.reply(say(text))
    assert (await project.send()).answer == "Done."
    first, second, after = map(sent, provider.requests[-3:])
    assert ("Prompt 0." in first, "Prompt 2." in first) == (True, False)
    assert all(text in second for text in ("First half.", "Prompt 2."))
    assert "Both halves." in after


async def test_with_nothing_left_to_compact_the_overflow_is_the_error(project, provider):
    provider.reply(say("One."))
    await project.send()
    provider.objection = lambda request: not is_for_a_summary(request) and TOO_LONG
    provider.reply(say("The summary."))
    turn = await project.send()
    assert TOO_LONG in turn.error
    assert "larger context" in turn.error
    assert kinds(turn).count("compaction") == 1


@pytest.mark.parametrize("window", [32_768, None])
async def test_results_that_the_model_has_not_seen_are_cut_and_never_summarised(
    settings, provider, window
):
    def is_too_long(request):
        return len(sent(request)) > 100_000 and TOO_LONG

    async with opened(settings, context_tokens=window) as project:
        await talk(project, provider, 1)
        big = {f"{name}.txt": (f"Start of {name}. " + LONG * 19).encode() for name in "ab"}
        await project.studio.db.write(files.change, project.id, big)
        provider.objection = is_too_long
        provider.reply(*(call("read_file", path=path) for path in big))
        provider.reply(say("The summary."))
        provider.reply(say("Done."))
        assert (await project.send()).answer == "Done."
    last = sent(provider.requests[-1])
    assert all(text in last for text in ("Start of a.", "Start of b.", "Cut to fit your context"))
    assert any(map(is_too_long, provider.requests)) == (window is None)


async def test_a_shorter_prompt_works_after_one_that_could_never_fit(project, provider):
    provider.objection = lambda request: len(sent(request)) > 28_000 and TOO_LONG
    for text in ("One.", "First summary.", "Second summary.", "Two."):
        provider.reply(say(text))
    await project.send()
    assert "shorter prompt" in (await project.send(LONG * 12)).error
    assert (await project.send()).answer == "Two."


@pytest.mark.parametrize(
    ("item", "ending"), [(thought("Hm"), "completed"), (say("The us"), "incomplete")]
)
async def test_a_failed_summary_loses_nothing(project, provider, item, ending):
    await talk(project, provider, 2)
    provider.refuse(400, TOO_LONG)
    provider.reply(item, ending=ending)
    turn = await project.send()
    assert "wrote no whole summary" in turn.error
    provider.reply(say("Done."))
    await project.retry(turn)
    assert "Thought 0." in sent(provider.requests[-1])
