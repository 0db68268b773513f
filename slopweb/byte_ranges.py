"""Reads the `Range` header, with which media players ask for a part of a file."""

import re

_RANGE = re.compile(r"bytes=(?:(\d{1,12})-(\d{0,12})|-(\d{1,12}))")


def wanted(header: str, size: int) -> range | None:
    """Returns the bytes that a header asks for, or None for all. Past the end, it is empty."""
    found = _RANGE.fullmatch(header)
    if found is None:
        return None
    first, last, from_end = found.groups()
    if from_end:
        return range(max(size - int(from_end), 0), size)
    return range(int(first), min(int(last or size) + 1, size))


def status_of(part: range) -> int:
    return 206 if part else 416


def content_range(part: range, size: int) -> str:
    return f"bytes {part[0]}-{part[-1]}/{size}" if part else f"bytes */{size}"
