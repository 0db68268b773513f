"""Reads a request's body, up to a limit."""

import asyncio
from typing import IO, TypeVar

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


async def save_body(request: Request, limit: int, file: IO[bytes]) -> None:
    """Writes a body to a file until it passes `limit`, as `read_body` does to memory."""
    size = 0
    async for chunk in request.stream():
        size += await asyncio.to_thread(file.write, chunk)
        if size > limit:
            break


async def read_json(request: Request, shape: type[Shape], limit: int) -> Shape:
    if len(body := await read_body(request, limit)) > limit:
        raise SlopwebError(f"That is more than {limit:,} bytes.")
    return shape.model_validate_json(body)
