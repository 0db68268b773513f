"""Turns what went wrong with a provider into its real cause and a next step."""

import html
import math
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

import httpx

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.payloads import Json, dig, objects, parse

Fault = Literal[
    "passing",  # Wait, and try again.
    "silent",  # The same, once.
    "overflow",  # Compact.
    "size",  # Too many bytes: leave out images, or else compact.
    "text_only",  # Leave out all images.
    "images",  # Leave out the older images, or else all.
    "reasoning",  # Leave out old reasoning.
    "request",  # Look for the field that was objected to.
    "lasting",  # Only the user can mend it.
]

_LONGEST_CAUSE = 2000


class ProviderError(SlopwebError):
    def __init__(
        self,
        cause: str,
        advice: str = "",
        fault: Fault = "lasting",
        *,
        retry_after: float | None = None,
        param: str = "",
        body: Any = None,
    ) -> None:
        super().__init__(f"{cause}\n\n{advice}".strip())
        self.cause = cause
        self.fault = fault
        self.retry_after = retry_after
        self.param = param
        """The request field that the provider objected to."""
        self.body = body

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed a little later."""
        return self.fault in ("passing", "silent")


class _Symptom(NamedTuple):
    pattern: str
    """Looked for in the HTTP status, the error's codes and its message, in that order."""
    fault: Fault
    advice: str


_WAIT = "Wait a moment, then retry."
_ADDRESS = (
    "Check the address in {places.url}: it usually ends in /v1. If the server has no {api} API, "
    "choose another protocol in {places.protocol}."
)
_SMALLER = "Send a shorter prompt, or use a model with a larger context."
_SYMPTOMS = [
    # The first that matches wins. Statuses mislead: no credit comes as 429, a text-only model as
    # 404 or 500. So what a message says goes before most of them. The tests have real examples.
    _Symptom(
        r"^402|insufficient_quota|credit balance|insufficient (balance|credit)",
        "lasting",
        "Add credit to your account with the provider, then retry.",
    ),
    _Symptom(r"^(429|529)", "passing", _WAIT),
    _Symptom(r"flagged|moderation", "lasting", "Put the request another way."),
    _Symptom(
        r"^403.*(country|region)|data policy",
        "lasting",
        "Check your account's settings with the provider, or choose another.",
    ),
    _Symptom(
        r"^40[13]|invalid_api_key|authentication_error|api key (is )?(not valid|invalid)",
        "lasting",
        "Check the key in {places.key}, and that it may use {model}.",
    ),
    _Symptom(r"^413", "size", _SMALLER),
    _Symptom(
        r"context_length_exceeded|exceed_context_size|prompt (is )?too long|maximum context"
        r"|(exceed|greater than).{0,40}context|input token count.{0,40}exceeds|too large for model"
        r"|reduce the length of the messages|context size has been exceeded",
        "overflow",
        _SMALLER,
    ),
    _Symptom(
        r"(unknown variant|not? support|n't support|no endpoints|missing data)"
        r".{0,60}(image|vision|multi-?modal)|not an? multi-?modal"
        r"|(image.(input|url)|vision|multi-?modal).{0,60}(not|un|only) ?support"
        r"|content.{0,20} must be a string",
        "text_only",
        "Choose a model that can see images.",
    ),
    _Symptom(
        r"invalid_encrypted|encrypted.content.{0,120}(decrypt|verif)|(invalid|corrupted).{0,30}signature"
        r"|signature.{0,60}(invalid|not valid)|bound to a different conversation"
        r"|items are not persisted|without its required|blocks.{0,80}cannot be modified"
        r"|(input|messages)[\[.]\d+.{0,200}(reasoning|status)",
        "reasoning",
        "Retry, or choose another model.",
    ),
    _Symptom(
        r"(not|that) support tool|enable-auto-tool-choice|--jinja",
        "lasting",
        "slopweb builds with tools. Choose a model, and server options, that allow them.",
    ),
    _Symptom(
        r"model_not_found|not_found_error.* model:|(invalid|unknown|not a valid) model"
        r"|model.{0,120}(not found|not exist|decommissioned)|no endpoints found for",
        "lasting",
        "Check the model's name in {places.model}, against the server's list.",
    ),
    _Symptom(r"^([23]..|40[45])", "lasting", _ADDRESS),
    _Symptom(
        r"^(40[89]|5..)|server_error|api_error|rate_limit|overloaded|tool_use_failed",
        "passing",
        _WAIT,
    ),
    _Symptom(r"\bimage", "images", "Retry, or choose another model."),
    _Symptom(
        r"effort|thinking.level", "request", "Change the reasoning effort in {places.effort}."
    ),
    # A request that was accepted, and failed later for no stated fault of its own.
    _Symptom(r"^None(?!.*invalid)", "passing", _WAIT),
    _Symptom(r"", "request", "Retry, or choose another model. Comms has the whole request."),
]


