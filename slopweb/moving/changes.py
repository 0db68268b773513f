"""What moving in does to an app's files, and what it tells of that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from slopweb.app_files import AppFiles

_MOST_NAMES = 12


@dataclass
class Changes:
    files: dict[str, bytes | None] = field(default_factory=dict)
    """New content by path. None deletes the file."""
    skipped: list[str] = field(default_factory=list)
    """Each continues the word "Skipped"."""
    remarks: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    """The names of the secrets that the app's functions read."""

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(
            self.files | other.files,
            self.skipped + other.skipped,
            self.remarks + other.remarks,
            self.secrets + other.secrets,
        )

    def applied_to(self, app: Mapping[str, bytes]) -> AppFiles:
        return AppFiles.of(app) | self.files

    @property
    def lines(self) -> list[str]:
        return [*self.remarks, *(f"Skipped {what}" for what in self.skipped)]

    def write(self, path: str, before: str, after: str) -> None:
        if after != before:
            self.files[path] = after.encode(errors="surrogateescape")


def text_of(content: bytes) -> str:
    """Decodes a file so that `Changes.write` keeps any bytes that are not UTF-8."""
    return content.decode(errors="surrogateescape")


def listed(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(sorted(names)[:_MOST_NAMES]) + f" and {more} more" * (more > 0)
