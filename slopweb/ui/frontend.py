"""Builds the pages once for each version of their source, in the cache folder."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import reflex
from reflex.environment import environment
from reflex.plugins import Plugin
from reflex.utils.exec import is_prod_mode

import slopweb
from slopweb.preview import toolchain
from slopweb.preview.toolchain import Toolchain
from slopweb.settings import load_settings

_PACKAGE = Path(slopweb.__file__).parent
_ROOT = _PACKAGE / "_root" if (_PACKAGE / "_root").is_dir() else _PACKAGE.parent
"""The folder of rxconfig.py and the assets: inside an installed package, or a checkout's root."""


def build(tools: Toolchain) -> Path:
    """Returns a folder that Reflex can serve from without compiling anything."""
    project = _read(_ROOT, "rxconfig.py", "assets/**/*.*", "reflex.lock/*.*")
    # By their folders' names, which have the versions: reading all packages' metadata is slow.
    installed = Path(reflex.__file__).parents[1].glob("reflex*.dist-info")
    reflexes = sorted(folder.name for folder in installed)
    version = toolchain.fingerprint(
        project | _read(_PACKAGE, "**/*.py", "providers/*.toml") | {"": str(reflexes).encode()}
    )

    def export(folder: Path) -> None:
        toolchain.write_files(folder, project)
        command = [
            sys.executable,
            "-m",
            "reflex",
            "export",
            "--frontend-only",
            "--no-zip",
            "--no-ssr",
        ]
        with tools.npm_variables() as env:
            toolchain.run(command, folder, "Building the interface", env)
        shutil.rmtree(folder / ".web" / "node_modules")

    tools.bun()
    return tools.provide(f"ui-{version}", "Building the interface", export)


def prepare_reflex() -> Path:
    """Keeps Reflex to the user's own registry and to our cache. Returns the Bun for it to use."""
    cache = load_settings().cache
    environment.REFLEX_CHECK_LATEST_VERSION.set(False)
    environment.REFLEX_SSR.set(False)
    environment.REFLEX_DIR.set(cache / "reflex")
    if not environment.REFLEX_SKIP_COMPILE.get():
        os.environ["NPM_CONFIG_REGISTRY"] = toolchain.registry()
    return Toolchain(cache).bun()


class SameOriginPlugin(Plugin):
    """Makes the socket's address depend on the page's."""

    _PATCHES = (
        # Reflex bakes its server's port into the pages. With this, one build serves on any port.
        ("new URL(url_str);", "new URL(url_str, globalThis.location?.href);"),
        # A guest's socket lies under their link, which is what lets it in.
        (
            "path: endpoint.pathname,",
            r'path: (location.pathname.match(/^\/share\/[^/]+/)?.[0] ?? "") + endpoint.pathname,',
        ),
    )

    def update_env_json(self, **context: Any) -> dict[str, Any] | None:
        return {"EVENT": "/_event", "PING": "/ping"} if is_prod_mode() else None

    def pre_compile(self, **context: Any) -> None:
        context["add_modify_task"]("utils/state.js", self._patch)

    def _patch(self, source: str) -> str:
        for old, new in self._PATCHES:
            source = source.replace(old, new)
            if new not in source:
                raise RuntimeError("Reflex's state.js has changed. Update SameOriginPlugin.")
        return source


def _read(folder: Path, *patterns: str) -> dict[str, bytes]:
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
