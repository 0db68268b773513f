"""`slopweb data`: what the Data pane does, on the command line."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from slopweb.backend import limits
from slopweb.backend.access_report import in_words
from slopweb.backend.names import Side
from slopweb.backend.tables import OUTBOX, Query, page
from slopweb.cli import terminal
from slopweb.errors import SlopwebError
from slopweb.projects.data import AppData
from slopweb.settings import load_settings
from slopweb.store.people.accounts import OWNER
from slopweb.studio import Studio
from slopweb.trajectory.wording import count

Shown = tuple[dict[str, object], str]
"""A command's output, as JSON and as text."""


def run(
    project_id: str, action: Callable[[AppData], Awaitable[Shown]], published: bool, as_json: bool
) -> None:
    async def act() -> Shown:
        async with Studio(load_settings(), terminal.progress).open(stays=False) as studio:
            side: Side = "published" if published else "preview"
            return await action(await studio.data.open(OWNER, project_id, side))

    document, text = asyncio.run(act())
    print(json.dumps(document, indent=2) if as_json else terminal.inert(text))


async def tables(data: AppData) -> Shown:
    overview = await data.overview()
    lines = (f"{one.name}: {', '.join(c.name for c in one.columns)}" for one in overview.tables)
    return asdict(overview), "\n".join(lines) or "The app has no table."


async def sql(statements: str, data: AppData) -> Shown:
    results, lines = await data.run_sql(statements), list[str]()
    for result in results:
        rows: list[Sequence[str | None]] = [result.columns or [result.tag], *result.rows]
        lines += ("\t".join(cell or "" for cell in row) for row in rows)
        if result.left_out:
            terminal.say(f"{count(result.left_out, 'more row')} left out. `data export` has all.")
    return {"results": list(map(asdict, results))}, "\n".join(lines)


async def access(data: AppData) -> Shown:
    report = await data.access()
    listed = [asdict(one) | {"summary": one.summary} for one in report]
    return {"report": listed}, in_words(report) or "The app has no table."


async def export(table: str | None, output: Path, data: AppData) -> Shown:
    draft = output.with_name(f".{output.name}.part")
    try:
        await (data.write_csv(table, draft) if table else data.write_sql(draft))
        draft.replace(output)
    except OSError as error:
        raise SlopwebError(f"Cannot write {output}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
    return {"path": str(output)}, str(output)


async def bring_in(table: str, path: Path, data: AppData) -> Shown:
    with path.open("rb") as file:
        added = await data.read_csv(table, file.read(limits.UPLOAD_BYTES + 1))
    return {"added": added}, f"Added {count(added, 'row')} to {table}."


async def bring_in_dump(path: Path, data: AppData) -> Shown:
    with path.open("rb") as file:
        loaded = await data.read_sql(file.read(limits.DUMP_BYTES + 1))
    lines = [f"{table}: {count(many, 'row')}" for table, many in sorted(loaded.added.items())]
    if loaded.replaced:
        lines.append(f"They replace {count(loaded.replaced, 'row')}, which a snapshot keeps.")
    lines += [*(f"Skipped {what}" for what in loaded.skipped), *loaded.remarks]
    return asdict(loaded), "\n".join(lines)


async def snapshots(restore: str | None, data: AppData) -> Shown:
    if restore:
        await data.restore(restore)
        terminal.say("Restored it. The data that it replaced is the newest snapshot.")
    kept = await data.snapshots()
    lines = (f"{one.database.copy}  {_when(one.database.made_at_ms)}  {one.reason}" for one in kept)
    return {"snapshots": [one.listed for one in kept]}, "\n".join(lines) or "There is no snapshot."


async def log(function: str, data: AppData) -> Shown:
    lines = await data.log(function)
    texts = (
        f"{one.at.astimezone():%F %T}  {one.function}  {one.level}  {one.text}" for one in lines
    )
    return {"log": [one.listed for one in lines]}, "\n".join(texts) or "Nothing has been logged."


async def schedules(name: str | None, data: AppData) -> Shown:
    if name:
        await data.schedules.run_now(name)
    listed, lines = await data.schedules.listed(), list[str]()
    for job in listed:
        lines.append(f"{job['name']}  {job['schedule']}")
        lines += (f"  {_when(run['at_ms'])}  {run['status']}  {run['said']}" for run in job["runs"])
    return {"schedules": listed}, "\n".join(lines) or "The app has no schedule."


async def outbox(data: AppData) -> Shown:
    async with data.table(OUTBOX) as found:
        latest = await page(*found, Query(descending=True))
    names = [column.name for column in latest.table.columns]
    mails = [dict(zip(names, row.cells, strict=True)) for row in latest.rows]
    form = "{sent_at}  {status}  {recipient}  {subject}  {failure}\n{text}\n"
    texts = (form.format(**mail, text=mail["body"] or mail["html"]) for mail in mails)
    return {"mails": mails}, "\n".join(texts) or "The outbox is empty."


def _when(ms: int) -> str:
    return f"{datetime.fromtimestamp(ms / 1000):%F %R}"
