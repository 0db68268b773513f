"""Names and versions of packages of the npm registry, and never a URL, a git address or a path."""

import re

from slopweb.errors import SlopwebError

NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*", re.ASCII)
EXACT_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.+-]*", re.ASCII)

_BOUND = r"(?:[~^]|[<>]?=?) ?v?(?:\d+|[x*])(?:\.(?:\d+|[x*])){0,2}(?:[-+][\w.+-]+)?"
_VERSION = rf"(?:{_BOUND}(?:(?: \|\| | - | ){_BOUND})*|[a-z][a-z0-9-]*)"
_SPEC = re.compile(rf"({NAME.pattern})(?:@({_VERSION}))?(?<!\.tgz)(?<!\.tar)(?<!\.gz)", re.ASCII)
_LONGEST = 260


class PackageError(SlopwebError):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line
        """The number of the faulty line in package.json."""


def parse_spec(spec: str) -> tuple[str, str]:
    """Splits "name" or "name@version" into the name and the version, which may be empty."""
    found = _SPEC.fullmatch(spec.strip()) if len(spec) < _LONGEST else None
    if found is None:
        raise PackageError(
            f"{spec[:100]!r} is not a package of the npm registry. Give a name, or name@version. "
            "URLs, git addresses, paths and aliases are refused."
        )
    return found[1], found[2] or ""


def is_range(text: object) -> bool:
    """Returns whether a text is a version range or a tag."""
    return isinstance(text, str) and len(text) < _LONGEST and bool(_SPEC.fullmatch(f"a@{text}"))
