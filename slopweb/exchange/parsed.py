"""What an import has read, before any of it is stored."""

from collections import Counter
from collections.abc import MutableMapping
from dataclasses import dataclass, field

from slopweb.errors import SlopwebError
from slopweb.trajectory.record import TurnRecord, VersionRecord

MAX_BYTES = 100_000_000
"""The size limit of one file, alone or in an archive."""
MAX_ZIP_BYTES = 250_000_000
"""The size limit of a ZIP, with room for the largest app even if nothing in it compresses."""
MAX_TURNS = 20_000
MAX_PARTS = 300_000
"""The most thoughts, steps and stretches of text that a chat may have."""


class UnreadableError(SlopwebError):
    """An import cannot be read. The message has the cause and, where there is one, the place."""


@dataclass
class ParsedImport:
    sources: list[str] = field(default_factory=list)
    """What the import was recognised as, such as "a Lovable chat"."""
    title: str = ""
    instructions: str = ""
    app: MutableMapping[str, bytes] = field(default_factory=dict)
    """The app's files. Its assets stay in the ZIP or folder until they are stored."""
    branches: list[list[TurnRecord]] = field(default_factory=list)
    """The chat's branches, which start from the same point. The last is the one to go on with."""
    images: dict[tuple[str, str], bytes] = field(default_factory=dict)
    """Each image's content, keyed by the chat's hashes for it and for its small copy."""
    is_ours: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    """How many of each kind of thing were left out."""
    remarks: list[str] = field(default_factory=list)
    _turns: int = 0
    _parts: int = 0
    tree: list[TurnRecord] = field(default_factory=list)
    """For a history, the turns of all its branches, oldest first, each with its place."""
    versions: list[VersionRecord] = field(default_factory=list)
    contents: dict[str, bytes] = field(default_factory=dict)
    """The files that the versions and steps name, by hash. Without them, neither names any."""
    attachments: dict[tuple[str, str], bytes] = field(default_factory=dict)
    """Each attached file's content, keyed by the chat's hash and name for it."""

    def count(self, *, turns: int = 0, parts: int = 0) -> None:
        """Counts what is read, so that too long a chat is refused before it fills the memory."""
        self._turns, self._parts = self._turns + turns, self._parts + parts
        if self._turns > MAX_TURNS or self._parts > MAX_PARTS:
            raise UnreadableError(
                f"A chat can have at most {MAX_TURNS:,} turns and {MAX_PARTS:,} thoughts and steps."
            )


def too_large(what: str, limit: int) -> UnreadableError:
    return UnreadableError(f"{what} is larger than {limit // 1_000_000} MB, which is the limit.")
