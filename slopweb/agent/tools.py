"""The model's tools, as pure functions of the app's files. The model reads their docstrings."""

import difflib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import from_json

from slopweb.agent.edits import edited
from slopweb.agent.elision import refuse_elision
from slopweb.agent.outcomes import Files, ImageOrder, Outcome, PackageOrder, ToolError, written
from slopweb.images import FORMATS
from slopweb.preview.dependencies import PackageError, parse_spec
from slopweb.providers.items import ToolSpec
from slopweb.store.files import blob_hash
from slopweb.store.paths import PathError, app_path, require_new_path, require_room
from slopweb.trajectory.events import FileChange, Mode
from slopweb.trajectory.transcript import ToolCall
from slopweb.trajectory.turn import ACTIVITY

MAX_READ = 60_000
MAX_MATCHES = 100
MAX_LISTED = 500
_MATCH_WIDTH = 200


class Tool(BaseModel, ABC):
    name: ClassVar[str]

    @abstractmethod
    def run(self, files: Files) -> Outcome | ImageOrder | PackageOrder: ...


class ListFiles(Tool):
    """List the files of the app, with their sizes."""

    name = "list_files"
    folder: str = Field("", description="List only this folder.")

    def run(self, files: Files) -> Outcome:
        start = f"{app_path(self.folder)}/" if self.folder.strip("./ ") else ""
        lines = [f"{p} ({len(files[p])} bytes)" for p in sorted(files) if p.startswith(start)]
        if len(lines) > MAX_LISTED:
            lines[MAX_LISTED:] = [f"[Cut: {len(lines) - MAX_LISTED} more files. Name a folder.]"]
        return Outcome("\n".join(lines) or "No file is there.")


class ReadFile(Tool):
    """Read a text file."""

    name = "read_file"
    path: str
    offset: int = Field(0, ge=0, description="Where to go on, after a read that was cut.")

    def run(self, files: Files) -> Outcome:
        text = _text(files, app_path(self.path))
        end = self.offset + MAX_READ
        notice = f"\n[Cut. Read again with offset={end} for more.]" if len(text) > end else ""
        return Outcome(text[self.offset : end] + notice or "[Empty.]")


class SearchFiles(Tool):
    """Find the lines that contain some text, in any letter case. It is not a pattern."""

    name = "search_files"
    query: str = Field(min_length=1)

    def run(self, files: Files) -> Outcome:
        query = self.query.lower()
        matches = [
            f"{path}:{number}: {_around(line.strip(), query)}"
            for path, content in sorted(files.items())
            if b"\0" not in content
            for number, line in enumerate(content.decode(errors="replace").split("\n"), 1)
            if query in line.lower()
        ]
        if len(matches) > MAX_MATCHES:
            matches[MAX_MATCHES:] = [f"[Cut: {len(matches) - MAX_MATCHES} more lines match.]"]
        return Outcome("\n".join(matches) or "No line matches.")


class WriteFile(Tool):
    """Create a text file, or replace all of its content. Folders are made as needed."""

    name = "write_file"
    path: str
    content: str

    def run(self, files: Files) -> Outcome:
        path = _writable(files, self.path)
        old = files.get(path, b"").decode(errors="replace")
        refuse_elision(self.content, old, old)
        return written(files, path, self.content.encode())


class EditFile(Tool):
    """Replace one passage of a file. `old_text` is copied from the file, and occurs in it once."""

    name = "edit_file"
    path: str
    old_text: str = Field(min_length=1)
    new_text: str

    def run(self, files: Files) -> Outcome:
        path = app_path(self.path)
        text = _text(files, path)
        refuse_elision(self.new_text, self.old_text, text)
        return written(files, path, edited(path, text, self.old_text, self.new_text).encode())


class RenameFile(Tool):
    """Move a file. Imports of it are not updated."""

    name = "rename_file"
    path: str
    new_path: str

    def run(self, files: Files) -> Outcome:
        path, new_path = app_path(self.path), app_path(self.new_path)
        content = _content(files, path)
        if new_path == path:
            raise ToolError("path and new_path are the same.")
        require_room(new_path, files.keys() - {path})
        blob = blob_hash(content)
        return Outcome(
            f"Renamed {path} to {new_path}.",
            change=FileChange(
                path=new_path, old_path=path, action="renamed", before=blob, after=blob
            ),
            writes={path: None, new_path: content},
        )


