import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.providers.items import OutputItem, Reply, ToolSpec
from slopweb.providers.written_calls import before_any_call, read_text
from slopweb.trajectory.events import Usage

KINDS = {"path": "string", "content": "string", "offset": "integer"}
SCHEMA = {"properties": {name: {"type": kind} for name, kind in KINDS.items()}}
TOOLS = [ToolSpec("write_file", "", SCHEMA), ToolSpec("read_file", "", SCHEMA)]

CONTENT = 'A `tick, <think>a tag</think> and {"braces"}\n\nThinking: a\nAnswer: b\n'
ARGUMENTS = {"path": "a.md", "content": CONTENT}
JSON = json.dumps(ARGUMENTS)
NAMED = json.dumps({"name": "write_file", "arguments": ARGUMENTS})
PYTHON = f"write_file(path='a.md', content={CONTENT!r})"
QWEN = (
    "<function=write_file>\n<parameter=path>\na.md\n</parameter>\n"
    f"<parameter=content>\n{CONTENT}\n</parameter>\n</function>"
)


def invoke(prefix):
    pairs = "".join(
        f'<{prefix}parameter name="{key}" string="true">{value}</{prefix}parameter>\n'
        for key, value in ARGUMENTS.items()
    )
    return f'<{prefix}invoke name="write_file">\n{pairs}</{prefix}invoke>'


def deepseek(body):
    tokens = "<|tool▁calls▁begin|><|tool▁call▁begin|>{}<|tool▁call▁end|><|tool▁calls▁end|>"
    return tokens.replace("|", "\uff5c").format(body)


SEP, DSML = "<\uff5ctool▁sep\uff5c>", "\uff5cDSML\uff5c"
FORMS = {
    "Qwen3-Coder": f"<tool_call>\n{QWEN}\n</tool_call>",
    "Qwen3-Coder, without its opener": f"{QWEN}\n</tool_call>",
    "Qwen3-Coder, bare": QWEN,
    "Seed": f"<seed:tool_call>\n{QWEN}\n</seed:tool_call>",
    "Hermes": f"<tool_call>\n{NAMED}\n</tool_call>",
    "Hermes, arguments first": f'<tool_call>\n{{"arguments": {JSON}, "name": "write_file"}}'
    "\n</tool_call>",
    "Qwen3-Coder, a closer missing": QWEN.replace("</parameter>\n<para", "<para"),
    "Llama 3": "<|python_tag|>" + NAMED.replace('"arguments"', '"parameters"'),
    "Llama 3.1": f"<function=write_file>{JSON}</function>",
    "Llama 4": f"[{PYTHON}]",
    "LFM2": f"<|tool_call_start|>[{PYTHON}]<|tool_call_end|>",
    "bare JSON": NAMED,
    "Mistral, older": f"[TOOL_CALLS] [{NAMED}]",
    "Mistral": f"[TOOL_CALLS]write_file[ARGS]{JSON}",
    "Phi": f"functools[{NAMED}]",
    "Granite": f"<|tool_call|>[{NAMED}]",
    "DeepSeek V3": deepseek(f"function{SEP}write_file\n```json\n{JSON}\n```"),
    "DeepSeek V3.1": deepseek(f"write_file{SEP}{JSON}"),
    "DeepSeek V3.2": f"<{DSML}function_calls>\n{invoke(DSML)}\n</{DSML}function_calls>",
    "DeepSeek V4.1": f"<{DSML} calls>\n{invoke(f'{DSML} ')}\n</{DSML} calls>",
    "MiniMax": f"<minimax:tool_call>\n{invoke('')}\n</minimax:tool_call>",
    "GLM": "<tool_call>write_file\n<arg_key>path</arg_key>\n<arg_value>a.md</arg_value>\n"
    f"<arg_key>content</arg_key>\n<arg_value>{CONTENT}</arg_value>\n</tool_call>",
    "Kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.write_file:0"
    f"<|tool_call_argument_begin|>{JSON}<|tool_call_end|><|tool_calls_section_end|>",
    "gpt-oss": "<|start|>assistant<|channel|>commentary to=functions.write_file "
    f"<|constrain|>json<|message|>{JSON}<|call|>",
    "Gemma 3": f"```tool_code\nprint(default_api.{PYTHON})\n```",
    "Gemma 4": f'<|tool_call>call:write_file{{path:<|"|>a.md<|"|>,content:<|"|>{CONTENT}<|"|>}}'
    "<tool_call|>",
}
SHORT = "<function=read_file><parameter=path>a</parameter></function>"


