"""The tools that read an attachment, and put it into the app or its backend."""

import asyncio
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import Field

from slopweb.agent.app_files import writable_path
from slopweb.agent.attachments import assets, finding, notes, tables
from slopweb.agent.outcomes import Outcome, ToolError, as_tool_error, placed
from slopweb.agent.tool import Effect, Tool, ToolContext
from slopweb.documents import reading
from slopweb.images import FORMATS, MAX_GENERATED_BYTES, read_picture
from slopweb.store.apps.files import MAX_ASSET_BYTES
from slopweb.supabase_layout import MIGRATIONS
from slopweb.trajectory.events import AttachedFile, Display, Image
from slopweb.trajectory.wording import count

_HEAVY_BYTES = 1_000_000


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
        done="Added",
        failed="Could not add",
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
            if not self.table:
                return await self._copy(context, attachment, content)
            rows, source = await self._rows(attachment, content), _shown_name(attachment)
            return await tables.load(
                context, rows, self.table, source=source, is_public=bool(self.public)
            )

    async def _copy(
        self, context: ToolContext, attachment: Image | AttachedFile, content: bytes
    ) -> Outcome:
        path = writable_path(context.files, self.path or attachment.path)
        if path.startswith(MIGRATIONS):
            raise ToolError("To put rows into a migration, give table and public.")
        if self._wants_rows(attachment):
            content, about = await self._as_file(await self._rows(attachment, content), path)
        else:
            _require_suffix(attachment, path)
            content, about = await assets.for_app(attachment, content, path), ""
        if len(content) > MAX_ASSET_BYTES:
            raise ToolError(
                f"That makes {len(content):,} bytes, and a file in an app can have at most "
                f"{MAX_ASSET_BYTES:,}. Load a table into the backend, or ask for a smaller file."
            )
        outcome = placed(
            context.files, path, content, f"Saved {path}, {len(content):,} bytes.{about}"
        )
        is_heavy = len(content) > _HEAVY_BYTES
        if isinstance(attachment, Image):
            advice = " As .webp it is lighter." * (is_heavy and not path.endswith(".webp"))
            return replace(outcome, result=outcome.result + advice)
        if attachment.kind in notes.ASSET_KINDS:
            return outcome
        advice = "\nWhoever can open the app can read it. If it is private, tell the user so."
        advice += " It is heavy: import it lazily, or use the backend." * (is_heavy and bool(about))
        return replace(
            outcome, result=outcome.result + advice, caution=notes.caution(attachment.name)
        )

    def _wants_rows(self, attachment: Image | AttachedFile) -> bool:
        if self.columns or self.sheet or self.date_order or self.decimal:
            return True
        suffix = PurePosixPath(self.path or "").suffix
        as_rows = {"table": (".json", ".csv"), "json": (".csv",)}
        return isinstance(attachment, AttachedFile) and suffix in as_rows.get(attachment.kind, ())

    async def _rows(self, attachment: Image | AttachedFile, content: bytes) -> reading.Table:
        if isinstance(attachment, Image):
            raise ToolError(f"{attachment.path} is a picture, and has no rows.")
        rows = await reading.table(
            notes.name_of(attachment),
            content,
            sheet=self.sheet or "",
            date_order=self.date_order or "",
            decimal=self.decimal or "",
        )
        return (
            await asyncio.to_thread(tables.with_columns, rows, self.columns)
            if self.columns
            else rows
        )

    async def _as_file(self, rows: reading.Table, path: str) -> tuple[bytes, str]:
        """Returns the file's content, and a few words on it."""
        if not (self.path and path.endswith((".json", ".csv"))):
            raise ToolError("For clean rows, give a path that ends in .json or .csv.")
        content = await asyncio.to_thread(rows.json) if path.endswith(".json") else rows.csv
        start = b"\n".join(content[:1500].splitlines()[:3]).decode(errors="ignore")
        return (
            content,
            f" It has {count(rows.row_count, 'row')}, and begins as follows. {notes.quoted(start)}",
        )


def _require_suffix(attachment: Image | AttachedFile, path: str) -> None:
    own = [PurePosixPath(attachment.path).suffix]
    allowed = list(FORMATS) if isinstance(attachment, Image) else own
    if PurePosixPath(path).suffix.lower() not in allowed:
        raise ToolError(f"The path for this attachment must end in {' or '.join(allowed)}.")


def _shown_name(attachment: Image | AttachedFile) -> str:
    return attachment.name if isinstance(attachment, AttachedFile) else notes.name_of(attachment)
