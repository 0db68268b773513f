"""The tools that write, edit, rename and delete the app's files."""

from pydantic import Field

from slopweb.agent.app_files import read_content, read_text, require_file, writable_path
from slopweb.agent.attachments import assets
from slopweb.agent.edits import edited
from slopweb.agent.elision import refuse_elision
from slopweb.agent.outcomes import Files, Outcome, ToolError, placed, written
from slopweb.agent.tool import Effect, FileTool, ToolContext
from slopweb.store.apps.files import blob_hash
from slopweb.store.apps.paths import app_path, require_new_path, require_room
from slopweb.trajectory.events import Display, FileChange
from slopweb.trajectory.transcript import unseen_changes


class WriteFile(FileTool):
    """Create a text file, or replace all of its content. Folders are made as needed."""

    name = "write_file"
    effect = Effect.CHANGES_PROJECT
    display = Display(
        doing="Writing",
        done="Wrote",
        failed="Could not write",
        icon="file_plus",
        subject=("path",),
        guests_see="everything",
    )

    path: str
    content: str

    def run(self, files: Files) -> Outcome:
        path = writable_path(files, self.path)
        old = files.get(path, b"").decode(errors="replace")
        refuse_elision(self.content, old, old)
        return written(files, path, self.content.encode())

    async def perform(self, context: ToolContext) -> Outcome:
        outcome = await super().perform(context)
        if (change := outcome.change) and change.before:
            await _refuse_unseen(change.path, context)
        return outcome


class EditFile(FileTool):
    """Replace one passage of a file. `old_text` is copied from the file, and occurs in it once."""

    name = "edit_file"
    effect = Effect.CHANGES_PROJECT
    display = Display(
        doing="Editing",
        done="Edited",
        failed="Could not edit",
        icon="pencil",
        subject=("path",),
        guests_see="everything",
    )

    path: str
    old_text: str = Field(min_length=1)
    new_text: str

    def run(self, files: Files) -> Outcome:
        path = app_path(self.path)
        text = read_text(files, path)
        refuse_elision(self.new_text, self.old_text, text)
        return written(files, path, edited(path, text, self.old_text, self.new_text).encode())


class RenameFile(FileTool):
    """Move a file. Imports of it are not updated."""

    name = "rename_file"
    effect = Effect.CHANGES_PROJECT
    display = Display(
        doing="Renaming",
        done="Renamed",
        failed="Could not rename",
        icon="file_symlink",
        subject=("path", "new_path"),
        guests_see="everything",
    )

    path: str
    new_path: str

    def run(self, files: Files) -> Outcome:
        path, new_path = app_path(self.path), app_path(self.new_path)
        content = read_content(files, path)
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

    async def perform(self, context: ToolContext) -> Outcome:
        """An attached asset can be moved from the path that it was announced with."""
        journal, files, path = context.journal, context.files, app_path(self.path)
        project_id = journal.lease.project_id
        attached = {} if path in files else await assets.contents(journal.db, project_id, [path])
        if not attached:
            return await super().perform(context)
        require_new_path(new_path := app_path(self.new_path), files)
        return placed(files, new_path, attached[path], f"Renamed {path} to {new_path}.")


class DeleteFile(FileTool):
    """Delete a file."""

    name = "delete_file"
    effect = Effect.CHANGES_PROJECT
    display = Display(
        doing="Deleting",
        done="Deleted",
        failed="Could not delete",
        icon="trash_2",
        subject=("path",),
        guests_see="everything",
    )

    path: str

    def run(self, files: Files) -> Outcome:
        path = app_path(self.path)
        require_file(files, path)
        return written(files, path, None)


async def _refuse_unseen(path: str, context: ToolContext) -> None:
    """Keeps a rewrite from losing the user's own change. An edit of a passage loses nothing."""
    if path in unseen_changes(await context.journal.transcript()):
        raise ToolError(
            f"Nothing was written: the user has changed {path} since you last saw it. "
            "Read it, and then write it in a later response, with their change kept."
        )
