"""Whether this process can serve, for a load balancer or a monitor. Anyone may ask."""

import asyncio
from collections.abc import Awaitable

from starlette.responses import JSONResponse

from slopweb.errors import SlopwebError
from slopweb.settings import Settings
from slopweb.store.people import accounts
from slopweb.studio import Studio

HEALTH_PATH = "/healthz"
_PATIENCE = 3


async def report(studio: Studio) -> JSONResponse:
    """Reports this process's health. A lack of workers is reported, but does not count as down."""
    parts: dict[str, str | int] = {
        "database": await _verdict(studio.db.read(accounts.get, accounts.OWNER))
    }
    if studio.settings.redis_url:
        parts["redis"] = await _verdict(ping_redis(studio.settings))
    if is_up := "down" not in parts.values():
        workers = await studio.dispatcher.workers()
        parts |= {} if workers is None else {"workers": workers}
    body = {"status": "ok" if is_up else "down", **parts, "children": studio.supervisor.states()}
    return JSONResponse(body, 200 if is_up else 503, {"Cache-Control": "no-store"})


async def ping_redis(settings: Settings) -> None:
    from redis import RedisError
    from redis.asyncio import Redis

    assert settings.redis_url is not None
    try:
        url = settings.redis_url.get_secret_value()
        async with Redis.from_url(url, socket_timeout=_PATIENCE, retry=None) as redis:
            await redis.time()
    except (RedisError, ValueError) as error:
        cause = error if isinstance(error, RedisError) else "its URL is not valid."
        raise SlopwebError(f"Cannot reach Redis: {cause} Check SLOPWEB_REDIS_URL.") from None


async def _verdict(check: Awaitable[object]) -> str:
    try:
        await asyncio.wait_for(check, _PATIENCE)
    except (SlopwebError, TimeoutError):
        return "down"
    return "ok"
