"""Puts an app's migrations in order, and names them so that they sort in it."""

import re
from collections.abc import Sequence

_NUMBERED = re.compile(
    r"(\d{4}-\d\d-\d\d(?:[-_T]\d{4,6}(?!\w{2}))?|\d{8}_\d{6}(?![^\W_])|\d*)[-_]?(.*)"
)
_DIGITS = 14
_SORTS_BEFORE_NEW_ONES = re.compile(r"[01]|20\d{6}")


def order(name: str) -> tuple[float, str]:
    """Returns a file's place: by its time or its number, and those with neither last."""
    number = _number(name)
    return (float("inf") if number is None else number), name


def named_before(name: str, rest: str) -> str:
    return f"{max((_number(name) or 0) - 1, 0):0{_DIGITS}}_{rest}"


def named_after(names: Sequence[str], rest: str) -> str:
    return f"{max((_number(name) or 0 for name in names), default=0) + 1:0{_DIGITS}}_{rest}"


def sortable(names: Sequence[str]) -> list[str]:
    """Returns names that sort in the given order. It changes them only if they do not."""
    if sorted(set(names)) == list(names) and all(map(_SORTS_BEFORE_NEW_ONES.match, names)):
        return list(names)
    renamed, last = [], -1
    for name in names:
        last = max(_number(name) or 0, last + 1)
        stamp = f"{last:0{_DIGITS}}"
        rest = _NUMBERED.sub(r"\2", name, count=1)
        renamed.append(name if name.startswith(stamp) else f"{stamp}_{rest}")
    return renamed


def _number(name: str) -> int | None:
    digits = re.sub(r"\D", "", _NUMBERED.sub(r"\1", name, count=1))[:_DIGITS]
    # A date may lack its seconds, or its whole time.
    return int(digits.ljust(_DIGITS, "0") if len(digits) >= 8 else digits) if digits else None
