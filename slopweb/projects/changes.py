"""What a turn changed, file by file, from before its first step to after its last."""

from itertools import groupby

from sqlmodel import Session

from slopweb.store.apps import files
from slopweb.store.chat import log
from slopweb.trajectory.diffs import diff
from slopweb.trajectory.events import FileChange, ToolFinished
from slopweb.trajectory.redaction import Redactor


def of_turn(
    session: Session, project_id: str, turn_id: str, redactor: Redactor
) -> list[FileChange]:
    if turn_id not in log.conversation(session, project_id):
        return []
    net: dict[str, FileChange] = {}
    events = (event.payload for event in log.events_of(session, [turn_id]))
    steps = [event.change for event in events if isinstance(event, ToolFinished) and event.change]
    if not any(step.before or step.after for step in steps):
        return _as_told(steps)
    for step in steps:
        first, replaced = net.pop(step.old_path or step.path, step), net.get(step.path)
        if replaced and replaced.before:
            # It has moved in where another file was: that one is rewritten, and this one gone.
            home = first.old_path or first.path
            net[home], first = (
                FileChange(path=home, action="deleted", before=first.before),
                replaced,
            )
            step = step.model_copy(update={"old_path": None})
        origin = {"before": first.before, "old_path": first.old_path or step.old_path}
        net[step.path] = step.model_copy(update=origin)

    def content(digest: str | None) -> bytes:
        return files.blob(session, digest) if digest else b""

    changes = []
    for path, change in sorted(net.items()):
        moved = change.before and change.old_path not in (None, path)
        if change.before != change.after or moved:
            lines = diff(content(change.before), content(change.after), redactor)
            action = "renamed" if moved else "edited" if change.before else "created"
            summary = {"diff": lines.text, "added": lines.added, "removed": lines.removed}
            summary["action"] = action if change.after else "deleted"
            changes.append(change.model_copy(update=summary))
    return changes


def _as_told(steps: list[FileChange]) -> list[FileChange]:
    """Merges the steps' own diffs by file, for an imported turn, which has no files to compare."""
    changes = []
    for _, group in groupby(sorted(steps, key=lambda step: step.path), key=lambda step: step.path):
        told = list(group)
        sums = {name: sum(getattr(step, name) for step in told) for name in ("added", "removed")}
        hunks = "\n".join(step.diff for step in told if step.diff)
        changes.append(told[0].model_copy(update={"diff": hunks, **sums}))
    return changes
