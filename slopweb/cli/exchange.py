"""`slopweb export` and `slopweb import`."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import IO

from slopweb.cli import terminal
from slopweb.cli.turns import as_document
from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.projects import exporting, histories
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio


async def export(project_id: str, form: exporting.Format, output: Path, *, history: bool) -> None:
    if history and form == "git":
        raise SlopwebError("Only a ZIP can include the history. Export that with --format toml.")
    async with Studio(load_settings()).open(stays=False) as studio:
        try:
            if form == "git":
                await studio.db.read(exporting.export_repository, OWNER, project_id, output)
            else:
                with tempfile.TemporaryFile() as file:
                    name = await studio.downloads.write(
                        OWNER, project_id, form, file, with_history=history
                    )
                    output = await asyncio.to_thread(_save, output, name, file)
        except OSError as error:
            raise SlopwebError(f"Cannot write {output}: {error.strerror}.") from None
        has_data = form != "toml" and await studio.data.exists(OWNER, project_id)
        has_versions = history and form == "zip"
        is_too_large = has_versions and await studio.db.read(histories.is_too_large, project_id)
    terminal.say(f"Wrote {output}")
    if is_too_large:
        terminal.say("The versions' files are too large for a history. --format git has them all.")
    elif has_versions:
        terminal.say("The history has the files of every version, deleted ones included.")
    if has_data:
        terminal.say(
            "It has the app's migrations, but no rows or secrets. See `slopweb data export`."
        )
    if history or form == "toml":
        terminal.say("The history's raw items are not redacted: they hold any secret in the chat.")
        terminal.say("It also has any files that were attached to its prompts, whole.")


async def bring_in(
    path: Path, project_id: str | None, *, as_json: bool, moves_in: bool = False
) -> None:
    parsed = await asyncio.to_thread(inbound.from_path, path)
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        summary = await studio.importing.store(OWNER, parsed, project_id, moves_in=moves_in)
        turns = (await studio.feed.snapshot(OWNER, summary.project)).turns if as_json else []
    for line in (
        summary.imported,
        *(f"Skipped {what}" for what in summary.skipped),
        *summary.remarks,
    ):
        terminal.say(line)
    if summary.can_move_in:
        terminal.say(f"To run its backend here: slopweb move-in {summary.project}", "dim")
    terminal.say(f"To see it: slopweb serve, then /projects/{summary.project}", "dim")
    print(
        as_document(summary.project, turns, summary=asdict(summary)) if as_json else summary.project
    )


async def variables(project_id: str, settings: Sequence[str]) -> None:
    if any("=" not in setting for setting in settings):
        raise SlopwebError("Give each variable as NAME=VALUE.")
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        if values := dict(setting.split("=", 1) for setting in settings):
            await studio.code.set_variables(OWNER, project_id, values)
        for name in await studio.code.unset_variables(OWNER, project_id):
            print(name)


async def move_in(project_id: str, *, as_json: bool) -> None:
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        done = await studio.moving_in.move_in(OWNER, project_id)
    for line in done.lines:
        terminal.say(line)
    if as_json:
        told = {"skipped": done.skipped, "remarks": done.remarks, "secrets": done.secrets}
        print(json.dumps(told, indent=2))


def _save(output: Path, name: str, file: IO[bytes]) -> Path:
    output = output / name if output.is_dir() else output
    output.parent.mkdir(parents=True, exist_ok=True)
    file.seek(0)
    with output.open("wb") as saved:
        shutil.copyfileobj(file, saved)
    return output