def refused(endpoint: Endpoint, response: httpx.Response, content: bytes) -> ProviderError:
    """The error for an HTTP response that holds no reply."""
    status, body = response.status_code, parse(content)
    text = content[:20_000].decode(errors="replace").strip()
    if text.startswith("<"):
        title = re.search(r"(?i)<title>([^<]{1,200})</title>", text)
        named = f" ({html.unescape(title[1]).strip()})" if title else ""
        message = f"a web page{named}, not a model's reply."
        # It is from a proxy or the wrong server, so its words and a 403 say nothing of the key.
        symptom = _symptom(404 if status in (400, 401, 403) else status, {})
        error: Json = {}
    else:
        error = _error_object(text if body is None else body)
        wrong_kind = f"this is not a {endpoint.api.title} reply."
        message = _message(error) or (wrong_kind if response.is_success else response.reason_phrase)
        symptom = _symptom(status, error)

    wait, fault = _retry_after(response.headers), symptom.fault
    if response.headers.get("x-should-retry") == "false" and fault == "passing":
        fault = "lasting"
    elif response.headers.get("x-should-retry") == "true" or (status == 402 and wait is not None):
        fault = "passing"
    return ProviderError(
        f"HTTP {status}: {message}",
        _advice(endpoint, symptom),
        fault,
        retry_after=wait,
        param=str(error.get("param") or ""),
        body=_between_words(text) if body is None else body,
    )


def reported(endpoint: Endpoint, payload: Any) -> ProviderError:
    """The error for a failure that the provider reported inside an HTTP 200."""
    error = _error_object(payload)
    code = str(error.get("code"))
    symptom = _symptom(int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else None, error)
    cause = _message(error) or "The provider reported a failure and gave no reason."
    return ProviderError(cause, _advice(endpoint, symptom), symptom.fault, body=payload)


def unreachable(endpoint: Endpoint, error: httpx.RequestError) -> ProviderError:
    detail = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        advice = f"Check that the server is running, and the address in {endpoint.places.url}."
        return ProviderError(f"Could not reach {endpoint.address}: {detail}.", advice, "passing")
    cause = f"The connection to {endpoint.address} broke: {detail}."
    return ProviderError(cause, _WAIT, "passing")


def silent(endpoint: Endpoint, seconds: float) -> ProviderError:
    return ProviderError(
        f"{endpoint.address} sent nothing for {seconds:g} seconds, so the call timed out.",
        "Retry. If the model is just slow, raise SLOPWEB_TIMEOUT.",
        "silent",
    )


def endless(limit: str) -> ProviderError:
    return ProviderError(
        f"The model's reply went past {limit}, so it was dropped.",
        "It may be repeating itself. Retry, or choose another model.",
    )


def broke_off() -> ProviderError:
    return ProviderError("The provider's reply broke off before its end.", _WAIT, "passing")


def _symptom(status: int | None, error: Json) -> _Symptom:
    signs = f"{status} {error.get('code')} {error.get('type')} {_message(error)}"
    return next(s for s in _SYMPTOMS if re.search(s.pattern, signs, re.IGNORECASE | re.DOTALL))


def _advice(endpoint: Endpoint, symptom: _Symptom) -> str:
    api = endpoint.api.title
    return symptom.advice.format(places=endpoint.places, model=endpoint.model, api=api)


def _error_object(payload: Any) -> Json:
    """Providers nest the error, wrap it in a list, or send it flat."""
    match payload:
        case [first, *_]:
            return _error_object(first)
        case {"error": dict() | str() as error}:
            return _error_object(error)
        case dict():
            return payload
        case _:
            return {"message": payload}


def _message(error: Json) -> str:
    message = error.get("message") or error.get("detail") or ""
    if faults := objects(dig(message, "detail") or message):
        # A validator's list, whose `input` would repeat the conversation.
        message = "; ".join(f"{fault.get('loc')}: {fault.get('msg')}" for fault in faults)
    if isinstance(upstream := dig(error, "metadata", "raw"), str):
        message = f"{message}: {upstream}"
    return _between_words(str(message))


def _between_words(text: str) -> str:
    """Cut a long text. Half a key would no longer be recognised as one."""
    return text if len(text) <= _LONGEST_CAUSE else text[:_LONGEST_CAUSE].rpartition(" ")[0]


def _retry_after(headers: httpx.Headers) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / per_second):
                return max(0, seconds)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
