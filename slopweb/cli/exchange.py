"""`slopweb export` and `slopweb import`."""

import asyncio
from dataclasses import asdict
from pathlib import Path

from slopweb.cli import terminal
from slopweb.cli.turns import as_document
from slopweb.errors import SlopwebError
from slopweb.exchange import inbound
from slopweb.projects import exporting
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
                name, content = await studio.db.read(
                    exporting.export, OWNER, project_id, form, with_history=history
                )
                output = await asyncio.to_thread(_save, output, name, content)
        except OSError as error:
            raise SlopwebError(f"Cannot write {output}: {error.strerror}.") from None
    terminal.say(f"Wrote {output}")
    if history or form == "toml":
        terminal.say("The history's raw items are not redacted: they hold any secret in the chat.")


async def bring_in(path: Path, project_id: str | None, *, as_json: bool) -> None:
    parsed = await asyncio.to_thread(inbound.from_path, path)
    async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
        summary = await studio.importing.store(OWNER, parsed, project_id)
        turns = (await studio.feed.snapshot(OWNER, summary.project)).turns if as_json else []
    for line in (
        summary.imported,
        *(f"Skipped {what}" for what in summary.skipped),
        *summary.remarks,
    ):
        terminal.say(line)
    terminal.say(f"To see it: slopweb serve, then /projects/{summary.project}", "dim")
    print(
        as_document(summary.project, turns, summary=asdict(summary)) if as_json else summary.project
    )


def _save(output: Path, name: str, content: bytes) -> Path:
    output = output / name if output.is_dir() else output
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(content)
    return output