def read(text, cut_off=None):
    item = OutputItem(type="message", text=text, raw={"content": text})
    return read_text(Reply([item], Usage(), cut_off), TOOLS)


def calls(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.calls]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("times", [1, 2])
def test_each_familys_form_is_a_call_and_no_text(form, times):
    text = "<think>Hm</think>I will write it.\n" + "\n".join([FORMS[form]] * times)
    reply = read(text)
    assert calls(reply) == [("write_file", ARGUMENTS)] * times
    assert (reply.text, reply.thinking_text) == ("I will write it.", "Hm")
    assert reply.items[0].raw == {"content": text}


@pytest.mark.parametrize("form", FORMS)
def test_a_call_that_is_streaming_is_not_shown_as_the_answer(form):
    text = f"On it.\n{FORMS[form]}"
    assert before_any_call(text[: text.index("a.md")], ["write_file"]) == "On it."


@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{NAMED}\n```",
        f"I'll fix the syntax error:\n{QWEN}",
        f"It looks like an import is missing.\n\n{QWEN}",
        f"Let me write the file {QWEN}",
    ],
)
def test_a_call_that_ends_its_reply_is_meant(text):
    assert calls(read(text)) == [("write_file", ARGUMENTS)]


def test_calls_with_words_between_them_all_run_and_a_broken_last_one_gets_an_error():
    reply = read(f"First.\n{QWEN}\nNow the other.\n{SHORT}\n<function=read_file><para")
    assert reply.tools == ("write_file", "read_file", "read_file")
    assert reply.calls[-1].arguments == "<function=read_file><para"


def test_a_value_between_tags_gets_the_type_that_the_tool_declares():
    text = SHORT.replace(">a<", ">7<").replace("</f", "<parameter=offset>7</parameter></f")
    assert calls(read(text)) == [("read_file", {"path": "7", "offset": 7})]


@pytest.mark.parametrize(
    "text",
    [
        f"Qwen writes `{SHORT}`",
        f"Qwen writes:\n```xml\n{SHORT}\n```",
        f"Hermes writes:\n```json\n{NAMED}\n```\nThat is all.",
        f"Qwen writes {SHORT} to read a file.",
        f"A call looks like this:\n\n{SHORT}",
        f"Qwen writes\n{SHORT}\nand the server parses it.",
        "It begins with <function=read_file> and goes on.",
        '{"name": "Ada", "arguments": {"for": 1}}',
        f"To read a file, Qwen would write:\n\n{SHORT}",
        f"In Qwen's words\n\n    {SHORT}",
        "Models emit a tag.\n<function=read_file> is the opener.\n\nMore.",
        'The definition:\n{"name": "read_file", "description": "Reads", "parameters": {}}',
        "See [print(end=1)]",
    ],
)
def test_a_quoted_call_stays_text(text):
    reply = read(text)
    assert (reply.text, reply.tools, reply.unrun_call) == (text, (), None)


@pytest.mark.parametrize(
    "text",
    [
        f"Sure.\n{SHORT}\nThat reads it.",
        f"{SHORT}\n\nThat is how Qwen reads a file.",
        f"Here is the call:\n```json\n{NAMED}\n```",
    ],
)
def test_a_call_that_may_be_a_quotation_is_left_for_the_model_to_confirm(text):
    reply = read(text)
    assert (reply.text, reply.tools, reply.unrun_call) == (text, (), "doubtful")


@pytest.mark.parametrize(
    ("answer", "unrun"), [("No need.", None), ("", "unreadable")], ids=["answered", "silent"]
)
def test_a_call_in_a_thought_is_not_run(answer, unrun):
    reply = read(f"<think>Maybe:\n{SHORT}\n</think>{answer}")
    assert (reply.thinking_text, reply.tools) == (f"Maybe:\n{SHORT}", ())
    assert reply.unrun_call == unrun


@pytest.mark.parametrize("form", FORMS)
def test_half_a_call_is_never_run(form):
    text = f"On it.\n{FORMS[form]}".partition("tick")[0]
    broken, cut_off = read(text), read(text, "length")
    assert (broken.calls, broken.text, broken.unrun_call) == ([], "On it.", "unreadable")
    assert (cut_off.calls, cut_off.text, len(cut_off.tools)) == ([], "On it.", 1)


@given(st.sampled_from(list(FORMS.values())), st.integers(0, 300), st.integers(0, 9), st.text())
def test_no_damage_to_a_call_raises(text, at, length, junk):
    damaged = text[:at] + junk + text[at + length :]
    assert read(damaged).items[0].raw == {"content": damaged}
