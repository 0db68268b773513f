"""Reads how long a provider asks us to wait, from its headers or from its error."""

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from slopweb.providers.payloads import Json, dig

_UNITS = {"ms": 0.001, "milli": 0.001, "s": 1, "m": 60, "h": 3600}
_AMOUNT = r"(\d{1,9}(?:\.\d+)?) ?(ms|milli|s|m|h)[a-z]*"
_IN_WORDS = re.compile(
    rf"(?:(?:try again|retry) (?:in|after) |wait |retryDelay\W+)((?:{_AMOUNT}(?: and | )?)+)",
    re.IGNORECASE,
)
_LONGEST_ERROR = 20_000
_SINCE_1970 = 10**9
"""A larger number is a Unix time, and not a duration."""


def stated_wait(headers: Mapping[str, str], error: Json) -> float | None:
    """Returns the seconds to wait, from the provider's most direct statement of them."""
    relayed = dig(error, "metadata", "headers")  # OpenRouter puts its headers in the body.
    both = {**(relayed if isinstance(relayed, dict) else {}), **headers}
    fields = {name.lower(): str(value) for name, value in both.items()}
    for found in (_retry_after(fields), _in_error(error), _resets(fields)):
        if waits := [wait for wait in found if wait is not None and math.isfinite(wait)]:
            return max(0, *waits)
    return None


def _retry_after(fields: Mapping[str, str]) -> Iterator[float | None]:
    if (milliseconds := _seconds(fields.get("retry-after-ms", ""))) is not None:
        yield milliseconds / 1000
    else:
        yield _seconds(fields.get("retry-after", ""))


def _in_error(error: Json) -> Iterator[float | None]:
    """Yields the waits that an error's body states.

    Gateways relay Gemini's `retryDelay` inside strings, so the whole error is searched.
    """
    for name in ("retry_after", "retry_after_seconds"):
        yield _seconds(str(error.get(name) or dig(error, "metadata", name)))
    for said in _IN_WORDS.finditer(str(error)[:_LONGEST_ERROR]):
        yield _seconds(said[1])


def _resets(fields: Mapping[str, str]) -> Iterator[float | None]:
    """Yields the time until each rate limit resets, or None for one that is not used up."""
    for name, value in fields.items():
        if "ratelimit" in name and "reset" in name:
            is_used_up = fields.get(name.replace("reset", "remaining")) == "0"
            yield _seconds(value) if is_used_up else None


def _seconds(text: str) -> float | None:
    """Reads "90", "1m30s", a Unix time in seconds or milliseconds, or a date."""
    with suppress(ValueError):
        number = float(text)
        moment = number / 1000 if number > _SINCE_1970 * 1000 else number
        return moment - time.time() if number > _SINCE_1970 else number
    for read_date in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError):
            return read_date(text).timestamp() - time.time()
    amounts = re.findall(_AMOUNT, text.lower())
    return sum(float(amount) * _UNITS[unit] for amount, unit in amounts) if amounts else None
