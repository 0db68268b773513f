"""The tools that read an attachment, and put it into the app or its backend."""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from slopweb.agent.app_files import writable_path
from slopweb.agent.attachments import assets, finding, notes, tables
from slopweb.agent.outcomes import Files, Outcome, ToolError, as_tool_error, placed
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.documents import reading
from slopweb.images import FORMATS, MAX_GENERATED_BYTES, read_picture
from slopweb.supabase_layout import MIGRATIONS
from slopweb.trajectory.events import AttachedFile, Display, Image
from slopweb.trajectory.wording import count

_HEAVY_BYTES = 1_000_000
_READABLE = "Whoever can open the app can read it. If it is private, tell the user so."


class ReadAttachment(Tool):
    """Read an attached file. Without a name, list them."""

    name = "read_attachment"
    effect = Effect.READS
    may_run_again = True
    display = Display(
        doing="Reading an attachment",
        done="Read the attachment",
        failed="Could not read the attachment",
        icon="paperclip",
        subject=("name",),
    )

    title: str | None = Field(None, alias="name")
    start: int | None = None
    sheet: str | None = None
    as_pictures: bool | None = None

    async def perform(self, context: ToolContext) -> Outcome:
        if not self.title:
            listing = notes.listing(await finding.every(context.journal))
            return Outcome(listing, label="Listed the attachments")
        attachment, content = await finding.named(context.journal, self.title)
        if isinstance(attachment, Image):
            return await self._picture(attachment.path, content)
        name, sheet, as_pictures = (
            notes.name_of(attachment),
            self.sheet or "",
            bool(self.as_pictures),
        )
        found: reading.Description | reading.Excerpt
        with as_tool_error():
            if self.start or sheet or as_pictures:
                found = await reading.read_on(
                    name, content, sheet=sheet, start=self.start or 1, as_pictures=as_pictures
                )
            else:
                found = await reading.describe(name, content)
        return Outcome(notes.quoted(found.text), pictures=found.pictures)

    async def _picture(self, path: str, content: bytes) -> Outcome:
        picture = await asyncio.to_thread(read_picture, content, MAX_GENERATED_BYTES)
        start = min(max(self.start or 1, 1), len(picture.parts) or 1)
        parts = list(enumerate(picture.parts, 1))[start - 1 :][: notes.PARTS_AT_ONCE]
        shown = {f"{path}, part {number}": part for number, part in parts} or {path: picture}
        return Outcome(f"{path} ({notes.size_of(picture, start)})", pictures=shown)


class UseAttachment(Tool):
    """Copy an attachment to a path, or its rows to a table."""

    name = "use_attachment"
    effect = Effect.CHANGES_PROJECT
    may_run_again = False
    display = Display(
        doing="Adding an attachment",
        done="Added the attachment",
        failed="Could not add the attachment",
        icon="paperclip",
        subject=("name", "path", "table"),
    )

    title: str = Field(alias="name")
    path: str | None = None
    table: str | None = None
    public: bool | None = None
    columns: list[str] | None = None
    sheet: str | None = None
    date_order: Literal["day", "month"] | None = None
    decimal: Literal[".", ","] | None = None

    async def perform(self, context: ToolContext) -> Outcome:
        if self.path and self.table:
            raise ToolError("Give a path or a table, not both.")
        attachment, content = await finding.named(context.journal, self.title)
        await self.report(context)
        with as_tool_error():
            if isinstance(attachment, Image):
                return await self._copy_picture(context.files, attachment, content)
            if not self.table:
                return await self._copy_file(context.files, attachment, content)
            rows, is_public = await self._rows(attachment, content), bool(self.public)
            return await tables.load(
                context, rows, self.table, attachment.name, is_public=is_public
            )

    async def _copy_picture(self, files: Files, picture: Image, content: bytes) -> Outcome:
        if self.table:
            raise ToolError(f"{picture.path} is a picture, and has no rows.")
        path = self._destination(files, picture.path, FORMATS)
        content = await assets.for_app(picture, content, path)
        is_heavy = len(content) > _HEAVY_BYTES and not path.endswith(".webp")
        return _saved(files, path, content, "As .webp it is lighter." * is_heavy)

    async def _copy_file(self, files: Files, file: AttachedFile, content: bytes) -> Outcome:
        if self._wants_rows(file):
            if not self.path:
                raise ToolError("For clean rows, give a path that ends in .json or .csv.")
            path = self._destination(files, file.path, (".json", ".csv"))
            rows = await self._rows(file, content)
            content = await asyncio.to_thread(rows.json) if path.endswith(".json") else rows.csv
            remarks = _about_rows(rows.row_count, content)
        else:
            path, remarks = (
                self._destination(files, file.path, [PurePosixPath(file.path).suffix]),
                [],
            )
        if file.kind in notes.ASSET_KINDS:
            return _saved(files, path, content)
        outcome = _saved(files, path, content, *remarks, _READABLE)
        return replace(outcome, caution=notes.caution(file.name))

    def _destination(self, files: Files, own_path: str, suffixes: Collection[str]) -> str:
        path = writable_path(files, self.path or own_path)
        if path.startswith(MIGRATIONS):
            raise ToolError("To put rows into a migration, give table and public.")
        if PurePosixPath(path).suffix not in suffixes:
            raise ToolError(f"The path for this attachment must end in {' or '.join(suffixes)}.")
        return path

    def _wants_rows(self, file: AttachedFile) -> bool:
        as_rows = {"table": (".json", ".csv"), "json": (".csv",)}.get(file.kind, ())
        is_shaped = bool(self.columns or self.sheet or self.date_order or self.decimal)
        return is_shaped or PurePosixPath(self.path or "").suffix in as_rows

    async def _rows(self, file: AttachedFile, content: bytes) -> reading.Table:
        rows = await reading.table(
            notes.name_of(file),
            content,
            sheet=self.sheet or "",
            date_order=self.date_order or "",
            decimal=self.decimal or "",
        )
        if self.columns:
            rows = await asyncio.to_thread(tables.with_columns, rows, self.columns)
        return rows


def _about_rows(row_count: int, content: bytes) -> list[str]:
    start = b"\n".join(content[:1500].splitlines()[:3]).decode(errors="ignore")
    return [
        f"It has {count(row_count, 'row')}, and begins as follows. {notes.quoted(start)}",
        "It is heavy: import it lazily, or use the backend." * (len(content) > _HEAVY_BYTES),
    ]


def _saved(files: Files, path: str, content: bytes, *remarks: str) -> Outcome:
    assets.require_size(path, content)
    told = [f"Saved {path}, {len(content):,} bytes.", *filter(None, remarks)]
    return placed(files, path, content, "\n".join(told))
