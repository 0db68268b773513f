import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.exchange.lovable.nodes import Node, scan
from slopweb.exchange.lovable.tools import arguments_of
from tests.exchange.samples import chat, outline, think, tool, turns_of

AWKWARD = st.lists(
    st.sampled_from(
        ['"', "\\", "\n", "<", ">", "<lov-plan>", "</lov-tool-use>", "&amp;", "'", "é", " a="]
    )
).map("".join)
PROSE = st.text("ab \n\"'>=", min_size=1)
SOUP = st.lists(
    st.sampled_from(
        ["<lov-", "</lov-", "tool-use", "write", "actions", ">", "/>", ' a="', '"', "\\", "x", "`"]
    )
).map("".join)


def reply(content):
    return turns_of(chat("Go", content))[0]


@given(st.lists(st.tuples(PROSE, AWKWARD, st.booleans())))
def test_prose_and_arguments_come_out_as_they_went_in_closed_or_not(pieces):
    content = "".join(prose + tool("t", closed, value=value) for prose, value, closed in pieces)
    scanned = list(scan(content))
    nodes = [piece for piece in scanned if isinstance(piece, Node)]
    assert [arguments_of(node.attributes["data"], escaped=True) for node in nodes] == [
        {"value": value} for _, value, _ in pieces
    ]
    prose = "".join(piece for piece in scanned if isinstance(piece, str))
    assert prose == "".join(text + "\n" * closed for text, _, closed in pieces)


@given(AWKWARD)
def test_a_thought_in_entities_is_decoded_once(thought):
    escaped = f"[{thought}]".replace("&", "&amp;").replace('"', "&quot;").replace("'", "&apos;")
    assert outline(reply(think(escaped))) == [("thinking", f"[{thought}]")]


@given(SOUP)
def test_any_soup_of_markup_is_read_and_what_is_before_it_is_kept(soup):
    assert reply(f"Kept.\n{soup}").answer.startswith("Kept.")


@given(st.data())
def test_a_reply_cut_off_anywhere_shows_no_thought_in_the_chat(data):
    content = think("A private <b> thought", 2) + tool("lov-view", file_path="private.ts")
    cut = data.draw(st.integers(len("<lov-"), len(content)))
    assert "private" not in reply(content[:cut]).answer


@pytest.mark.parametrize(
    "bait",
    ['<lov-a b="', "<lov-write>", "<lov-a ", '<lov-a b="c" ', "</lov-x><lov-sql>", '<lov-a "="'],
)
def test_a_megabyte_of_unfinished_markup_is_no_trap(bait):
    """In quadratic time, this would outlast the test's timeout."""
    assert len(list(scan("Start" + bait * 100_000 + '" <'))) > 0


def test_both_kinds_of_escaping_in_one_message():
    edit = {"file_path": "a.ts", "search": 'say("a &amp; b")\n', "replace": "c:\\d\n"}
    in_entities = json.dumps({"file_path": "b.ts"}).replace('"', "&quot;")
    turn = reply(
        think('**Plan**\n\nIt\'s the \\"Buy\\" button in C:\\shop.', 2.5)
        + think("It&apos;s &quot;a &amp;lt; b&quot;")
        + think("", 0.01)
        + tool("lov-line-replace", **edit)
        + f'<lov-tool-use name="code--view" data="{in_entities}">'
    )
    assert outline(turn) == [
        ("thinking", '**Plan**\n\nIt\'s the "Buy" button in C:\\shop.'),
        ("thinking", 'It\'s "a &lt; b"'),
        ("thinking", None),
        ("edit_file", "a.ts"),
        ("read_file", "b.ts"),
    ]
    assert [(t.duration_ms, t.is_timed) for t in turn.thoughts] == [
        (2500, True),
        (0, False),
        (10, True),
    ]
    assert turn.changes[0].diff == '@@ -1 +1 @@\n-say("a &amp; b")\n+c:\\d'


def test_a_build_has_a_marker_only_if_it_opens_with_text():
    work = think("Hm", closed=False) + '<lov-tool-use name="imagegen--generate_image" …>'
    said = tool(
        "user_messaging--message_user", message="All **done**.", summary="Done", finished=True
    )
    silent, spoken = reply(work + said), reply(f"I will paint it.\n{work}{said}")
    assert (silent.has_activity, silent.show_chat_thought, silent.answer) == (
        True,
        False,
        "All **done**.",
    )
    assert (spoken.show_chat_thought, spoken.answer) == (True, "I will paint it.\n\nAll **done**.")


@pytest.mark.parametrize(
    ("before", "after", "answer"),
    [
        ("I looked at the ", "header first.", "I looked at the header first."),
        ("| a | b |\n|---|---|\n", "\n| 1 | 2 |", "| a | b |\n|---|---|\n| 1 | 2 |"),
        ("| a | b |\n| 1 ", " | 2 |", "| a | b |\n| 1 | 2 |"),
        ("One.", "two.", "One.\n\ntwo."),
        ("# Heading", "\n\nNext", "# Heading\n\nNext"),
    ],
)
def test_prose_that_a_node_interrupts_is_mended(before, after, answer):
    assert reply(before + think("Hm") + after).answer == answer


@pytest.mark.parametrize(
    "content",
    [
        "See `a.ts`" + think("private") + "\n\nKept.",
        "<lov-add-dependency>private\n\nKept.",
        "<lov-actions><lov-link>private</lov-link>\n\nKept.",
        "<lov-thinking>private" + tool("message_user", message="Kept."),
    ],
)
def test_neither_a_backtick_nor_a_missing_closer_mixes_nodes_and_prose(content):
    answer = reply(content).answer
    assert (answer.endswith("Kept."), "private" in answer) == (True, False)


def test_the_older_tags():
    turn = reply(
        "Use `<lov-code>` for that.\n"
        "<lov-thinking>Old style</lov-thinking>\n<lov-code>\nFirst this.\n"
        '<lov-write file_path="src/A.tsx">\nconst a = <b c="d" />;\n</lov-write>\n'
        '<lov-write path="src/B.tsx">cut short\n</lov-writ>\nThen this.\n'
        "<lov-add-dependency>zod@latest</lov-add-dependency>\n"
        '<lov-rename original_file_path="a.ts" new_file_path="b.ts" />'
        '<lov-delete file_path="c.ts" />\n'
        "</lov-code>\n<lov-plan>A plan.</lov-plan>\n"
        '<lov-actions><lov-suggestion message="More">More</lov-suggestion>'
        "<lov-knowledge></lov-actions>"
    )
    assert outline(turn) == [
        ("text", "Use `<lov-code>` for that."),
        ("thinking", "Old style"),
        ("text", "First this."),
        ("write_file", "src/A.tsx"),
        ("write_file", "src/B.tsx"),
        ("text", "Then this."),
        ("add_dependency", None),
        ("rename_file", "a.ts"),
        ("delete_file", "c.ts"),
        ("text", "A plan."),
    ]
    assert turn.parts[3].arguments["content"] == 'const a = <b c="d" />;'
    assert turn.parts[6].arguments == {"name": "zod@latest"}
