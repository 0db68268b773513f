"""Finds a Vite and React app among files, and takes what belongs to it."""

import json
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress

from slopweb.app_files import AppFiles, Asset, Content, blob_hash, is_asset, may_be_asset
from slopweb.exchange import lenient
from slopweb.exchange.archives import Member
from slopweb.exchange.parsed import ParsedImport, UnreadableError, too_large
from slopweb.preview import environment
from slopweb.preview.dependencies import MANIFEST, START
from slopweb.store.apps import paths
from slopweb.store.apps.files import MAX_ASSET_BYTES
from slopweb.supabase_layout import MARKER

MAX_ASSET = MAX_ASSET_BYTES

_SERVER_RENDERED = {
    "@tanstack/start": "an early version of TanStack Start",
    "next": "Next.js",
    "@remix-run/react": "Remix",
    "@react-router/dev": "React Router's framework mode",
    "gatsby": "Gatsby",
    "astro": "Astro",
    "nuxt": "Nuxt",
    "@sveltejs/kit": "SvelteKit",
    "vike": "Vike",
    "@redwoodjs/web": "RedwoodJS",
}
_OTHER = {
    "react-scripts": "Create React App",
    "expo": "Expo",
    "vue": "Vue",
    "svelte": "Svelte",
    "@angular/core": "Angular",
    "solid-js": "Solid",
}
_ROUTERS = {f"src/router.{ending}" for ending in ("tsx", "ts", "jsx", "js")}
NOT_SOURCE = re.compile(
    r"(dist|\.vite|\.vercel|\.netlify)/|(.*/)?(node_modules/|(\.npmrc|\.yarnrc\.yml)$)"
)
"""Build output, packages, and files that can hold a registry's token."""
_LOVABLES_SCRIPT = re.compile(
    rb"(?:[ \t]?<!--[^<>]{0,99}DO NOT REMOVE THIS SCRIPT[^<>]{0,99}-->\s*)?"
    rb"<script[^<>]{0,99}cdn\.gpteng\.co/gptengineer\.js[^<>]{0,99}>\s*</script>"
)


def root_of(members: Mapping[str, Member]) -> str | None:
    """Returns the folder of the app, with its slash, if there is one."""
    roots = [
        path.removesuffix(MANIFEST) for path in members if posixpath.basename(path) == MANIFEST
    ]
    entries = ("index.html", *_ROUTERS)
    roots = [root for root in roots if any(root + one in members for one in entries)] or roots
    roots.sort(key=lambda root: root.count("/"))
    if len(roots) > 1 and roots[0].count("/") == roots[1].count("/"):
        raise UnreadableError(f"It holds several apps, in {roots[0]} and {roots[1]}. Import one.")
    return roots[0] if roots else None


def read(members: Mapping[str, Member], parsed: ParsedImport) -> None:
    """Reads an app's files into `parsed`. `members` are keyed by their paths in the app."""
    is_start = _require_vite_and_react(members)
    wanted = {}
    for path, member in members.items():
        if found := NOT_SOURCE.match(path):
            parsed.skipped[found[1] or found[3]] = 0
        elif member.size > MAX_ASSET:
            raise too_large(path, MAX_ASSET)
        elif _is_usable(path):
            wanted[path] = member
        else:
            parsed.skipped[f"{path[:80]!r}, whose name is not allowed"] = 0
    paths.require_all_fit(wanted)

    app = _files(wanted)
    for path in list(filter(environment.is_env_file, app)):
        public, others = environment.public_part(app[path])
        app[path] = public
        if others:
            parsed.skipped[f"values other than VITE_* in {path}"] = others
    if _LOVABLES_SCRIPT.search(app.get("index.html", b"")):
        app["index.html"] = _LOVABLES_SCRIPT.sub(b"", app["index.html"])
        parsed.skipped["Lovable's editor script in index.html"] = 0
    if is_start and _needs_only_functions(app):
        app[MARKER] = b"# The app's server functions run in slopweb's backend.\n"
    parsed.sources.insert(0, "a TanStack Start app" if is_start else "a Vite app")
    parsed.app = app


def _files(members: Mapping[str, Member]) -> AppFiles:
    """Reads each member, one at a time. Of an asset it keeps the hash, and reads it again later."""
    entries, assets = dict[str, Content](), dict[str, Member]()
    for path, member in members.items():
        entries[path] = content = member.read()
        if may_be_asset(path) and is_asset(content, len(content)):
            entries[path] = asset = Asset(blob_hash(content), len(content))
            assets[asset.hash] = member

    def read_again(digest: str) -> bytes:
        with suppress(OSError):
            if blob_hash(content := assets[digest].read()) == digest:
                return content
        raise UnreadableError(f"{assets[digest].path} changed during the import. Try again.")

    return AppFiles(entries, read_again)


def _needs_only_functions(app: AppFiles) -> bool:
    """An app that also uses Supabase gets its functions when that moves in."""
    code = (content for path, content in app.sources().items() if path.startswith("src/"))
    has_functions = any(b"createServerFn(" in content for content in code)
    return has_functions and b'"@supabase/' not in app[MANIFEST] and MARKER not in app


def _require_vite_and_react(members: Mapping[str, Member]) -> bool:
    """Returns whether it is a TanStack Start app, which has no index.html."""
    try:
        manifest = lenient.table(json.loads(members[MANIFEST].read()))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(f"{MANIFEST} is not valid JSON: {error}.") from None
    names = lenient.table(manifest.get("dependencies")) | lenient.table(
        manifest.get("devDependencies")
    )
    for frameworks, why in ((_SERVER_RENDERED, " It renders on a server."), (_OTHER, "")):
        if framework := next((title for name, title in frameworks.items() if name in names), None):
            raise UnreadableError(
                f"This app is made with {framework}, which is not supported yet.{why} "
                "slopweb runs React apps that are made with Vite or TanStack Start."
            )
    if "react" not in names:
        raise UnreadableError(f"Its {MANIFEST} has no react. Other apps are not supported yet.")
    if START not in names and "index.html" not in members:
        raise UnreadableError(f"There is no index.html beside its {MANIFEST}, as a Vite app has.")
    if START in names and "index.html" not in members and not _ROUTERS & members.keys():
        raise UnreadableError("There is no src/router.tsx, as a TanStack Start app has.")
    return START in names


def _is_usable(path: str) -> bool:
    try:
        return paths.app_path(path) == path
    except paths.PathError:
        return False
