"""The app that every project begins as: an ordinary Vite project."""

import functools
import json
from collections.abc import Mapping
from pathlib import Path

FOLDER = Path(__file__).with_name("starter")
LOCK = Path(__file__).with_name("starter.lock")


@functools.cache
def files() -> Mapping[str, bytes]:
    paths = sorted(path for path in FOLDER.rglob("*") if path.is_file())
    return {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in paths}


def runtime_manifest() -> bytes:
    """Returns the starter's package.json, without Vite and other tools that previews skip."""
    return json.dumps(
        {"dependencies": json.loads(files()["package.json"])["dependencies"]}
    ).encode()
