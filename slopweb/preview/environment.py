"""An app's `.env` files. Only `VITE_` variables are for the browser. The rest can be secrets."""

import io
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from dotenv.parser import Binding, parse_stream

from slopweb.errors import SlopwebError
from slopweb.supabase_layout import VARIABLES, has_backend

_PUBLIC = "VITE_"
_REFERENCE = re.compile(r"\$(?:\{(VITE_\w+)\}|(VITE_\w+))")
_LONGEST = 10_000
"""The limit on a value's length. Values that each repeat the last would double without end."""
_NAME = re.compile(r"\bVITE_\w+", re.ASCII)
_READ = re.compile(
    r"""\benv(?:\??\.|\[["'])VITE_\w+|%VITE_\w+%|\{[\w\s,:]{0,999}\}\s*=\s*import\.meta\.env"""
)
_COMMENT = re.compile(r"^[ \t]*(//|/?\*).*", re.MULTILINE)
_HAS_CODE = re.compile(r"index\.html|src/(?!.*\.(d|test|spec)\.).*\.[jt]sx?")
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
    return known | (VARIABLES if has_backend(files) else {})


def unset(files: Mapping[str, bytes]) -> list[str]:
    """Returns the variables that an app's code reads, and that none of its files sets."""
    code = (files[path] for path in files if _HAS_CODE.fullmatch(path))
    read = {name for content in code if b"VITE_" in content for name in _names_read(content)}
    return sorted(read - variables(files, "development").keys())


def _names_read(code: bytes) -> list[str]:
    uncommented = _COMMENT.sub("", code.decode(errors="replace"))
    return [name for found in _READ.findall(uncommented) for name in _NAME.findall(found)]


def with_values(content: bytes, values: Mapping[str, str]) -> bytes:
    """Returns an env file in which these public variables have these values."""
    for name, value in values.items():
        if not _NAME.fullmatch(name):
            raise SlopwebError(f"{name[:60]!r} is not a name that begins with {_PUBLIC}.")
        if len(value) > _LONGEST or "'" in value or not value.isprintable():
            raise SlopwebError(
                f"{name} must be one line without ', of {_LONGEST:,} characters at most."
            )
    kept = (one.original.string for one in _bindings(content) if one.key not in values)
    lines = "".join(kept).strip("\n").splitlines()
    lines += (f"{name}='{value}'" for name, value in values.items())
    return "".join(f"{line}\n" for line in lines).encode()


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
