"""Reads values of unknown shape from imported files, without raising."""

import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

_YEAR_2200_MS = 7_258_118_400_000


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def text(source: dict[str, Any], *names: str) -> str:
    """Returns the first of these fields that has text. Protobuf wraps some in {"value": …}."""
    values = (table(source.get(name)).get("value", source.get(name)) for name in names)
    return next((value for value in values if isinstance(value, str) and value), "")


def number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if math.isfinite(found := float(value)):
            return found
    return None


def milliseconds(value: Any, unit: float = 1) -> int | None:
    """Reads a duration as milliseconds. `unit` is the number of milliseconds in one unit."""
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (ms := float(value) * unit) < 10**10:
            return round(ms)
    return None


def moment(value: Any) -> int | None:
    """Returns Unix milliseconds, from ISO text, a TOML time, {seconds, nanoseconds} or a number."""
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(value, str) and not value.isdecimal():
            value = datetime.fromisoformat(value.strip())
        if isinstance(value, datetime):
            ms = value.replace(tzinfo=value.tzinfo or UTC).timestamp() * 1000
        elif isinstance(value, dict):
            parts = {name.lstrip("_")[:4]: float(part) for name, part in value.items()}
            ms = parts.get("seco", -1) * 1000 + parts.get("nano", 0) / 1e6
        else:
            ms = float(value) * (1000 if float(value) < 10**11 else 1)
        return round(ms) if 0 <= ms < _YEAR_2200_MS else None
    return None
