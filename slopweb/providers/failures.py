"""Turns what went wrong with a provider into its real cause and a next step."""

import json
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from slopweb.errors import SlopwebError
from slopweb.providers.presets import Endpoint

_LONGEST_CAUSE = 2000
_PASSING_CODES = {"server_error", "rate_limit_exceeded", "overloaded_error"}


class ProviderError(SlopwebError):
    def __init__(
        self,
        cause: str,
        advice: str = "",
        *,
        passing: bool = False,
        retry_after: float | None = None,
        param: str = "",
    ) -> None:
        super().__init__(f"{cause}\n\n{advice}".strip())
        self.cause = cause
        self.passing = passing
        """Whether the same request may succeed a little later."""
        self.retry_after = retry_after
        self.param = param
        """The request field that the provider objected to."""


def refused(endpoint: Endpoint, response: httpx.Response, body: bytes) -> ProviderError:
    """The error for an HTTP response that holds no reply."""
    status = response.status_code
    try:
        error = _error_object(json.loads(body))
    except ValueError:
        text = body.decode(errors="replace").strip()
        error = {"message": "a web page, not a model's reply." if text[:1] == "<" else text}
    advice, passing = _diagnose(endpoint, error, status)
    silent = "this is not a Responses reply." if response.is_success else response.reason_phrase
    return ProviderError(
        f"HTTP {status}: {_message(error) or silent}",
        advice,
        passing=passing,
        retry_after=_retry_after(response.headers),
        param=str(error.get("param") or ""),
    )


def reported(endpoint: Endpoint, payload: Any) -> ProviderError:
    """The error for a failure that the provider reported inside an HTTP 200."""
    error = _error_object(payload)
    code = error.get("code")
    advice, passing = _diagnose(endpoint, error, code if isinstance(code, int) else None)
    cause = _message(error) or "The provider reported a failure and gave no reason."
    return ProviderError(cause, advice, passing=passing)


def unreachable(endpoint: Endpoint, error: httpx.RequestError) -> ProviderError:
    if isinstance(error, httpx.ReadTimeout):
        return ProviderError(f"{endpoint.address} stopped sending.", "Retry, or check the server.")
    detail = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        advice = "Check that the server is running, and that the address is right."
        return ProviderError(f"Could not reach {endpoint.address}: {detail}.", advice, passing=True)
    return ProviderError(f"The connection to {endpoint.address} broke: {detail}.", passing=True)


def _diagnose(endpoint: Endpoint, error: dict[str, Any], status: int | None) -> tuple[str, bool]:
    codes = {str(error.get("code")), str(error.get("type"))}
    if status == 402 or "insufficient_quota" in codes:
        return "Add credit to your account with the provider, then retry.", False
    if status in (401, 403):
        return f"Check the key in {endpoint.key_variable}, then start slopweb again.", False
    if codes & {"context_length_exceeded", "exceed_context_size_error"}:
        return "Start a new project, or use a model with a larger context.", False
    if "model_not_found" in codes:
        return "Check the model's name in SLOPWEB_MODEL.", False
    if status is not None and (status in (404, 405) or status < 400):
        return (
            f"Check SLOPWEB_MODEL, and that {endpoint.address} serves the Responses API. "
            "SLOPWEB_BASE_URL usually ends in /v1."
        ), False
    passing = status in (408, 409, 429) or (status or 0) >= 500 or bool(codes & _PASSING_CODES)
    return ("Wait a moment, then retry." if passing else ""), passing


def _error_object(payload: Any) -> dict[str, Any]:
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


def _message(error: dict[str, Any]) -> str:
    message = str(error.get("message") or error.get("detail") or "")
    match error:
        case {"metadata": {"raw": str() as upstream}}:
            message = f"{message}: {upstream}"
    # Cut between words: half a key would no longer be recognised as one.
    return (
        message if len(message) <= _LONGEST_CAUSE else message[:_LONGEST_CAUSE].rpartition(" ")[0]
    )


def _retry_after(headers: httpx.Headers) -> float | None:
    value = headers.get("retry-after", "")
    try:
        return (
            int(value)
            if value.isdigit()
            else parsedate_to_datetime(value).timestamp() - time.time()
        )
    except ValueError:
        return None
