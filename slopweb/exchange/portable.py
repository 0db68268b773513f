"""Makes an app that runs here install and build elsewhere, with npm and Vite."""

import json
import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

from slopweb.app_files import AppFiles, Content
from slopweb.preview import environment, locks, substitutes, toolchain
from slopweb.preview.dependencies import MANIFEST, Manifest
from slopweb.preview.locks import Lock
from slopweb.supabase_layout import has_backend

Files = Mapping[str, bytes]

README = "README.md"

_SASS = "^1.90.0"
_TYPE_CHECK = re.compile(r"\b(?:npx )?tsc\b[^&;|]*&&\s*")
_NAMES_SCRIPT = re.compile(rb"""(?<=["'])([^"'\s]{1,200})\.js(?=["'?])""")
_VITE_CONFIGS = [f"vite.config.{ending}" for ending in ("js", "mjs", "ts", "mts")]
_CONFIG_WITH_ALIASES = """// Adds the aliases of tsconfig.json, which Vite does not read by itself.
import { fileURLToPath } from "node:url";
import { mergeConfig } from "vite";
%(base)s

const here = (path) => fileURLToPath(new URL(`.${path}`, import.meta.url));
const alias = [
%(aliases)s];

export default async (env) =>
  mergeConfig(await (typeof base === "function" ? base(env) : base), { resolve: { alias } });
"""


@dataclass(frozen=True)
class Habits:
    """What an app relies on that the preview allows and Vite does not. See js/vite/habits.js."""

    jsx_in_js: Collection[str]
    aliases: Mapping[str, str]
    """The path that each pattern leads to."""


def for_vite(app: Files, habits: Habits) -> AppFiles:
    """Returns the app with what it imports declared, and its build free of its type check."""
    manifest, document = Manifest(app), _document(app)
    hoisted = {n: v for n, v in manifest.needed(app).items() if n not in manifest.declared}
    changed = {**document, "dependencies": manifest.dependencies | hoisted}
    if any(path.endswith((".scss", ".sass")) for path in app) and not (
        {"sass", "sass-embedded"} & manifest.declared.keys()
    ):
        changed["devDependencies"] = {**document.get("devDependencies", {}), "sass": _SASS}
    scripts = document.get("scripts")
    if isinstance(scripts, dict) and (check := _TYPE_CHECK.search(str(scripts.get("build")))):
        build = scripts["build"].replace(check[0], "")
        changed["scripts"] = {"check": check[0].rstrip("& "), **scripts, "build": build}
    files = _with_aliases(_with_jsx_endings(app, habits), habits.aliases)
    return files | ({MANIFEST: _text(changed)} if changed != document else {})


def with_lock(app: Files, lock: Lock) -> AppFiles:
    """Adds npm's lock. A package whose peer is at another version is told to take that one."""
    document, declared = _document(app), Manifest(app).declared
    clashing = {
        place
        for section, place, wanted in lock.edges()
        if section == "peerDependencies"
        and not substitutes.fits(lock.packages[place].version, wanted)
    }
    overrides = {
        place[-1]: f"${place[-1]}" if place[-1] in declared else lock.packages[place].version
        for place in sorted(clashing)
    }
    changed = {MANIFEST: _text(document | {"overrides": overrides | document.get("overrides", {})})}
    return AppFiles.of(app) | {
        **(changed if overrides else {}),
        locks.NPM: lock.as_npms(document, toolchain.public_registry()),
    }


def with_readme(app: Files, title: str) -> AppFiles:
    if any(path.lower() == README.lower() for path in app):
        return AppFiles.of(app)
    lines = [f"# {title}", "", "You need Node.js 20 or newer.", "", "```sh", "npm install"]
    lines += ["npm run dev     # with hot reload", "npm run build   # into dist/", "```"]
    if has_backend(app):
        lines += [
            "",
            "Its backend is in `supabase/`. Apply that to a Supabase project, and put its",
            "`VITE_SUPABASE_URL` and `VITE_SUPABASE_PUBLISHABLE_KEY` into `.env`.",
        ]
    if unset := environment.unset(app):
        lines += ["", f"It reads these from `.env`, where they are not set: {', '.join(unset)}."]
    return AppFiles.of(app) | {
        README: "".join(f"{line}\n" for line in lines).encode(errors="replace")
    }


def _with_jsx_endings(app: Files, habits: Habits) -> AppFiles:
    renamed = {f"/{path}" for path in habits.jsx_in_js if f"{path}x" not in app}

    def following(importer: str, content: Content) -> Content:
        def changed(found: re.Match[bytes]) -> bytes:
            named = found[0].decode(errors="replace")
            for pattern, target in habits.aliases.items():
                if alias := re.match(_as_regex(pattern), named):
                    named = target.replace("*", "".join(alias.groups()))
            path = posixpath.normpath(posixpath.join("/", posixpath.dirname(importer), named))
            if "*" in path and any(fnmatch(one, path.replace("**/", "*")) for one in renamed):
                return found[1] + b".{js,jsx}"
            return found[0] + b"x" * (path in renamed)

        is_code = renamed and re.search(r"\.(html|m?[jt]sx?)$", importer)
        return (
            _NAMES_SCRIPT.sub(changed, content)
            if is_code and isinstance(content, bytes)
            else content
        )

    files = AppFiles.of(app)
    entries = {
        path + "x" * (f"/{path}" in renamed): following(path, content)
        for path, content in files.entries.items()
    }
    return AppFiles(entries, files.read_asset)


def _with_aliases(app: Files, aliases: Mapping[str, str]) -> AppFiles:
    own = next(filter(app.__contains__, _VITE_CONFIGS), "")
    config = app.get(own, b"").decode(errors="replace")
    lacking = {
        pattern: path
        for pattern, path in aliases.items()
        if not re.search(rf"""(?<![\w/]){re.escape(pattern.rstrip("/*"))}/?["']?\s*[:,]""", config)
    }
    if not lacking or re.search(r"(?i)tsconfig-?paths|vite-tanstack-config", config):
        return AppFiles.of(app)
    entries = "".join(
        f"  {{ find: new RegExp({json.dumps(_as_regex(pattern))}), "
        f"replacement: here({json.dumps(path.replace('*', '$1'))}) }},\n"
        for pattern, path in lacking.items()
    )
    # Vite takes vite.config.js before any other, so the app's own can stay unless it is that.
    moved = "vite.base.js" if own == _VITE_CONFIGS[0] else own
    base = f'import base from "./{moved}";' if own else "const base = {};"
    wrapper = _CONFIG_WITH_ALIASES % {"base": base, "aliases": entries}
    return AppFiles.of(app) | {
        **({moved: app[own]} if own else {}),
        _VITE_CONFIGS[0]: wrapper.encode(),
    }


def _as_regex(pattern: str) -> str:
    return f"^{'(.*)'.join(map(re.escape, pattern.split('*')))}$"


def _document(app: Files) -> dict[str, Any]:
    return dict(json.loads(app[MANIFEST].decode("utf-8-sig", "replace")))


def _text(document: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode(errors="replace")
