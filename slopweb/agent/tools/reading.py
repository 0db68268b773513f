"""The tools that list, read and search the app's files."""

from pydantic import Field

from slopweb.agent.app_files import read_text
from slopweb.agent.outcomes import Files, Outcome
from slopweb.agent.tool import Effect, FileTool
from slopweb.app_files import AppFiles
from slopweb.store.apps.paths import app_path
from slopweb.trajectory.events import Display

MAX_READ = 60_000
MAX_MATCHES = 100
MAX_LISTED = 500
_MATCH_WIDTH = 200


class ListFiles(FileTool):
    """List the files of the app, with their sizes."""

    name = "list_files"
    effect = Effect.READS
    display = Display(
        doing="Listing files",
        done="Listed files",
        failed="Could not list files",
        icon="folder",
        guests_see="everything",
    )

    folder: str = Field("", description="List only this folder.")

    def run(self, files: Files) -> Outcome:
        start = f"{app_path(self.folder)}/" if self.folder.strip("./ ") else ""
        app = AppFiles.of(files)
        lines = [f"{p} ({app.size_of(p)} bytes)" for p in sorted(app) if p.startswith(start)]
        if len(lines) > MAX_LISTED:
            lines[MAX_LISTED:] = [f"[Cut: {len(lines) - MAX_LISTED} more files. Name a folder.]"]
        return Outcome("\n".join(lines) or "No file is there.")


class ReadFile(FileTool):
    """Read a text file."""

    name = "read_file"
    effect = Effect.READS
    display = Display(
        doing="Reading",
        done="Read",
        failed="Could not read",
        icon="file_text",
        subject=("path",),
        guests_see="everything",
    )

    path: str
    offset: int = Field(0, ge=0, description="Where to go on, after a read that was cut.")

    def run(self, files: Files) -> Outcome:
        text = read_text(files, path := app_path(self.path))
        end = self.offset + MAX_READ
        notice = f"\n[Cut. Read again with offset={end} for more.]" if len(text) > end else ""
        return Outcome(text[self.offset : end] + notice or "[Empty.]", shows=(path,))


class SearchFiles(FileTool):
    """Find the lines that contain some text, in any letter case. It is not a pattern."""

    name = "search_files"
    effect = Effect.READS
    display = Display(
        doing="Searching",
        done="Searched for",
        failed="Could not search",
        icon="search",
        subject=("query",),
        guests_see="everything",
    )

    query: str = Field(min_length=1)

    def run(self, files: Files) -> Outcome:
        query = self.query.lower()
        matches = [
            f"{path}:{number}: {_around(line.strip(), query)}"
            for path, content in sorted(AppFiles.of(files).sources().items())
            if b"\0" not in content
            for number, line in enumerate(content.decode(errors="replace").split("\n"), 1)
            if query in line.lower()
        ]
        if len(matches) > MAX_MATCHES:
            matches[MAX_MATCHES:] = [f"[Cut: {len(matches) - MAX_MATCHES} more lines match.]"]
        return Outcome("\n".join(matches) or "No line matches.")


def _around(line: str, query: str) -> str:
    start = max(0, line.lower().find(query) - _MATCH_WIDTH // 2) if line[_MATCH_WIDTH:] else 0
    shown = line[start : start + _MATCH_WIDTH]
    return shown if shown == line else f"{shown} [Cut from a line of {len(line):,} characters.]"
