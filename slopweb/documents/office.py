"""Checks the container of a Word or Excel file, before its parser sees it."""

import io
import zipfile

from slopweb.documents.results import UnreadableError

MAX_UNPACKED_BYTES = 400_000_000
LOCKED = "is locked with a password. Save a copy without one."

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def check(content: bytes, most: int = MAX_UNPACKED_BYTES) -> None:
    """Refuses a locked file, and one that unpacks to more than `most` bytes."""
    if content.startswith(_COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise UnreadableError(LOCKED)
    if not content.startswith(b"PK"):
        return
    try:
        entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise UnreadableError("is damaged or cut short. Save it again.") from None
    if sum(entry.file_size for entry in entries) > most:
        raise UnreadableError(f"unpacks to more than {most // 10**6} MB. Use a smaller file.")
