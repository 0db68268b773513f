"""An app's `.env` files. Only `VITE_` variables are for the browser. The rest can be secrets."""

import io
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from dotenv.parser import Binding, parse_stream

_PUBLIC = "VITE_"
_REFERENCE = re.compile(r"\$(?:\{(VITE_\w+)\}|(VITE_\w+))")
_LONGEST = 10_000
"""The limit on a value's length. Values that each repeat the last would double without end."""
_ENV_FILE = re.compile(r"\.envrc|.*\.env|\.env[._-].*(?<!\.[jt]s)")


def is_env_file(path: str) -> bool:
    return bool(_ENV_FILE.fullmatch(PurePosixPath(path).name.lower()))


def variables(files: Mapping[str, bytes], mode: str) -> dict[str, str]:
    """Returns the variables of `import.meta.env`. As in Vite, a later file wins."""
    names = (".env", ".env.local", f".env.{mode}", f".env.{mode}.local")
    found = (binding for name in names for binding in _bindings(files.get(name, b"")))
    known: dict[str, str] = {}
    for one in found:
        if one.key and one.key.startswith(_PUBLIC):
            value = _REFERENCE.sub(lambda name: known.get(name[1] or name[2], ""), one.value or "")
            known[one.key] = value[:_LONGEST]
    return known


def public_part(content: bytes) -> tuple[bytes, int]:
    """Returns an env file with only its public variables, and how many others it had."""
    kept, dropped = [], 0
    for binding in _bindings(content):
        if binding.key and binding.key.startswith(_PUBLIC):
            kept.append(f"{binding.original.string.strip()}\n")
        elif binding.key:
            dropped += 1
    return "".join(kept).encode(), dropped


def _bindings(content: bytes) -> list[Binding]:
    return list(parse_stream(io.StringIO(content.decode("utf-8-sig", "replace"), newline=None)))
