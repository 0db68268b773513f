"""Finds a page that no route shows, and the starter's placeholder where the app should be."""

import base64
import json
import re
from collections.abc import Container, Iterator

from slopweb.inspection.findings import Files, Finding, from_child, place_of_text
from slopweb.preview.bundle import Bundle

PLACEHOLDER = "Your app will appear here."

_PAGE = re.compile(r"src/pages/(?:[\w-]+/)*[\w-]+\.[jt]sx")


def bundled_files(bundle: Bundle) -> list[str]:
    """Returns the app's files whose code is in its bundle, or in a function's."""
    sources: list[str] = []
    for script in bundle.functions.values():
        sources += json.loads(base64.b64decode(script.code.rpartition(b"base64,")[2]))["sources"]
    ours = (source.removeprefix("app:/") for source in sources if source.startswith("app:/"))
    return list(dict.fromkeys([*(bundle.program.files if bundle.program else ()), *ours]))


def unrouted(files: Files, bundled: Container[str], first: Container[str]) -> Iterator[Finding]:
    """Yields the pages that nothing uses. One that the app began with may be left unused."""
    message = "No route shows this page. Add a route and a link to it, or delete the file."
    for path, content in files.items():
        at = content.find(b"export ") if _PAGE.fullmatch(path) else -1
        if at >= 0 and path not in bundled and path not in first:
            line = content.count(b"\n", 0, at) + 1
            yield from_child({"message": message, "file": path, "line": line}, files)


def placeholder(text: str, files: Files, seen: str) -> Iterator[Finding]:
    if PLACEHOLDER in text:
        file, line = place_of_text(PLACEHOLDER, files)
        message = "The starter's placeholder still shows in place of the app."
        yield from_child({"message": message, "file": file, "line": line}, files, seen)
