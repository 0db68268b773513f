"""What a check, or a run of steps, has found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from slopweb.backend.access_report import Access

Files = Mapping[str, bytes]


@dataclass(frozen=True)
class Finding:
    message: str
    file: str | None = None
    line: int | None = None
    source: str | None = None
    seen: str = ""
    """Where it happened, such as "on /cart at 360 px"."""

    @property
    def identity(self) -> tuple[str | None, str]:
        """A fault is the same one on whichever page it shows, and on whichever line it ends up."""
        return self.file, self.message


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    not_checked: str = ""
    """Why the check, or a part of it, could not be made."""
    pages: tuple[str, ...] = ()
    pages_left: int = 0
    """How many more pages were found than could be opened."""
    scenarios: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    """The outside hosts that the app was kept from."""
    screenshots: Mapping[str, bytes] = field(default_factory=dict)
    """JPEG images, by their captions."""
    access: Sequence[Access] = ()


@dataclass(frozen=True)
class Run:
    """What came of a scenario's steps."""

    passed: int
    """How many steps were taken before the first that failed."""
    miss: str
    """Why the next step could not be taken."""
    findings: tuple[Finding, ...]
    path: str
    snapshot: str
    console: tuple[str, ...]
    blocked: tuple[str, ...]
    screenshot: bytes | None

    @property
    def ok(self) -> bool:
        return not (self.miss or self.findings)


def from_child(problem: Mapping[str, Any], files: Files, seen: str = "") -> Finding:
    """Returns a problem of the browser or the type checker, with its line of source.

    The app's own code can make up a place, so only a place in its files is kept.
    """
    message = str(problem["message"]).encode(errors="replace").decode()
    file, line = problem.get("file"), problem.get("line")
    if request := problem.get("request"):
        file, line = place_of_text(unquote(request).rpartition("/")[2], files)
    if not (isinstance(file, str) and isinstance(line, int) and file in files):
        return Finding(message, seen=seen)
    source = b"".join(files[file].split(b"\n")[line - 1 : line]).decode(errors="replace")
    return Finding(message, file, line, source.strip()[:200] or None, seen)


def place_of_text(text: str, files: Files) -> tuple[str | None, int | None]:
    for path, content in files.items():
        is_source = path == "index.html" or path.startswith("src/")
        if is_source and (at := content.find(text.encode(errors="replace"))) >= 0:
            return path, content.count(b"\n", 0, at) + 1
    return None, None


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    first: dict[tuple[str | None, str], Finding] = {}
    for finding in findings:
        first.setdefault(finding.identity, finding)
    return tuple(first.values())
