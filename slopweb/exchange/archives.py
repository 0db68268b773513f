"""Lists a ZIP or a folder, and refuses it on that listing alone if it is unsafe or too large."""

import functools
import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from slopweb.exchange.parsed import MAX_BYTES, ParsedImport, UnreadableError, too_large

MAX_UNPACKED = 200_000_000
MAX_LISTED = 200_000
"""The most entries that an archive may list, counting those that are left out."""
MAX_KEPT = 50_000
MAX_DEPTH = 20

_LEFT_OUT = {"node_modules", ".git"}
_LITTER = re.compile(r"(^|/)(__MACOSX(/|$)|\.DS_Store$|\._[^/]*$|Thumbs\.db$|desktop\.ini$)")
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")


@dataclass(frozen=True)
class Member:
    path: str
    size: int
    read: Callable[[], bytes]
    is_link: bool = False


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\3\4", b"PK\5\6"))


def in_zip(content: bytes | Path | IO[bytes]) -> Iterator[Member]:
    """Lists a ZIP. A file that is given open must stay so for as long as members are read."""
    source = io.BytesIO(content) if isinstance(content, bytes) else content
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        file.seek(0)
        # Each entry has this mark once, and counting is far quicker than listing.
        if sum(part.count(b"PK\1\2") for part in iter(lambda: file.read(2**22), b"")) > MAX_LISTED:
            raise _too_many(MAX_LISTED)
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise UnreadableError(f"The ZIP is damaged or cut short: {error}.") from None
    for entry in archive.infolist():
        if not (path := _name(entry)).endswith("/") or _ESCAPES.search(path):
            read = functools.partial(_unpacked, archive, entry)
            yield Member(path, entry.file_size, read, stat.S_ISLNK(entry.external_attr >> 16))


def in_folder(root: Path, inside: str = "") -> Iterator[Member]:
    for entry in sorted(os.scandir(root / inside), key=lambda entry: entry.name):
        path = inside + entry.name
        if entry.name.lower() in _LEFT_OUT:
            yield Member(path, 0, bytes)
        elif entry.is_dir(follow_symlinks=False) and path.count("/") <= MAX_DEPTH:
            yield from in_folder(root, f"{path}/")
        else:
            size = entry.stat(follow_symlinks=False).st_size
            is_file = entry.is_file(follow_symlinks=False)
            yield Member(path, size, Path(entry.path).read_bytes, is_link=not is_file)


def checked(members: Iterator[Member], parsed: ParsedImport) -> dict[str, Member]:
    """Checks a listing without unpacking anything, and returns the members to keep, by path."""
    kept, left_out, total = dict[str, Member](), set[str](), 0
    for member in members:
        path = re.sub(r"(?:^|(?<=/))\./", "", unicodedata.normalize("NFC", member.path))
        shown = repr(path[:200])
        if _ESCAPES.search(path):
            raise UnreadableError(f"{shown} leads out of the project.")
        if folders := _LEFT_OUT.intersection(path.lower().split("/")):
            left_out |= folders
            continue
        if _LITTER.search(path):
            continue
        if path.count("/") > MAX_DEPTH:
            raise UnreadableError(f"{shown} is nested more than {MAX_DEPTH} folders deep.")
        if member.is_link:
            raise UnreadableError(f"{shown} is a link. Put the file itself in its place.")
        if path in kept:
            raise UnreadableError(f"{shown} is in it twice.")
        if member.size > MAX_BYTES:
            raise too_large(shown, MAX_BYTES)
        if (total := total + member.size) > MAX_UNPACKED:
            raise too_large("Unpacked, it", MAX_UNPACKED)
        if len(kept) == MAX_KEPT:
            raise _too_many(MAX_KEPT)
        kept[path] = member
    parsed.skipped.update(dict.fromkeys(sorted(left_out), 0))
    return kept


def _name(entry: zipfile.ZipInfo) -> str:
    """Returns a ZIP entry's path, repaired.

    macOS writes UTF-8 without setting the flag for it, and PowerShell writes backslashes.
    """
    name = entry.filename.replace("\\", "/")
    try:
        return name if entry.flag_bits & 0x800 else name.encode("cp437").decode()
    except UnicodeError:
        return name


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    name = repr(entry.filename[:200])
    if entry.flag_bits & 1:
        raise UnreadableError(f"{name} is encrypted. Make the ZIP again without a password.")
    # Only these two are unpacked a piece at a time, so that a false size cannot fill the memory.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError(f"{name} is not compressed with Deflate. Make an ordinary ZIP.")
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise UnreadableError(f"{name} is damaged in the ZIP: {error}.") from None


def _too_many(limit: int) -> UnreadableError:
    return UnreadableError(f"It has more than {limit:,} files, which is the limit.")
