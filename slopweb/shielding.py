"""Lets work finish after its caller has been cancelled."""

import asyncio
import logging
from collections.abc import Awaitable
from typing import TypeVar

from slopweb.errors import SlopwebError

T = TypeVar("T")

logger = logging.getLogger(__name__)


async def shield(work: Awaitable[T]) -> T:
    """Awaits `work` as `asyncio.shield` does. Once its caller has gone, only a crash is logged."""
    running = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        running.add_done_callback(_log_a_crash)
        raise


def _log_a_crash(work: asyncio.Future[T]) -> None:
    if not work.cancelled() and (error := work.exception()) and not isinstance(error, SlopwebError):
        logger.error("Work failed after its caller had gone.", exc_info=error)
