"""Messages on a child's pipes: two lengths, a header of JSON, and a body."""

import json
import struct
from asyncio.subprocess import Process
from typing import Any

Header = dict[str, Any]

_LENGTHS = struct.Struct(">II")


def write(process: Process, header: Header, body: bytes = b"") -> None:
    assert process.stdin is not None
    head = json.dumps(header).encode()
    if not process.stdin.is_closing():
        process.stdin.write(_LENGTHS.pack(len(head), len(body)) + head + body)


async def read(process: Process, most_bytes: int = 2**33) -> tuple[Header, bytes]:
    """Raises `EOFError` once the child has ended, and `ValueError` for what is no message."""
    assert process.stdout is not None
    read = process.stdout.readexactly
    head_length, body_length = _LENGTHS.unpack(await read(_LENGTHS.size))
    if head_length + body_length > most_bytes:
        raise ValueError("The message is too long.")
    return json.loads(await read(head_length)), await read(body_length)
