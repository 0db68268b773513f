"""Retries a model call while its failure is temporary."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from slopweb.agent.journal import Journal
from slopweb.providers.failures import ProviderError
from slopweb.trajectory.events import CallAbandoned
from slopweb.trajectory.wording import duration

BACK_OFF = (0.5, 1.5, 4.0)
"""Seconds before each further attempt, unless the provider names a time."""
LONGEST_WAIT = 120

T = TypeVar("T")


async def with_retries(journal: Journal, attempt: Callable[[], Awaitable[T]]) -> T:
    was_silent = False
    for back_off in BACK_OFF:
        try:
            return await attempt()
        except ProviderError as error:
            # Silence costs minutes each time, so it gets one more chance, not three.
            if not error.passing or (was_silent and error.fault == "silent"):
                raise
            was_silent = was_silent or error.fault == "silent"
            wait = back_off if error.retry_after is None else error.retry_after
            if wait > LONGEST_WAIT:
                advice = f"The provider asks for a wait of {duration(round(wait * 1000))}."
                raise ProviderError(
                    error.cause, f"{advice} Retry then, or choose another model."
                ) from error
            await abandon(journal, error.cause, wait=wait)
    return await attempt()


async def abandon(
    journal: Journal,
    reason: str,
    *,
    wait: float = 0,
    cause: Literal["retry", "text_only"] = "retry",
) -> None:
    """Closes the failed call. Its thought stays in Details, and the rest is thrown away."""
    wait_ms, draft = round(wait * 1000), journal.draft()
    await journal.record(CallAbandoned(reason=reason, wait_ms=wait_ms, draft=draft, cause=cause))
    journal.show(None)
    await asyncio.sleep(wait)
