"""What a provider's refusal teaches about how to ask it."""

import re

from slopweb.providers.failures import ProviderError
from slopweb.providers.presets import Quirk, Rule

_TELLTALES: dict[Quirk, str] = {
    "reasoning_on_every_message": r"reasoning_content.{0,60}(must be passed back|missing)"
    r"|missing.{0,20}reasoning_content",
    "signature_on_every_call": r"missing.{0,20}thought.signature",
    "short_call_ids": r"tool call id.{0,200}\b9\b",
    "strict_roles": r"unexpected role 'user'|roles must alternate",
}
"""A quirky provider can be behind any address. Its refusal gives it away."""
_OBJECTION = r"un(known|recogni|supported|expected)|not (support|permit|allow|enabled|avail)|verif"
_TOO_MANY_TOKENS = r"max_tokens(?:.{0,40}(?: > |too large|at most|less than|range))"
_FEWEST_TOKENS = 2000


def lesson(dialect: Rule, error: ProviderError) -> Rule | None:
    """A quirk that the refusal shows, a lower output limit, or an option of ours to go without."""

    def says(pattern: str) -> bool:
        return re.search(pattern, error.cause, re.IGNORECASE) is not None

    for quirk, telltale in _TELLTALES.items():
        if quirk not in dialect.quirks and says(telltale):
            return Rule(quirks={quirk})
    if (limit := dialect.options.get("max_tokens", 0)) > _FEWEST_TOKENS and says(_TOO_MANY_TOKENS):
        return Rule(options={"max_tokens": limit // 2})

    objected = error.fault == "request" and says(_OBJECTION)
    named = {error.param, *re.findall(r"[\w.]*\w", error.cause if objected else "")}
    optional = dialect.options.keys() - {"max_tokens"}
    unwanted = {path for path in optional if named & {path, *path.split(".")}}
    return Rule(without=unwanted) if unwanted else None
