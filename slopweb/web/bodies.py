"""Reads a request's body, up to a limit."""

from typing import TypeVar

from pydantic import BaseModel
from starlette.requests import Request

from slopweb.errors import SlopwebError

Shape = TypeVar("Shape", bound=BaseModel)


async def read_body(request: Request, limit: int) -> bytes:
    """Reads a body until it passes `limit`. A longer result means that the body was too large."""
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            break
    return bytes(content)


async def read_json(request: Request, shape: type[Shape], limit: int) -> Shape:
    if len(body := await read_body(request, limit)) > limit:
        raise SlopwebError(f"That is more than {limit:,} bytes.")
    return shape.model_validate_json(body)
