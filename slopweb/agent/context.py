"""The context budget: when a conversation must be compacted, where, and from what."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate

from slopweb.providers.items import Request
from slopweb.providers.payloads import dig, parse, string
from slopweb.trajectory.replay import latest_summary
from slopweb.trajectory.transcript import Entry

FULL = 0.8
"""The share of the context above which too little is left for the reply."""
KEPT = 0.25
"""The share of the conversation, at its end, that compaction aims to leave word for word."""
CHARACTERS_A_TOKEN = 3.5

_TOKENS_AN_IMAGE = 1600
_SHORTEST_RESULT = 1000
_LONGEST = {"prompt": 6000, "interjection": 6000, "message": 2000, "note": 500, "tool_result": 200}


def is_nearly_full(request: Request, sent: Sequence[Entry], window: int) -> bool:
    """Returns whether the conversation needs compacting.

    It goes by the provider's last count plus an estimate of what came since, or by estimate alone.
    """
    fixed = len(request.instructions + str(request.tools)) / CHARACTERS_A_TOKEN
    used, since = fixed + sum(map(_tokens, sent)), 0.0
    for entry in reversed(request.transcript):
        if entry.type in ("summary", "results_cut"):
            break
        if entry.context_tokens:
            used = entry.context_tokens + since
            break
        since += _tokens(entry)
    # In a context that the instructions alone fill, compacting would win nothing, on every step.
    return used > FULL * window and used - fixed > KEPT * window


def place_to_cut(transcript: Sequence[Entry]) -> int | None:
    """Returns how many entries a new summary should replace, or None if that would save nothing.

    The cut falls before a prompt if it can. Only a turn that is itself most of the conversation is
    cut between its steps. The last step always stays: the model has yet to see its results.
    """
    summary = latest_summary(transcript)
    start = summary.covers if summary else 0
    prompts = [at for at, entry in enumerate(transcript) if entry.type == "prompt"]
    turns = [at for at in prompts[1:] if at > start]
    replies = range(prompts[-1] + 1, len(transcript))
    steps = [at for at in replies if transcript[at].origin and not transcript[at - 1].origin]
    steps = [at for at in steps[1:] if at > start]

    before = [0.0, *accumulate(map(_tokens, transcript))]
    left = [(before[-1] - tokens) / (before[-1] - before[start]) for tokens in before]
    good = [
        *(at for at in turns if left[at] <= KEPT),
        *(at for at in turns[-1:] if left[at] <= 1 - KEPT),
        *(at for at in steps if left[at] <= KEPT),
    ]
    return good[0] if good else max([*turns, *steps], default=None)


def cut_results(transcript: Sequence[Entry], sent: Sequence[Entry]) -> Entry | None:
    """Returns a mark that halves the longest tool results, if any is long.

    It is the last resort.
    """
    longest = max((len(entry.text) for entry in sent if entry.type == "tool_result"), default=0)
    mark = Entry(type="results_cut", covers=len(transcript), longest=longest // 2)
    return mark if mark.longest >= _SHORTEST_RESULT else None


def digest(entries: Sequence[Entry]) -> str:
    """Returns the entries as text to summarise, without reasoning or files, which can be reread."""
    return "\n".join(_lines(entries))


def _lines(entries: Sequence[Entry]) -> Iterator[str]:
    for entry in entries:
        text, longest = entry.text.strip(), _LONGEST.get(entry.type, 0)
        if len(text) > longest:
            text = f"{text[: longest // 2]} […] {text[len(text) - longest // 2 :]}"
        if entry.call and not entry.cut_off:
            path = string(dig(parse(entry.call.arguments), "path"))
            yield f"Builder called {entry.call.name} {path[:200]}"
        elif entry.type in ("prompt", "interjection"):
            yield f"\nUser: {text}"
        elif entry.type == "message" and text:
            yield f"Builder: {text}"
        elif entry.type == "note" or (entry.type == "tool_result" and text.startswith("Error")):
            yield text


def _tokens(entry: Entry) -> float:
    if entry.type == "summary":
        return 0
    characters = len(json.dumps(entry.raw, ensure_ascii=False)) if entry.raw else len(entry.text)
    return characters / CHARACTERS_A_TOKEN + len(entry.attachments) * _TOKENS_AN_IMAGE + 4
