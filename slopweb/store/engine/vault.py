"""Where the server keeps its own secrets: its keys, the saved models and the mail server."""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from filelock import FileLock

from slopweb.errors import SlopwebError

NAMES = ("models.json", "sign-in.key", "apps.key", "secrets.key", "mail.json")
MODELS, SIGN_IN_KEY, APPS_KEY, SECRETS_KEY, MAIL = NAMES


class Vault(Protocol):
    """Stores the server's secrets by name. Its methods block."""

    def where(self, name: str) -> str: ...

    def read(self, name: str) -> bytes | None: ...

    def update(self, name: str, change: Callable[[bytes | None], bytes]) -> bytes:
        """Changes a secret, one process at a time, and returns its new content."""


class FileVault:
    """Keeps secrets outside the database, in files that only their owner can read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def where(self, name: str) -> str:
        return str(self._folder / name)

    def read(self, name: str) -> bytes | None:
        try:
            return (self._folder / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise SlopwebError(f"Cannot read {self.where(name)}: {error.strerror}.") from None

    def update(self, name: str, change: Callable[[bytes | None], bytes]) -> bytes:
        path = self._folder / name
        with FileLock(path.with_suffix(".lock")):
            old = self.read(name)
            if (new := change(old)) != old:
                with replacing(path) as file:
                    file.write(new)
        return new


def key(vault: Vault, name: str) -> bytes:
    """Returns one of the server's keys, which is made when it is first needed."""
    return vault.read(name) or vault.update(name, lambda old: old or secrets.token_hex(32).encode())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a private file, which then replaces `path` whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise SlopwebError(f"Cannot write {path}: {error.strerror}.") from None