class DeleteFile(Tool):
    """Delete a file."""

    name = "delete_file"
    path: str

    def run(self, files: Files) -> Outcome:
        path = app_path(self.path)
        _content(files, path)
        return written(files, path, None)


class AddDependency(Tool):
    """Install a package that runs in a browser from npm, and pin it in package.json."""

    name = "add_dependency"
    spec: str = Field(alias="name", description="Such as date-fns, or date-fns@4.")

    def run(self, files: Files) -> PackageOrder:
        try:
            return PackageOrder(*parse_spec(self.spec))
        except PackageError as error:
            raise ToolError(str(error)) from None


class GenerateImage(Tool):
    """Generate a photo or an illustration, and save it in the app.

    It is slow and costs money: use it for the few pictures that carry a page, not for icons.
    Import the file to get its URL.
    """

    name = "generate_image"
    prompt: str = Field(min_length=1, max_length=32_000, description="Subject, style and light.")
    path: str = Field(description="Such as src/assets/hero.jpg. It ends in .jpg, .png or .webp.")
    shape: Literal["any", "square", "landscape", "portrait"] = "any"

    def run(self, files: Files) -> ImageOrder:
        path = _writable(files, self.path)
        if PurePosixPath(path).suffix.lower() not in FORMATS:
            raise ToolError("An image's path must end in .jpg, .png or .webp.")
        sizes = {"square": "1024x1024", "landscape": "1536x1024", "portrait": "1024x1536"}
        return ImageOrder(self.prompt, sizes.get(self.shape, ""), path)


BASIC_TOOLS = (
    *(ListFiles, ReadFile, SearchFiles),
    *(WriteFile, EditFile, RenameFile, DeleteFile, AddDependency),
)
ALL_TOOLS = (*BASIC_TOOLS, GenerateImage)
Tools = Sequence[type[Tool]]


def spec(tool: type[Tool]) -> ToolSpec:
    schema = tool.model_json_schema()
    properties = {
        name: {key: about[key] for key in ("type", "enum", "description") if key in about}
        for name, about in schema["properties"].items()
    }
    parameters = {
        "type": "object",
        "properties": properties,
        "required": schema.get("required", []),
    }
    return ToolSpec(tool.name, inspect.cleandoc(tool.__doc__ or ""), parameters)


def run(
    call: ToolCall, files: Files, offered: Tools = BASIC_TOOLS, mode: Mode = "build"
) -> tuple[dict[str, Any], Outcome | ImageOrder | PackageOrder]:
    """The call's arguments and its outcome. Whatever the model got wrong is an error result."""
    arguments: dict[str, Any] = {}
    by_name = {tool.name: tool for tool in offered}
    try:
        arguments = _arguments(call)
        if call.name not in by_name:
            raise ToolError(f"There is no tool {call.name!r}. There are: {', '.join(by_name)}.")
        if mode == "plan" and call.name in ACTIVITY:
            raise ToolError("Plan mode cannot change the app. Answer with the plan instead.")
        return arguments, by_name[call.name].model_validate(arguments).run(files)
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        return arguments, Outcome(f"Error: Bad arguments. {faults}.", ok=False)
    except (ToolError, PathError) as error:
        return arguments, Outcome(f"Error: {error}", ok=False)


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        # Unlike `json`, pydantic's parser refuses lone surrogates and endless nesting.
        arguments = from_json(call.arguments.encode(errors="replace") or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise ToolError(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be a JSON object.")
    return arguments


def _content(files: Files, path: str) -> bytes:
    if path not in files:
        similar = difflib.get_close_matches(path, files, n=1, cutoff=0.8)
        hint = f"Did you mean {similar[0]}?" if similar else "list_files shows what there is."
        raise ToolError(f"There is no file {path}. {hint}")
    return files[path]


def _writable(files: Files, given: str) -> str:
    path = app_path(given)
    if path not in files:
        require_new_path(path, files)
    return path


def _text(files: Files, path: str) -> str:
    try:
        return _content(files, path).decode()
    except UnicodeDecodeError:
        raise ToolError(f"{path} is not a text file.") from None


def _around(line: str, query: str) -> str:
    start = max(0, line.lower().find(query) - _MATCH_WIDTH // 2) if line[_MATCH_WIDTH:] else 0
    shown = line[start : start + _MATCH_WIDTH]
    return shown if shown == line else f"{shown} [Cut from a line of {len(line):,} characters.]"
