import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slopweb.trajectory.inline import InlineParser, split_thinking

FENCED = "Like so:\n```html\n<think>x</think>\n```\nDone."
JOURNAL = "Three prompts:\n\nThinking: one worry\n\nFeeling: one word"
MENTION = "Qwen closes with </think> before it replies."


def streamed(chunks, reasoned=False, watched=False):
    parser = InlineParser(reasoned=reasoned)
    for chunk in chunks:
        parser.feed(chunk)
        if watched:
            parser.so_far()
    return parser.finish()


@pytest.mark.parametrize(
    ("text", "thoughts", "answer"),
    [
        ("<think>a</think>b", ["a"], "b"),
        ("<THINKING>\na\n</Thinking>\n\nb", ["a"], "b"),
        ("x <thought>a</thought>y <think>b</think>z", ["a", "b"], "x y z"),
        ("<thinking>a</think>b</thinking>c", ["a</think>b"], "c"),
        ("x\n  <think>a\n\nb", ["a\n\nb"], "x"),
        ("<think>a</think><think>b", ["a", "b"], ""),
        ("<think>a</thi", ["a</thi"], ""),
        ("1 <thi", [], "1 <thi"),
        ("Use <think> here", [], "Use <think> here"),
        ("Use <think> here\n<think>a</think>b", ["a"], "Use <think> here\nb"),
        (f"Use <think>. {FENCED}", [], f"Use <think>. {FENCED}"),
        ("Put <think> first, `</think>` last", [], "Put <think> first, `</think>` last"),
        ("x <think>`a`</think>b", ["`a`"], "x b"),
        ("a</think>b", ["a"], "b"),
        ("a `x`\n</think>b</think>c", ["a `x`"], "b</think>c"),
        ("<think>a</think>b</think>c", ["a"], "b</think>c"),
        ("</think>b", [], "b"),
        (FENCED, [], FENCED),
        (FENCED.replace("\n", "\r\n"), [], FENCED.replace("\n", "\r\n")),
        ("~~~\n\n</think>\n~~~\n<think>a", ["a"], "~~~\n\n</think>\n~~~"),
        ("````\n```\n\n<think>x\n````", [], "````\n```\n\n<think>x\n````"),
        ("- ```\n\n  <think>x", [], "- ```\n\n  <think>x"),
        ("`<think>x</think>` and ``a`</think>``", [], "`<think>x</think>` and ``a`</think>``"),
        ("```x``` <think>a</think>", ["a"], "```x```"),
        ("It`s <think>a</think>so\n\n`x`", ["a"], "It`s so\n\n`x`"),
        ("``` `` `</think>` <think>a</think>", ["a"], "``` `` `</think>`"),
        ("<think>a\n```js\nb</think>c", ["a\n```js\nb"], "c"),
        ("Thinking: a\nb\n\nc", ["a\nb"], "c"),
        ("Thinking: a\r\n\r\nc", ["a"], "c"),
        ("Thinking: a\nResponse: b\nAnswer: c", ["a"], "b\nAnswer: c"),
        ("Thinking: a\n\nAnswer: b", ["a"], "b"),
        (JOURNAL, [], JOURNAL),
        ("x\n\nThinking: a", [], "x\n\nThinking: a"),
        ("x\n\nThinking: a\nAnswer: y", ["a"], "x\n\n y"),
        ("x\n\nThinking: a\n\nResponse: y", ["a"], "x\n\n y"),
        ("x\n\nThinking: a\n\ny\nAnswer: z", [], "x\n\nThinking: a\n\ny\nAnswer: z"),
        ("<think>a</think>\n\nThinking: b\n\nc", ["a"], "Thinking: b\n\nc"),
        (MENTION, [], MENTION),
        ("It ends with </think>.", [], "It ends with </think>."),
        ('It ends with "</think>" too.', [], 'It ends with "</think>" too.'),
        ('Say "a"</think>b', ['Say "a"'], "b"),
        ("a </think>b", ["a"], "b"),
        ("a </think> \nb", ["a"], "b"),
        ("a\n </think> b", ["a"], "b"),
        ("<thought>plan</think>Here", ["plan"], "Here"),
        ("x <think>a</thinking>b", ["a"], "x b"),
        ("Use <think> or </thinking> here", [], "Use <think> or </thinking> here"),
        ("<think>a</thinking>b\n<think>c</think>d", ["a", "c"], "b\nd"),
        ("<think>a</thinking>Not `</think>`", ["a"], "Not `</think>`"),
        ("<think>a</think>b\n</think>\nc", ["a"], "b\n\nc"),
        ("a</think>b</think>", ["a"], "b"),
        ("Thinking: a", ["a"], ""),
        ("Thinking: a</think>b", ["a"], "b"),
        ("x\nThinking: a. Answer: b", [], "x\nThinking: a. Answer: b"),
        ("```\n\nThinking: a\n```", [], "```\n\nThinking: a\n```"),
        ("<think>\n\n</think>\n\nb", [], "b"),
        ("<thin\u212a>a <thinker>", [], "<thin\u212a>a <thinker>"),
    ],
)
def test_thoughts_are_told_from_the_answer(text, thoughts, answer):
    assert split_thinking(text) == (thoughts, answer)
    assert streamed(text) == (thoughts, answer)


@pytest.mark.parametrize(("text", "answer"), [("\n</think>b", "b"), ("a</think>b", "a</think>b")])
def test_a_lone_closer_makes_no_thought_when_reasoning_came_in_a_field(text, answer):
    assert split_thinking(text, reasoned=True) == ([], answer)


@pytest.mark.parametrize(
    ("text", "thoughts", "answer"),
    [
        ("<thi", [], ""),
        ("Thinki", [], ""),
        ("Plan A", [], "Plan A"),
        ("<think>a b</thi", ["a b"], ""),
        ("Thinking: a\nAnsw", ["a"], ""),
        ("Use <think> here", [], "Use <think> here"),
        ("<thought>plan</think>Here", ["plan"], "Here"),
        ("x\n\nThinking: one wor", [], "x\n\nThinking: one wor"),
        ("```\n" + "x" * 9000 + "\n```\n<think>a", ["a"], "```\n" + "x" * 9000 + "\n```"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_all_but_a_possible_mark_shows_while_it_streams(text, thoughts, answer):
    parser = InlineParser()
    for character in text:
        parser.feed(character)
    assert parser.so_far() == (thoughts, answer)


MARKS = ["<think>", "</think>", "<Thought>", "</thought>", "<thinking>", "</thinking>", "<", "</"]
MARKS += ["`", "``", "```", "\n```\n", "~~~", "~", "Thinking:", "Answer:", "Response:", "Think"]
TEXTS = st.lists(
    st.sampled_from([*MARKS, "\n", "\n\n", "\r\n", " ", " " * 20, "- ", "a", "*", "b" * 40])
)


@settings(max_examples=1000)
@given(TEXTS.map("".join), st.lists(st.integers(1, 9), min_size=1), st.booleans(), st.booleans())
def test_any_chunking_gives_the_same_result(text, sizes, reasoned, watched):
    chunks, rest = [], text
    while rest:
        size = sizes[len(chunks) % len(sizes)]
        chunks, rest = [*chunks, rest[:size]], rest[size:]
    whole = split_thinking(text, reasoned=reasoned)
    assert streamed(chunks, reasoned, watched) == whole
    kept = "".join([*whole.thoughts, whole.answer])
    assert kept.count("b") == text.count("b")
