"""Reads a request's body, up to a limit."""

from starlette.requests import Request


async def read_body(request: Request, limit: int) -> bytes:
    """Reads a body until it passes `limit`. A longer result means that the body was too large."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)
