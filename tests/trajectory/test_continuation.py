import pytest

from slopweb.trajectory.continuation import continued, last_words


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("The quick", "brown fox.", "The quick brown fox."),
        ("The quick", ", brown fox.", "The quick, brown fox."),
        ("We say Hello wor", "...say Hello world", "We say Hello world"),
        ("A well-", "known fox.", "A well-known fox."),
        ("The quick bro", "quick brown fox.", "The quick brown fox."),
        ("The quick", "The quick brown fox.", "The quick brown fox."),
        ("Use the", "the theme.", "Use the theme."),
        ("Use the", "theme.", "Use the theme."),
        ("Steps:", "- One", "Steps:\n- One"),
        ("敏捷的棕色", "狐狸", "敏捷的棕色狐狸"),
    ],
)
def test_the_halves_read_as_one_text(first, second, whole):
    assert continued(first, second) == whole


def test_repeated_words_never_show_twice_while_they_stream():
    first = "It works like this: the quick bro"
    second = f"{last_words(first)}wn fox."
    whole = f"{first}wn fox."
    for length in range(1, len(second)):
        assert whole.startswith(continued(first, second[:length], is_growing=True))
