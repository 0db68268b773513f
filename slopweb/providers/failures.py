"""Turns what went wrong with a provider into its real cause and a next step."""

import html
import re
from typing import Any

import httpx

from slopweb.errors import SlopwebError
from slopweb.providers.endpoint import Endpoint
from slopweb.providers.payloads import Json, dig, objects, parse, string
from slopweb.providers.symptoms import WAIT, Fault, diagnose
from slopweb.providers.waits import stated_wait
from slopweb.trajectory.events import Usage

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
        self.usage = Usage()
        """What the failed call is billed for, if the provider said."""

    @property
    def failed_generation(self) -> str:
        """The tool call that could not be read, if the provider quotes it."""
        return string(_error_object(self.body).get("failed_generation"))

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed a little later."""
        return self.fault in ("passing", "silent")


def refused(endpoint: Endpoint, response: httpx.Response, content: bytes) -> ProviderError:
    """Returns the error for an HTTP response that holds no reply."""
    status, body = response.status_code, parse(content)
    text = content[:20_000].decode(errors="replace").strip()
    if text.startswith("<"):
        title = re.search(r"(?i)<title>([^<]{1,200})</title>", text)
        named = f" ({html.unescape(title[1]).strip()})" if title else ""
        message = f"a web page{named}, not a model's reply."
        # It is from a proxy or the wrong server, so its words and a 403 say nothing of the key.
        fault, advice = _diagnosis(endpoint, 404 if status in (400, 401, 403) else status, {})
        error: Json = {}
    else:
        error = _error_object(text if body is None else body)
        wrong_kind = f"this is not a {endpoint.api.title} reply."
        message = _message(error) or (wrong_kind if response.is_success else response.reason_phrase)
        fault, advice = _diagnosis(endpoint, status, error)

    wait = stated_wait(response.headers, error)
    if response.headers.get("x-should-retry") == "false" and fault == "passing":
        fault = "lasting"
    elif response.headers.get("x-should-retry") == "true" or (
        status == 402 and "retry-after" in response.headers
    ):
        fault = "passing"
    return ProviderError(
        f"HTTP {status}: {message}",
        advice,
        fault,
        retry_after=wait,
        param=str(error.get("param") or ""),
        body=_between_words(text) if body is None else body,
    )


def reported(endpoint: Endpoint, payload: Any) -> ProviderError:
    """Returns the error for a failure that the provider reported inside an HTTP 200."""
    error = _error_object(payload)
    code = str(error.get("code"))
    status = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else None
    fault, advice = _diagnosis(endpoint, status, error)
    cause = _message(error) or "The provider reported a failure and gave no reason."
    return ProviderError(cause, advice, fault, retry_after=stated_wait({}, error), body=payload)


def unreachable(endpoint: Endpoint, error: httpx.RequestError) -> ProviderError:
    detail = str(error).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        advice = f"Check that the server is running, and the address in {endpoint.places.url}."
        return ProviderError(f"Could not reach {endpoint.address}: {detail}.", advice, "passing")
    cause = f"The connection to {endpoint.address} broke: {detail}."
    return ProviderError(cause, WAIT, "passing")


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
    return ProviderError("The provider's reply broke off before its end.", WAIT, "passing")


def _diagnosis(endpoint: Endpoint, status: int | None, error: Json) -> tuple[Fault, str]:
    details = objects(error.get("details"))
    quotas = [one.get("quotaId") for detail in details for one in objects(detail.get("violations"))]
    codes = [*map(error.get, ("code", "type", "status")), dig(error, "details", "error_code")]
    signs = " ".join(map(str, [status, *codes, *quotas, _message(error)]))
    return diagnose(signs, places=endpoint.places, model=endpoint.model, api=endpoint.api.title)


def _error_object(payload: Any) -> Json:
    """Finds the error in a payload. Providers nest it, wrap it in a list, or send it flat."""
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
    """Cuts a long text between words, as half a key would no longer be recognised and redacted."""
    return text if len(text) <= _LONGEST_CAUSE else text[:_LONGEST_CAUSE].rpartition(" ")[0]
