"""What an import has read, before any of it is stored."""

from collections import Counter
from dataclasses import dataclass, field

from slopweb.errors import SlopwebError
from slopweb.trajectory.record import TurnRecord

MAX_BYTES = 100_000_000
"""Of what is uploaded, and of one chat file."""
MAX_TURNS = 20_000
MAX_PARTS = 300_000
"""Thoughts, steps and stretches of text."""


class UnreadableError(SlopwebError):
    """The message has the cause and, where there is one, the place."""


@dataclass
class ParsedImport:
    sources: list[str] = field(default_factory=list)
    """What it was recognised as: "a Lovable chat"."""
    title: str = ""
    instructions: str = ""
    app: dict[str, bytes] = field(default_factory=dict)
    branches: list[list[TurnRecord]] = field(default_factory=list)
    """Conversations from one beginning. The last is the one to go on with."""
    images: dict[tuple[str, str], bytes] = field(default_factory=dict)
    """By the hashes that the conversation knows an image, and its small copy, by."""
    is_ours: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were left out."""
    remarks: list[str] = field(default_factory=list)
    _turns: int = 0
    _parts: int = 0

    def count(self, *, turns: int = 0, parts: int = 0) -> None:
        """Called while reading, so that too long a chat is refused before it fills the memory."""
        self._turns, self._parts = self._turns + turns, self._parts + parts
        if self._turns > MAX_TURNS or self._parts > MAX_PARTS:
            raise UnreadableError(
                f"A chat can have at most {MAX_TURNS:,} turns and {MAX_PARTS:,} thoughts and steps."
            )


def too_large(what: str, limit: int) -> UnreadableError:
    return UnreadableError(f"{what} is larger than {limit // 1_000_000} MB, which is the limit.")
