"""Reading a request's body, but not for ever."""

from starlette.requests import Request


async def read_body(request: Request, limit: int) -> bytes:
    """It is longer than `limit` if there was more, which is not read."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)
