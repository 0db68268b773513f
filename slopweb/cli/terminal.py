"""Writing to the terminal. Results go to stdout, and all else to stderr."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console

_stderr = Console(stderr=True)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: str) -> str:
    """Removes control characters from text.

    A model's text could otherwise move the cursor, retitle the window or fill the clipboard.
    """
    return _CONTROL.sub("", text)


def say(text: str, style: str | None = None) -> None:
    _stderr.print(
        inert(text), style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


@contextmanager
def progress(description: str) -> Iterator[None]:
    started = time.monotonic()
    if not _stderr.is_terminal:
        say(f"{description}…")
    with _stderr.status(f"{description}…"):
        yield
    say(f"{description}: done in {time.monotonic() - started:.0f}s", "dim")
