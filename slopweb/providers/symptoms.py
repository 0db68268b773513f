"""Classes a provider's error by its status, codes and words, and says what to advise."""

import re
from typing import Literal, NamedTuple

Fault = Literal[
    "passing",  # Wait, and try again.
    "silent",  # The same, once.
    "overflow",  # Compact.
    "size",  # Too many bytes or tokens: leave out images, or else compact.
    "text_only",  # Leave out all images.
    "images",  # Leave out the older images, or else all.
    "reasoning",  # Leave out old reasoning.
    "bad_call",  # Tell the model what was wrong with its tool call.
    "request",  # Look for the field that was objected to.
    "lasting",  # Only the user can mend it.
]


class Symptom(NamedTuple):
    pattern: str
    """A pattern to find in the HTTP status, the error's codes and its message, in that order."""
    fault: Fault
    advice: str
    """The advice can name the pattern's groups, and the endpoint's `places`, `model` and `api`."""


WAIT = "Wait a moment, then retry."
ANOTHER_MODEL = "Retry, or choose another model."
_ADDRESS = (
    "Check the address in {places.url}: it usually ends in /v1. If the server has no {api} API, "
    "choose another protocol in {places.protocol}."
)
_SMALLER = "Send a shorter prompt, or use a model with a larger context."
_SYMPTOMS = [
    # The first that matches wins. Statuses mislead: no credit comes as 429, a text-only model as
    # 404 or 500. So what a message says goes before most of them. The tests have real examples.
    Symptom(
        # These quote the model, whose words could match any other row.
        r"tool_use_failed|output_parse_failed|malformed_function_call|error parsing tool call"
        r"|invalid tool call arguments|failed to parse (tool call|input at pos)"
        r"|output that does not match the expected",
        "bad_call",
        "The model keeps writing tool calls that cannot be read. Choose another model.",
    ),
    Symptom(
        r"^402|insufficient_quota|credit.balance|insufficient (balance|credit)|billing_error"
        r"|payment_required|credits are depleted",
        "lasting",
        "Add credit to your account with the provider, then retry.",
    ),
    Symptom(
        r"(spend|usage)_limit_(exceeded|reached)|API usage limits|key limit exceeded",
        "lasting",
        "Raise the spending limit of your account or key with the provider, then retry.",
    ),
    Symptom(
        r"request too large.*per min.{0,20}limit:? (?P<limit>[\d,]*\d)",
        "size",
        "Your plan with the provider allows {limit} tokens a minute for {model}, which is less "
        "than one request needs. Move to a higher plan, or choose another model.",
    ),
    Symptom(
        r"^429.*limit: 0\b",
        "lasting",
        "Your plan with the provider does not include {model}. Change it, or choose another model.",
    ),
    Symptom(
        r"^429.*(PerDay|free-models-per-day)",
        "lasting",
        "Today's allowance with the provider is used up. Retry tomorrow, or choose another model.",
    ),
    Symptom(r"^(429|498|529)", "passing", WAIT),
    Symptom(
        r"flagged|moderation|content_filter|policy_violation|bio_policy|invalid_prompt",
        "lasting",
        "Put the request another way.",
    ),
    Symptom(
        r"^403.*(country|region)|data policy|data_residency|failed_precondition"
        r"|location is not supported",
        "lasting",
        "Check your account's settings with the provider, or choose another.",
    ),
    Symptom(
        r"^40[13]|invalid_api_key|(authentication|permission)_error"
        r"|api key (is )?(not valid|invalid|expired)",
        "lasting",
        "Check the key in {places.key}, and that it may use {model}.",
    ),
    Symptom(r"^413|(request|payload)_too_large", "size", _SMALLER),
    Symptom(
        r"context_length_exceeded|exceed_context_size|prompt (is )?too long|maximum context"
        r"|(exceed|greater than).{0,40}context|input token count.{0,40}exceeds|too large for model"
        r"|reduce the length of the messages|context size has been exceeded"
        r"|tokens \+ .max_new_tokens. must be",
        "overflow",
        _SMALLER,
    ),
    Symptom(
        r"(unknown variant|not? support|n't support|no endpoints|missing data)"
        r".{0,60}(image|vision|multi-?modal)|not an? multi-?modal"
        r"|(image.(input|url)|vision|multi-?modal).{0,60}(not|un|only) ?support"
        r"|content.{0,20} must be a string",
        "text_only",
        "Choose a model that can see images.",
    ),
    Symptom(
        r"invalid_encrypted|encrypted.content.{0,120}(decrypt|verif)"
        r"|(invalid|corrupted).{0,30}signature"
        r"|signature.{0,60}(invalid|not valid)|bound to a different conversation"
        r"|items are not persisted|without its required|blocks.{0,80}cannot be modified"
        r"|(input|messages)[\[.]\d+.{0,200}(reasoning|status)",
        "reasoning",
        ANOTHER_MODEL,
    ),
    Symptom(
        r"(not|that) support tool|enable-auto-tool-choice|--jinja",
        "lasting",
        "slopweb builds with tools. Choose a model, and server options, that allow them.",
    ),
    Symptom(
        r"model_not_found|not_found_error.* model:|(invalid|unknown|not a valid) model"
        r"|model.{0,120}(not found|not exist|decommissioned)|no endpoints found for",
        "lasting",
        "Check the model's name in {places.model}, against the server's list.",
    ),
    Symptom(r"^([23]..|40[45])", "lasting", _ADDRESS),
    Symptom(r"^(40[89]|5..)|server_error|api_error|rate_limit|overloaded", "passing", WAIT),
    Symptom(r"(?<![a-z])image", "images", ANOTHER_MODEL),
    Symptom(r"effort|thinking.level", "request", "Change the reasoning effort in {places.effort}."),
    # A request that was accepted, and failed later for no stated fault of its own.
    Symptom(r"^None(?!.*invalid)", "passing", WAIT),
    Symptom(r"", "request", f"{ANOTHER_MODEL} Comms has the whole request."),
]


def diagnose(signs: str, **names: object) -> tuple[Fault, str]:
    """Returns the fault that these signs show, and the advice for it."""
    for symptom in _SYMPTOMS:
        if found := re.search(symptom.pattern, signs, re.IGNORECASE | re.DOTALL):
            return symptom.fault, symptom.advice.format(**names, **found.groupdict())
    raise AssertionError("The last symptom matches anything.")
