"""Maps Lovable's tools to ours, so that what changed the app counts as activity here too."""

import json
import re
from contextlib import suppress
from typing import Any

from slopweb.exchange import lenient
from slopweb.exchange.lovable.nodes import without_entities
from slopweb.exchange.turn_builder import TurnBuilder
from slopweb.trajectory.diffs import diff
from slopweb.trajectory.events import FileChange

_OURS = {
    "view": "read_file",
    "list_dir": "list_files",
    "search_files": "search_files",
    "write": "write_file",
    "line_replace": "edit_file",
    "search_replace": "edit_file",
    "apply_patch": "edit_file",
    "rename": "rename_file",
    "delete": "delete_file",
    "add_dependency": "add_dependency",
    "generate_image": "generate_image",
    "edit_image": "generate_image",
}
_ARGUMENTS = {
    "file_path": "path",
    "original_file_path": "path",
    "target_path": "path",
    "new_file_path": "new_path",
    "search": "old_text",
    "replace": "new_text",
    "package": "name",
}
_PATCHED = re.compile(r"^(?:\*\*\* \w+ File: |\+\+\+ b/)(.+)", re.MULTILINE)
_LONGEST_RESULT = 20_000


def plain_name(name: str) -> str:
    """Normalises a tool's name: `lov-line-replace` and `code--line_replace` are `line_replace`."""
    return name.rpartition("--")[2].removeprefix("lov-").replace("-", "_")


def arguments_of(data: str, *, escaped: bool) -> dict[str, Any]:
    """Parses a call's JSON arguments, which a node escapes with backslashes or with entities."""
    readings = [re.sub(r'\\(["\\])', r"\1", data), without_entities(data)] if escaped else [data]
    for reading in readings:
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(reading, strict=False), dict):
                return {
                    name: value if isinstance(value, str | int) else json.dumps(value)
                    for name, value in parsed.items()
                }
    return {"data": readings[0]} if data.strip() else {}


def use(
    builder: TurnBuilder,
    name: str,
    arguments: dict[str, Any],
    *,
    ok: bool = True,
    result: str = "",
    hunks: str = "",
) -> None:
    ours = _OURS.get(plain_name(name))
    if ours:
        arguments = {_ARGUMENTS.get(key, key): value for key, value in arguments.items()}
    change = _change(ours, arguments, hunks) if ours and ok else None
    if not (result or change) and arguments.keys() - {"path", "query", "name"}:
        result = "\n".join(f"{key}: {value}" for key, value in arguments.items())
    shown = result[:_LONGEST_RESULT]
    builder.step(ours or name[:100] or "unnamed", arguments, ok=ok, result=shown, change=change)


def _change(tool: str, arguments: dict[str, Any], hunks: str) -> FileChange | None:
    patch = lenient.text(arguments, "patch")
    patched = _PATCHED.search(patch)
    path = lenient.text(arguments, "path") or (patched[1] if patched else "")
    if not path or tool in ("read_file", "list_files", "search_files", "add_dependency"):
        return None
    if tool == "rename_file":
        new_path = lenient.text(arguments, "new_path") or path
        return FileChange(path=new_path, old_path=path, action="renamed")
    if tool == "delete_file":
        return FileChange(path=path, action="deleted")
    if tool == "generate_image":
        return FileChange(path=path, action="created")

    old, new = lenient.text(arguments, "old_text"), lenient.text(arguments, "new_text", "content")
    hunks = hunks or re.sub(r"(?m)^(\*\*\*|\+\+\+|---) .*\n?", "", patch)
    hunks = hunks or diff(old.encode(errors="replace"), new.encode(errors="replace")).text
    marks = [line[:1] for line in hunks.split("\n")]
    return FileChange(
        path=path, action="edited", diff=hunks, added=marks.count("+"), removed=marks.count("-")
    )
