"""Notices a reply that pastes code or promises work, where the model should have done the work."""

import re

PASTED = (
    "Code in the chat changes nothing in the app. If the user asked for a change, make it now with "
    "your tools. If they only wanted to see the code, end with one short sentence."
)
PROMISED = (
    "You said what you would do, and then stopped. Your turn ends when you reply without a tool "
    "call. Do the work now, with your tools."
)

_WORK = r"(?:build|create|add|make|write|implement|update|change|fix|set up|start|remove|put)"
_REQUEST = re.compile(
    r"\b(?:can|could|would|will) (?:you|we) (?!(?:please )?(?:explain|describe|tell|show))",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"[?\uff1f\u061f](?:\s|$)|^\W*(?:what|why|how|where|which|who|explain|describe|tell me"
    r"|show me (?:the|how|what)|give me an example)\b",
    re.IGNORECASE,
)
_PROMISE = re.compile(
    rf"\b(?:I['’]ll|I will|I(?:['’]m| am) going to|let me|let['’]s) (?:\w+,? ){{0,3}}?"
    rf"(?:{_WORK}|get started|begin)\b",
    re.IGNORECASE,
)
_ON_CONDITION = re.compile(
    r"\?|\b(?:if you|once you|let me know|tell me|say the word)\b", re.IGNORECASE
)
_CODE = re.compile(r"^ *```(?:[jt]sx?|(?:java|type)script|html|css)?\s*\n(.*?)^ *```", re.M | re.S)
_APP_CODE = re.compile(
    r"^\s*(?:import|export|function|const|<(?:!doctype|!DOCTYPE|html|div|main|[A-Z]\w*))\b|\{$",
    re.MULTILINE,
)


def nudge_for(prompt: str, reply: str, *, has_built: bool) -> str | None:
    """Returns what to tell the model, or None if its reply is an answer. A question's always is."""
    if _QUESTION.search(prompt[:5000]) and not _REQUEST.search(prompt[:5000]):
        return None
    if not has_built and any(map(_APP_CODE.search, _CODE.findall(reply[:50_000]))):
        return PASTED
    ending = re.split(r"(?<=[.!?])\s+", reply.strip()[-1000:])[-1 if has_built else -2 :]
    is_promise = any(map(_PROMISE.search, ending)) and not any(map(_ON_CONDITION.search, ending))
    return PROMISED if is_promise else None
