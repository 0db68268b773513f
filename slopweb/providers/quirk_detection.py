"""Detects a provider's quirks from its refusals."""

import re

from slopweb.providers.failures import ProviderError
from slopweb.providers.output_limits import lowered
from slopweb.providers.presets import Quirk, Rule

_TELLTALES: dict[Quirk, str] = {
    "reasoning_on_every_message": r"reasoning_content.{0,60}(must be passed back|missing)"
    r"|missing.{0,20}reasoning_content",
    "signature_on_every_call": r"missing.{0,20}thought.signature",
    "short_call_ids": r"tool call id.{0,200}\b9\b",
    "strict_roles": r"unexpected role 'user'|roles must alternate",
}
"""The wording of a refusal that reveals each quirk, as any address can hide a quirky provider."""
_OBJECTION = r"un(known|recogni|supported|expected)|not (support|permit|allow|enabled|avail)|verif"
_OTHER_LIMIT_FIELD = "max_completion_tokens"


def rule_from(dialect: Rule, error: ProviderError) -> Rule | None:
    """Returns the rule that a refusal implies: a quirk, a lower limit or an option to drop."""

    def says(pattern: str) -> bool:
        return re.search(pattern, error.cause, re.IGNORECASE) is not None

    if error.fault == "bad_call":
        return None  # It quotes the model, whose words reveal no quirk.
    for quirk, telltale in _TELLTALES.items():
        if quirk not in dialect.quirks and says(telltale):
            return Rule(quirks={quirk})
    if dialect.limit and not error.passing and (lower := lowered(dialect.limit, error.cause)):
        return Rule(
            limit=lower.tokens, limit_cause=error.cause, is_for_one_call=lower.is_for_this_prompt
        )
    if dialect.limit_field == "max_tokens" and says(rf"use .?{_OTHER_LIMIT_FIELD}"):
        return Rule(limit_field=_OTHER_LIMIT_FIELD)

    objected = error.fault == "request" and says(_OBJECTION)
    named = {error.param, *re.findall(r"[\w.]*\w", error.cause if objected else "")}
    unwanted = {path for path in dialect.options if named & {path, *path.split(".")}}
    unwanted |= {name for name in dialect.tool_options if says(name)}
    if unwanted:
        return Rule(without=unwanted)
    refuses_limit = objected and dialect.limit and dialect.limit_field in named
    return Rule(limit=None) if refuses_limit else None
