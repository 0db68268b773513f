"""The traits of tool steps whose events carry none: imported ones, and those of release e9d10b5.

This table is history, like a migration. A new tool declares its traits in its own file.
"""

from slopweb.trajectory.events import FileChange, ToolTraits

_UNKNOWN = ToolTraits()
_READING = {
    "list_files": ("Listing files", "Listed files", "Could not list files", "folder"),
    "read_file": ("Reading", "Read", "Could not read", "file_text"),
    "search_files": ("Searching", "Searched for", "Could not search", "search"),
}
_EDITING = {
    "write_file": ("Writing", "Wrote", "Could not write", "file_plus"),
    "edit_file": ("Editing", "Edited", "Could not edit", "pencil"),
    "rename_file": ("Renaming", "Renamed", "Could not rename", "file_symlink"),
    "delete_file": ("Deleting", "Deleted", "Could not delete", "trash_2"),
}
_FETCHING = {
    "add_dependency": ("Adding a package", "Added", "Could not add", "package"),
    "generate_image": ("Generating", "Generated", "Could not generate", "image"),
}
TRAITS = {
    name: ToolTraits(
        doing=doing,
        done=done,
        failed=failed,
        icon=icon,
        subject=("path", "new_path", "query", "name"),
        gist="prompt",
        guests_see="successes" if name == "generate_image" else "everything",
        is_activity=name not in _READING,
    )
    for name, (doing, done, failed, icon) in (_READING | _EDITING | _FETCHING).items()
}


def traits_of(name: str, change: FileChange | None = None, result: str = "") -> ToolTraits:
    """Returns the traits of a step, by its tool's name.

    A name that is no tool of ours changes nothing, and shows guests only that it was called.
    """
    traits = TRAITS.get(name, _UNKNOWN)
    if change and name in _EDITING:
        return traits.model_copy(update={"done": change.action.capitalize()})
    if name == "add_dependency" and "already" in result:
        return traits.model_copy(update={"done": "Already has"})
    return traits
