import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopweb.trajectory.events import FileChange, ToolFinished
from slopweb.trajectory.redaction import CUT_NOTICE, MASK, MAX_THOUGHT, RedactedStream, Redactor

REDACTOR = Redactor(["my own key 42", "x", "ollama"])
FILLER = "Zq7" * 12
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----"

SECRETS = [
    ("my own key 42", MASK),
    *((prefix + FILLER, MASK) for prefix in ("sk-", "sk-ant-api03-", "gsk_", "ghp_", "AIza")),
    ("AKIA" + "Z7" * 8, MASK),
    (f"eyJ{FILLER}.{FILLER}.{FILLER}", MASK),
    (f"Bearer {FILLER}", f"Bearer {MASK}"),
    (PEM, MASK),
    (PEM.replace(FILLER, "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,Zq7\n\nZq7"), MASK),
    ("postgres://ann:Zq7!x@db/app", f"postgres://ann:{MASK}@db/app"),
    (f"https://ghp_{FILLER}:Zq7@host", f"https://{MASK}:{MASK}@host"),
    ("redis://:Zq7@Zq7@cache:6379", f"redis://:{MASK}@cache:6379"),
]


@pytest.mark.parametrize(("secret", "shown"), SECRETS)
def test_a_secret_is_masked_whole_and_never_shows_while_it_streams(secret, shown):
    text, expected = f'Use "{secret}" here.', f'Use "{shown}" here.'
    assert REDACTOR.text(text) == expected
    stream = RedactedStream(REDACTOR)
    for character in text:
        stream.feed(character)
        assert expected.startswith(stream.text())
    assert stream.text() == expected


@pytest.mark.parametrize(
    "text",
    [
        "A task-management-dashboard-page with x in it.",
        "See http://localhost:3000/a@b and mailto:ann@example.com.",
        "-----BEGIN PUBLIC KEY-----\nabc\n-----END PUBLIC KEY-----",
        "The bearer of bad news runs ollama.",
        f"It starts with {PEM[:31]} and is secret." + " More prose." * 700,
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert REDACTOR.text(text) == text
    stream = RedactedStream(REDACTOR)
    for word in re.split("(?= )", text + " ."):
        stream.feed(word)
        stream.text()
    assert stream.text() == text + " ."


def test_a_private_key_that_is_never_closed_is_masked_as_far_as_it_goes():
    assert REDACTOR.text("Here: " + PEM[:50]) == f"Here: {MASK}"
    assert REDACTOR.text(f"{PEM[:68]}\\n{FILLER} was pasted.") == f"{MASK} was pasted."


def test_a_stream_holds_back_only_what_could_become_a_secret():
    stream = RedactedStream(REDACTOR)
    stream.feed("Half a wor")
    assert stream.text() == "Half a wor"
    stream.feed("d, then sk-ab")
    assert stream.text() == "Half a word, then "
    stream.feed(" alone")
    assert stream.text() == "Half a word, then sk-ab alone"


FRAGMENTS = [" ", "\n", "\\n", "-", "@", ":", "://", "sk-", "é", "\ud83d", "\ude00", PEM[:31]]


@given(st.lists(st.sampled_from([s for s, _ in SECRETS] + FRAGMENTS), max_size=8), st.data())
def test_any_chunking_shows_only_the_start_of_the_redacted_whole(pieces, data):
    text = "".join(pieces) + " ."
    whole = REDACTOR.text(text)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=20)))
    stream = RedactedStream(REDACTOR)
    for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
        stream.feed(text[start:end])
        assert whole.startswith(stream.text())


@pytest.mark.parametrize(("secret", "shown"), SECRETS)
def test_no_secret_survives_a_split_at_any_place(secret, shown):
    for cut in range(len(secret) + 1):
        stream = RedactedStream(REDACTOR)
        stream = stream.catch_up("Text that then moves to a thought.")
        assert stream.text().startswith("Text")
        for so_far in (secret[:cut], f"{secret} ."):
            stream = stream.catch_up(so_far)
            assert f"{shown} .".startswith(stream.text())
        assert stream.text() == f"{shown} ."


def test_a_token_after_a_written_out_line_break_is_masked():
    assert REDACTOR.text(f'"keys:\\nsk-{FILLER}"') == f'"keys:\\n{MASK}"'


def test_a_thought_is_bounded_after_it_is_redacted():
    room = MAX_THOUGHT - len(CUT_NOTICE)
    text = "." * (room - 12) + f" sk-{FILLER} " + "." * MAX_THOUGHT
    stream = RedactedStream(REDACTOR)
    stream.feed(text)
    expected = "." * (room - 12) + f" {MASK} " + CUT_NOTICE
    assert REDACTOR.thought(text) == stream.thought() == expected
    assert REDACTOR.thought("." * MAX_THOUGHT) == "." * MAX_THOUGHT


def test_every_text_of_an_event_is_redacted():
    key = "my own key 42"
    change = FileChange(path=key, action="created")
    step = ToolFinished(
        name=key, arguments={key: [{"a": key}, 1]}, ok=True, result=key, change=change
    )
    assert REDACTOR.event(step) == ToolFinished.model_validate_json(
        step.model_dump_json().replace(key, MASK)
    )


@pytest.mark.parametrize("key", ["password", "Secret", "LOCALHOST", "123456"])
def test_a_key_that_is_an_ordinary_word_is_masked_only_where_it_is_called_a_key(key):
    redact = Redactor([key]).text
    assert redact(f"Add a {key} field.") == f"Add a {key} field."
    assert redact(f"Incorrect API key provided: {key}") == "Incorrect API key provided: [redacted]"


@pytest.mark.parametrize("key", ["password1", "qzxvbnmlkj", "aBcDeFgH", "correcthorsebattery"])
def test_any_other_key_is_masked_everywhere(key):
    assert Redactor([key]).text(f"It is {key}.") == "It is [redacted]."
