"""An app's `.env` files. Only `VITE_` variables are for the browser. The rest can be secrets."""

import io
from collections.abc import Mapping
from pathlib import PurePosixPath

from dotenv.parser import Binding, parse_stream

_PUBLIC = "VITE_"


def is_env_file(path: str) -> bool:
    name = PurePosixPath(path).name.lower()
    return name.startswith(".env") or name.endswith(".env")


def variables(files: Mapping[str, bytes], mode: str) -> dict[str, str]:
    """What `import.meta.env` has. As in Vite, a later file wins."""
    names = (".env", ".env.local", f".env.{mode}", f".env.{mode}.local")
    found = (binding for name in names for binding in _bindings(files.get(name, b"")))
    return {one.key: one.value or "" for one in found if one.key and one.key.startswith(_PUBLIC)}


def public_part(content: bytes) -> tuple[bytes, list[str]]:
    """The file with its public variables alone, and the names of the others."""
    kept, dropped = [], []
    for binding in _bindings(content):
        if binding.key and binding.key.startswith(_PUBLIC):
            kept.append(f"{binding.original.string.strip()}\n")
        elif binding.key:
            dropped.append(binding.key)
    return "".join(kept).encode(), dropped


def _bindings(content: bytes) -> list[Binding]:
    return list(parse_stream(io.StringIO(content.decode("utf-8-sig", "replace"), newline=None)))
