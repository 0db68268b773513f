"""Finds the output limit that a provider would take, in its refusal of a higher one."""

import re
from typing import NamedTuple

FEWEST_TOKENS = 1000
"""The lowest output limit to try. With less, a model cannot write a useful file."""
_ROOM_FOR_A_FILE = 8000
"""If a large context leaves fewer tokens than this for the reply, it is compacted instead."""
_MARGIN = 100
"""Tokens left spare, as providers' counts of a prompt are often estimates."""

_N = r"\d[\d,]*\d"
_FIELD = r"max.?(?:completion|output|new)?.?tokens"
_CEILINGS = (
    rf"can only afford (?P<most>{_N})",
    rf"output tokens per minute.{{0,20}}limit:? (?P<most>{_N})",
    rf"{_FIELD}.*to (?P<above>{_N}) \(exclusive",
    rf"(?:{_FIELD}.*range|range of {_FIELD}).{{0,40}}\[1, ?(?P<most>{_N})",
    rf"maximum tokens you requested exceeds the model limit of (?P<most>{_N})",
    rf"{_FIELD}.{{0,80}}?(?:at most|less than or equal to|<=|maximum(?: \w+){{0,3}})"
    rf" [`(]?(?P<most>{_N})",
    rf"{_FIELD}\W+\w+ > (?P<most>{_N})",
)
_SHARED = (
    # The prompt and the reply share an allowance. Each names it, and the prompt or the total.
    rf"context length is (?P<whole>{_N}).*request has (?P<prompt>{_N}) input",
    rf"context length is (?P<whole>{_N}).*requested (?:about )?(?P<total>{_N}) tokens",
    rf"context length of (?P<whole>{_N}).*requested a total of (?P<total>{_N})",
    rf"token limit: (?P<whole>{_N}) \(requested: (?P<total>{_N})",
    rf"context limit: (?P<prompt>{_N}) \+ {_N} > (?P<whole>{_N})",
    rf"\+ .{_FIELD}. must be <= (?P<whole>{_N}). Given: (?P<prompt>\d+)",
    rf"request too large.*(?<!output )tokens per min.{{0,20}}limit:? (?P<whole>{_N}),"
    rf" requested:? (?P<total>{_N})",
)
_UNSTATED = rf"{_FIELD}.{{0,40}}(?: > |too (?:large|high)|at most|less than|range|exceed)"


class Lowered(NamedTuple):
    tokens: int
    is_for_this_prompt: bool
    """Whether a shorter prompt would leave room for more."""


def lowered(limit: int, refusal: str) -> Lowered | None:
    """Returns a limit to try instead, if the refusal is about the limit and leaves room for one."""
    if found := _numbers(_SHARED, refusal):
        prompt = found["prompt"] if "prompt" in found else found["total"] - limit
        room = found["whole"] - prompt - _MARGIN
        # A total below the limit cannot have counted it.
        if prompt <= 0 or room < min(_ROOM_FOR_A_FILE, found["whole"] // 8):
            return None
        result = Lowered(room, True)
    elif found := _numbers(_CEILINGS, refusal):
        result = Lowered(found.get("most") or found.get("above", 0) - 1, False)
    elif re.search(_UNSTATED, refusal, re.IGNORECASE):
        result = Lowered(limit // 2, False)
    elif re.search(rf"(?is)(?=.*token).*\b{limit}\b", refusal.replace(",", "")):
        # It quotes our limit, in words that we do not know.
        result = Lowered(limit // 2, True)
    else:
        return None
    return result if FEWEST_TOKENS <= result.tokens < limit else None


def _numbers(patterns: tuple[str, ...], text: str) -> dict[str, int]:
    for pattern in patterns:
        if found := re.search(pattern, text, re.IGNORECASE):
            return {name: int(n.replace(",", "")) for name, n in found.groupdict().items()}
    return {}
