"""Finds the file that a tool call names, with errors that tell the model how to do better."""

import difflib

from slopweb.agent.outcomes import Files, ToolError
from slopweb.store.apps.paths import app_path, require_new_path


def require_file(files: Files, path: str) -> None:
    if path not in files:
        similar = difflib.get_close_matches(path, files, n=1, cutoff=0.8)
        hint = f"Did you mean {similar[0]}?" if similar else "list_files shows what there is."
        raise ToolError(f"There is no file {path}. {hint}")


def read_content(files: Files, path: str) -> bytes:
    require_file(files, path)
    return files[path]


def writable_path(files: Files, given: str) -> str:
    path = app_path(given)
    if path not in files:
        require_new_path(path, files)
    return path


def read_text(files: Files, path: str) -> str:
    try:
        return read_content(files, path).decode()
    except UnicodeDecodeError:
        raise ToolError(f"{path} is not a text file.") from None
