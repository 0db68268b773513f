"""Makes an import's turns safe to store: redacted, and naming only what came with the import."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from slopweb.documents.reading import Description, DocumentError, describe
from slopweb.exchange.parsed import ParsedImport, UnreadableError
from slopweb.images import MAX_GENERATED_BYTES, ImageError, Picture, read_picture
from slopweb.runs.attachments import readable_name
from slopweb.store.apps import files, paths
from slopweb.trajectory import events as e
from slopweb.trajectory.record import TurnRecord
from slopweb.trajectory.redaction import Redactor

MAX_DOCUMENTS = 500

Pictures = Mapping[tuple[str, str], Picture]


@dataclass(frozen=True)
class Document:
    name: str
    content: bytes
    description: Description


Documents = Mapping[tuple[str, str], Document]


def pictures_of(parsed: ParsedImport) -> Pictures:
    pictures = {}
    for number, (names, content) in enumerate(parsed.images.items(), 1):
        try:
            pictures[names] = read_picture(content, MAX_GENERATED_BYTES)
        except ImageError as error:
            raise UnreadableError(f"Image {number} of the history {error}") from None
    return pictures


async def documents_of(parsed: ParsedImport) -> Documents:
    """Reads the attached files anew. The chat goes on without one that cannot be read."""
    if len(parsed.attachments) > MAX_DOCUMENTS:
        raise UnreadableError(f"A history can have at most {MAX_DOCUMENTS} attached files.")
    documents = {}
    for (digest, given), content in parsed.attachments.items():
        with suppress(DocumentError):
            name = readable_name(given)
            documents[digest, given] = Document(name, content, await describe(name, content))
    named = {one.hash for turn in parsed.tree for one in turn.files if one.hash}
    if missing := named - {digest for digest, _ in documents}:
        parsed.skipped["attached files that were too large to export, or unreadable"] = len(missing)
    return documents


def fit_to_store(
    turns: list[TurnRecord],
    pictures: Pictures,
    documents: Documents,
    contents: Mapping[str, bytes],
    redactor: Redactor,
) -> list[TurnRecord]:
    """`contents` are the files that are stored with the turns. Without any, no version is."""
    hashes = {old: files.blob_hash(picture.content) for (old, _), picture in pictures.items()}
    attached = {old: files.blob_hash(one.content) for (old, _), one in documents.items()}
    # Parts and pages have been made again. The model keeps those that came out the same.
    remade = [part for picture in pictures.values() for part in picture.parts]
    remade += [page for one in documents.values() for page in one.description.pictures.values()]
    views = {digest: digest for digest in (files.blob_hash(picture.view) for picture in remade)}
    views |= {old: files.blob_hash(picture.view) for (_, old), picture in pictures.items()}

    def known(*shown: e.Image | None) -> tuple[e.Image, ...]:
        return tuple(
            e.Image(path=i.path, hash=hashes[i.hash]) for i in shown if i and i.hash in hashes
        )

    def blob(digest: str | None) -> str | None:
        return digest if digest in contents else None

    def fit(payload: e.Payload) -> e.Payload:
        changes: dict[str, Any] = {}
        match payload := redactor.event(payload):
            case e.TurnStarted() | e.MessageAdded():
                # The app gets an attachment at its path, once it uses it.
                changes["images"] = known(*(i for i in payload.images if _is_app_path(i.path)))
                changes["files"] = tuple(
                    one.model_copy(update={"hash": attached.get(one.hash, "")})
                    for one in payload.files
                    if _is_app_path(one.path)
                )
                changes["pointers"] = tuple(
                    one.model_copy(update={"blob": blob(one.blob) or ""})
                    for one in payload.pointers
                )
            case e.ToolFinished(change=change):
                if payload.image or payload.result_images:
                    changes["result_images"] = known(*payload.result_images)
                    changes["image"] = next(iter(known(payload.image)), None)
                if change and (change.before or change.after):
                    kept = {"before": blob(change.before), "after": blob(change.after)}
                    changes["change"] = change.model_copy(update=kept)
            case e.CheckFinished():
                changes["screenshots"] = known(*payload.screenshots)
            case e.ThoughtImported(thinking=str(thinking)):
                changes["thinking"] = redactor.thought(thinking)
        return payload.model_copy(update=changes) if changes else payload

    def fitted(turn: TurnRecord) -> TurnRecord:
        entries = [
            replace(
                entry,
                attachments=tuple(
                    replace(a, blob=views[a.blob]) for a in entry.attachments if a.blob in views
                ),
            )
            for entry in turn.entries
        ]
        events = [event._replace(payload=fit(event.payload)) for event in turn.events]
        place = turn.place
        if place and not contents:
            place = replace(place, first_version=None, last_version=None)
        return replace(turn, events=events, entries=entries, place=place)

    return list(map(fitted, turns))


def _is_app_path(path: str) -> bool:
    try:
        return paths.app_path(path) == path
    except paths.PathError:
        return False
