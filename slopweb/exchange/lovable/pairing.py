"""Pairs prompts with replies in an export that was taken from the page, and not from the API.

The extension sorts messages by their place on the screen, which the latest ones lack. So a file
can begin with all of their replies, then all of their prompts, and alternate only after that.
"""

import re
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import Generic, NamedTuple, Protocol, TypeVar

from slopweb.trajectory.wording import count

_CUT_SHORT = re.compile(r" \.\.\.[\s`*]*\Z")
"""The cut can fall inside a code block or bold text, which is then closed after the dots."""


class Said(Protocol):
    @property
    def from_user(self) -> bool: ...

    @property
    def content(self) -> str: ...


M = TypeVar("M", bound=Said)


class Pair(NamedTuple, Generic[M]):
    prompt: M | None
    reply: M | None


def pair(messages: Sequence[M], remarks: list[str]) -> list[Pair[M]]:
    """Returns the chat's turns, and adds to `remarks` whatever is missing or in doubt."""
    prompts, replies = _opening_blocks(messages)
    rest = messages[len(prompts) + len(replies) :]
    pairs = [*_of_blocks(prompts, replies, remarks), *_alternating(rest)]
    if prompts and rest:
        remarks.append(
            "The turns are in the file's order. In such a file the opening blocks are usually the "
            "latest part of the chat, and the rest can be out of order."
        )
    asked = [(n, one.prompt.content) for n, one in enumerate(pairs, 1) if one.prompt]
    findings = {
        "Replies whose prompt is not known": [
            n for n, one in enumerate(pairs, 1) if not one.prompt
        ],
        "Prompts whose reply is not known": [n for n, one in enumerate(pairs, 1) if not one.reply],
        "Prompts with no text, such as a pressed button": [n for n, t in asked if not t.strip()],
        'Prompts that end in " ...", where the exporter cuts a long one short': [
            n for n, text in asked if _CUT_SHORT.search(text[-40:])
        ],
    }
    remarks += [f"{what}: {_turns(numbers)}." for what, numbers in findings.items() if numbers]
    return pairs


def _opening_blocks(messages: Sequence[M]) -> tuple[list[M], list[M]]:
    """Returns the block of prompts and the block of replies that a file begins with, if it does."""
    runs = [list(run) for _, run in groupby(messages, key=lambda message: message.from_user)]
    if len(runs) < 2 or min(map(len, runs[:2])) < 2:
        return [], []
    first, second, goes_on = runs[0], runs[1], len(runs) > 2
    if first[0].from_user:
        # In an ordinary chat too, a few prompts in a row can be followed by a few replies.
        return ([], []) if goes_on and len(first) != len(second) else (first, second)
    # A prompt that the block of replies has none for belongs to the reply right after it.
    return second[:-1] if goes_on and len(second) > len(first) else second, first


def _of_blocks(prompts: list[M], replies: list[M], remarks: list[str]) -> list[Pair[M]]:
    if not prompts:
        return []
    apart = f"The file lists {len(replies):,} replies apart from {count(len(prompts), 'prompt')}"
    # One more is a last message without its partner. Beyond that the gaps can be anywhere, and
    # each would give all the prompts after it a wrong answer.
    if (surplus := abs(len(prompts) - len(replies))) > 1:
        remarks.append(
            f"{apart}, and nothing says which belong together. They were not paired: the prompts "
            "come first, and then the replies."
        )
        return [*(Pair(one, None) for one in prompts), *(Pair(None, one) for one in replies)]
    remarks.append(
        f"{apart}, so the first reply was paired with the first prompt, and so on."
        + " Their numbers differ, so some pairs may be wrong." * surplus
    )
    return [Pair(prompt, reply) for prompt, reply in zip_longest(prompts, replies)]


def _alternating(messages: Sequence[M]) -> list[Pair[M]]:
    pairs: list[Pair[M]] = []
    for message in messages:
        if message.from_user:
            pairs.append(Pair(message, None))
        elif pairs and not pairs[-1].reply:
            pairs[-1] = Pair(pairs[-1].prompt, message)
        else:
            pairs.append(Pair(None, message))
    return pairs


def _turns(numbers: list[int]) -> str:
    """Words a list of turns, such as "4, in turns 1 to 3, 9"."""
    stretches = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), key=lambda at: at[1] - at[0])
    ]
    named = [f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in stretches[:6]]
    more = " and others" * (len(stretches) > len(named))
    return f"{len(numbers):,}, in turn{'s' * (len(numbers) > 1)} {', '.join(named)}{more}"
