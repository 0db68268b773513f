"""What a user sends, and the two things that it becomes: words for the model, and an event."""

from pathlib import PurePosixPath

from pydantic import BaseModel, Field, ValidationError
from sqlmodel import Session

from slopweb.errors import SlopwebError
from slopweb.runs import attachments
from slopweb.runs.attachments import Upload
from slopweb.store import files
from slopweb.store.tables import Project
from slopweb.trajectory.events import Mode, Pointer, TurnStarted
from slopweb.trajectory.transcript import Entry

MAX_PROMPT = 100_000
MAX_POINTERS = 8

BUILD_THE_PLAN = "Build this plan."
_PLAN = (
    "[slopweb] Plan mode, for this message only: no tool can change the app. Read what you need, "
    "then answer with a short, concrete plan in plain words. The user can then have it built."
)


class Message(BaseModel, frozen=True):
    text: str = ""
    mode: Mode = "build"
    uploads: tuple[Upload, ...] = ()
    pointers: tuple[Pointer, ...] = Field((), max_length=MAX_POINTERS)

    @classmethod
    def read(cls, sent: object) -> "Message":
        try:
            return cls.model_validate(sent)
        except ValidationError:
            raise SlopwebError("That message could not be read. Reload the page.") from None

    @classmethod
    def again(cls, sent: TurnStarted, text: str) -> "Message":
        uploads = [Upload(PurePosixPath(image.path).name, image.hash) for image in sent.images]
        return cls(text=text, mode=sent.mode, uploads=uploads, pointers=sent.pointers)

    def check(self) -> None:
        if not (self.text.strip() or self.uploads):
            raise SlopwebError("The prompt is empty. Describe what to build.")
        if len(self.text.strip()) > MAX_PROMPT:
            raise SlopwebError(f"A prompt can have at most {MAX_PROMPT:,} characters.")


def compose(
    session: Session, account_id: str, project: Project, message: Message
) -> tuple[TurnStarted, Entry]:
    """The event is not redacted yet."""
    text = message.text.strip()
    attached = attachments.attach(session, account_id, project.id, message.uploads)
    notes = [
        attached.note,
        *(_pointed_at(session, project.id, pointer) for pointer in message.pointers),
        _PLAN if message.mode == "plan" else "",
    ]
    words = "\n\n".join(filter(None, [text, *notes]))
    shown = TurnStarted(
        prompt=text,
        mode=message.mode,
        images=attached.images,
        pointers=message.pointers,
        author=account_id,
    )
    return shown, Entry(type="prompt", text=words, attachments=attached.copies)


def _pointed_at(session: Session, project_id: str, pointer: Pointer) -> str:
    """The app itself named the place, so it is believed only if the app has such a line."""
    reads = f" that reads {pointer.text!r}" if pointer.text else ""
    note = f"[slopweb] The user points at a {pointer.tag!r} element{reads}"
    lines = (files.read(session, project_id, pointer.file) or b"").splitlines()
    if not 0 < pointer.line <= len(lines):
        return f"{note}."
    source = lines[pointer.line - 1].decode(errors="replace").strip()[:300]
    return f"{note}. It is made at {pointer.file}:{pointer.line}:\n    {source}"
