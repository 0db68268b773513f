"""`slopweb git`."""

import asyncio
import getpass
import json
import sys
import textwrap
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.projects.git.connecting import MAX_TOKEN, Target
from slopweb.projects.git.outcomes import Choice, GitError, KeyNeededError
from slopweb.projects.git.status import Status
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import count

T = TypeVar("T")

_NEXT = {
    "conflict": "Settle each with `slopweb git sync ID --ours PATH`, --theirs PATH or --ask-model.",
    "marked": "Edit them, or run `slopweb git sync ID --ask-model`.",
    "moved": "To rejoin it: slopweb git sync ID --rejoin",
}


def target(url: str, branch: str, user: str, *, reads_token: bool) -> Target:
    is_path = ":" not in url and url.strip()
    url = str(Path(url).expanduser().resolve()) if is_path else url
    return Target(url=url, branch=branch, user=user, token=_read_token() if reads_token else "")


def connect(project_id: str, target: Target, *, as_json: bool) -> bool:
    status = _with_credentials(
        lambda studio, one: studio.git.connect(OWNER, project_id, one), target, as_json=as_json
    )
    return _report(status, as_json=as_json)


def bring_in(target: Target, *, as_json: bool) -> None:
    summary = _with_credentials(
        lambda studio, one: studio.git.bring_in(OWNER, one), target, as_json=as_json
    )
    for line in (
        summary.imported,
        *(f"Skipped {one}" for one in summary.skipped),
        *summary.remarks,
    ):
        terminal.say(line)
    if summary.can_move_in:
        terminal.say(f"To run its backend here: slopweb move-in {summary.project}", "dim")
    told = {"project": summary.project, "summary": asdict(summary)}
    print(json.dumps(told, indent=2) if as_json else summary.project)


async def sync(
    project_id: str,
    ours: list[str],
    theirs: list[str],
    *,
    asks_model: bool,
    rejoins: bool,
    as_json: bool,
) -> bool:
    async with _studio() as studio:
        git = studio.git_sync
        status = await git.sync(OWNER, project_id, rejoins=rejoins)
        choices = _choices(status, ours, theirs, asks_model=asks_model)
        if choices:
            status = await git.sync(OWNER, project_id, choices)
        elif asks_model and status.marked:
            await git.hand_over(OWNER, project_id)
        if asks_model and status.marked:
            with terminal.progress("The model is settling the conflicts"):
                await _turn_ended(studio, project_id)
            pulled, status = status.pulled, await git.sync(OWNER, project_id)
            status.pulled += pulled
    return _report(status, as_json=as_json)


async def show(project_id: str, *, as_json: bool) -> None:
    async with _studio() as studio:
        _report(await studio.git_sync.status(OWNER, project_id), as_json=as_json)


async def disconnect(project_id: str, *, as_json: bool) -> None:
    async with _studio() as studio:
        await studio.git.disconnect(OWNER, project_id)
    _report(None, as_json=as_json)


def _studio() -> AbstractAsyncContextManager[Studio]:
    return Studio(load_settings(), terminal.progress).open(stays=False)


def _with_credentials(
    work: Callable[[Studio, Target], Awaitable[T]], target: Target, *, as_json: bool
) -> T:
    """Reads a token only once the host has asked for one, so that no script waits on stdin."""

    async def run() -> T:
        async with _studio() as studio:
            return await work(studio, target)

    try:
        return asyncio.run(run())
    except GitError as error:
        is_key = isinstance(error, KeyNeededError)
        wants_token = error.cause == "credentials" and not (is_key or target.token)
        if wants_token and (token := _read_token()):
            with_token = target.model_copy(update={"token": token})
            return _with_credentials(work, with_token, as_json=as_json)
        key = error.public_key if isinstance(error, KeyNeededError) else None
        if as_json:
            told = {"state": "failed", "cause": error.cause, "message": str(error)}
            print(json.dumps(told | {"deploy_key": key}, indent=2))
        elif key:
            print(key)
        raise


def _read_token() -> str:
    typed = getpass.getpass("Token: ") if sys.stdin.isatty() else sys.stdin.read(2 * MAX_TOKEN)
    return typed.strip()


def _choices(
    status: Status, ours: list[str], theirs: list[str], *, asks_model: bool
) -> dict[str, Choice]:
    ids = {conflict.path: conflict.id for conflict in status.conflicts}
    if twice := set(ours) & set(theirs):
        raise SlopwebError(f"Give {min(twice)} to --ours or to --theirs, not to both.")
    if ids and (unknown := {*ours, *theirs} - ids.keys()):
        raise SlopwebError(f"{min(unknown)} has no conflict. These have: {', '.join(ids)}.")
    choices: dict[str, Choice] = {}
    for conflict in status.conflicts:
        if conflict.path in (*ours, *theirs):
            choices[conflict.id] = "ours" if conflict.path in ours else "theirs"
        elif asks_model and conflict.is_text:
            choices[conflict.id] = "model"
    if choices and (left := [path for path, key in ids.items() if key not in choices]):
        raise SlopwebError(f"A merge is made whole. Also choose a side for: {', '.join(left)}.")
    return choices


async def _turn_ended(studio: Studio, project_id: str) -> None:
    with studio.feed.watch(OWNER, project_id) as watcher:
        while (turn := (await watcher.look(1)).turns[-1]).is_under_way:
            await watcher.wait()
    if turn.error:
        terminal.say(turn.error)


def _report(status: Status | None, *, as_json: bool) -> bool:
    """Prints a status, and returns whether both sides agree."""
    if status is None:
        print(json.dumps({"state": "disconnected"}) if as_json else "No remote is connected.")
        return False
    print(status.model_dump_json(indent=2) if as_json else terminal.inert(_in_words(status)))
    if status.message:
        terminal.say(status.message)
    if hint := _NEXT.get(status.cause or status.state):
        terminal.say(hint, "dim")
    return status.state in ("synced", "ahead")


def _in_words(status: Status) -> str:
    lines = [f"{status.url} ({status.branch}): {status.state}"]
    if status.pulled or status.pushed:
        lines.append(f"{count(status.pulled, 'version')} in, {count(status.pushed, 'commit')} out")
    if status.host_key:
        lines.append(f"Host key {status.host_key}")
    lines += [f"Left out: {what}" for what in status.left_out]
    lines += [f"Has markers: {path}" for path in status.marked]
    for one in status.conflicts:
        for side, name in (("ours", "here"), ("theirs", "in the remote")):
            change = "Deleted" if one.deleted_by == side else getattr(one, side) or "Changed"
            lines += [f"\n{one.path}, {name}:", textwrap.indent(change, "  ")]
    return "\n".join(lines)
