"""The title of a finished turn's card: what the turn did, in the words that the user asked in."""

import re

from slopweb.trajectory import wording
from slopweb.trajectory.turn import Turn

_LONGEST = 80
_REGULAR = (
    "add align allow animate center centre change connect convert create delete design disable "
    "display enable filter fix group implement improve include increase load move polish redesign "
    "reduce remove rename reorder replace restore restyle save sort switch translate turn update "
    "use"
)
_PAST = {verb: f"{verb.removesuffix('e')}ed" for verb in _REGULAR.split()} | {
    "build": "built",
    "make": "made",
    "give": "gave",
    "put": "put",
    "set": "set",
    "let": "let",
    "show": "showed",
    "hide": "hid",
    "write": "wrote",
    "keep": "kept",
    "drop": "dropped",
}
_COURTESY = re.compile(
    r"^(?:(?:please|now|also|next|then|ok(?:ay)?|(?:can|could|would|will) you"
    r"|let'?s|i(?:'d| would)? (?:want|need|like) (?:you )?to)\b[\s,]*)+|,? please$",
    re.IGNORECASE,
)
_WISH = re.compile(r"^(?:i(?:'d| would)? (?:want|need|like) )(?=an? )", re.IGNORECASE)
_SAYS_NOTHING = re.compile(
    r"\W*|(?:\w+ )?(?:it|this|that)(?: plan| again| error\b.*)?|(?:carry|go) (?:on|ahead)"
    r"|yes|continue|again|retry",
    re.IGNORECASE,
)


def of_work(turn: Turn) -> str:
    """Returns the request as done, if it was. Where that says nothing, the files stand for it."""
    request = re.split(r"(?<=\w\w)[.!?:](?:\s|$)|\n", turn.prompt.strip()[:400])[0]
    request = _COURTESY.sub("", request).strip()
    if turn.source == "import" or not turn.changes or _SAYS_NOTHING.fullmatch(request):
        return wording.outcome(turn)
    if turn.status == "completed":
        request = _as_done(request)
    return wording.gist(request[0].upper() + request[1:], _LONGEST)


def _as_done(request: str) -> str:
    verb, _, rest = request.partition(" ")
    if verb.lower() in _PAST:
        rest = re.sub(r"^(?:me|us) (?=an? )", "", rest)
        rest = re.sub(r"(?<= and )(add|make|remove|fix)\b", lambda found: _PAST[found[0]], rest)
        return f"{_PAST[verb.lower()]} {rest}"
    if wish := _WISH.match(request):
        return f"built a{request[wish.end() + 1 :]}"
    return request
