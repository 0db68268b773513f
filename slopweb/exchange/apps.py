"""Finds a Vite and React app among files, and takes what belongs to it."""

import json
import posixpath
import re
from collections.abc import Mapping

from slopweb.exchange import lenient
from slopweb.exchange.archives import Member
from slopweb.exchange.parsed import ParsedImport, UnreadableError, too_large
from slopweb.preview import environment
from slopweb.preview.dependencies import MANIFEST
from slopweb.store.apps import paths

MAX_ASSET = 25_000_000

_SERVER_RENDERED = {
    "@tanstack/react-start": "TanStack Start",
    "@tanstack/start": "TanStack Start",
    "@lovable.dev/vite-tanstack-config": "TanStack Start",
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
_NOT_SOURCE = re.compile(r"(dist|\.vite|\.vercel|\.netlify)/|(.*/)?(\.npmrc|\.yarnrc\.yml)$")
"""Build output, and files that can hold a registry's token."""
_LOVABLES_SCRIPT = re.compile(
    rb"(?:[ \t]?<!--[^<>]{0,99}DO NOT REMOVE THIS SCRIPT[^<>]{0,99}-->\s*)?"
    rb"<script[^<>]{0,99}cdn\.gpteng\.co/gptengineer\.js[^<>]{0,99}>\s*</script>"
)


def root_of(members: Mapping[str, Member]) -> str | None:
    """Returns the folder of the app, with its slash, if there is one."""
    roots = [
        path.removesuffix(MANIFEST) for path in members if posixpath.basename(path) == MANIFEST
    ]
    roots = [root for root in roots if f"{root}index.html" in members] or roots
    roots.sort(key=lambda root: root.count("/"))
    if len(roots) > 1 and roots[0].count("/") == roots[1].count("/"):
        raise UnreadableError(f"It holds several apps, in {roots[0]} and {roots[1]}. Import one.")
    return roots[0] if roots else None


def read(members: Mapping[str, Member], parsed: ParsedImport) -> None:
    """Reads an app's files into `parsed`. `members` are keyed by their paths in the app."""
    _require_vite_and_react(members)
    wanted = {}
    for path, member in members.items():
        if found := _NOT_SOURCE.match(path):
            parsed.skipped[found[1] or found[3]] = 0
        elif member.size > MAX_ASSET:
            raise too_large(path, MAX_ASSET)
        elif _is_usable(path):
            wanted[path] = member
        else:
            parsed.skipped[f"{path[:80]!r}, whose name is not allowed"] = 0
    paths.require_all_fit(wanted)

    app = {path: member.read() for path, member in wanted.items()}
    for path in filter(environment.is_env_file, app):
        public, others = environment.public_part(app[path])
        app[path] = public
        if others:
            parsed.skipped[f"values other than VITE_* in {path}"] = others
    app["index.html"], had_script = _LOVABLES_SCRIPT.subn(b"", app["index.html"])
    if had_script:
        parsed.skipped["Lovable's editor script in index.html"] = 0
    if any(path.startswith("supabase/functions/") for path in app):
        parsed.remarks.append("Its Supabase functions are kept as files. They do not run here.")
    parsed.sources.insert(0, "a Vite app")
    parsed.app = app


def _require_vite_and_react(members: Mapping[str, Member]) -> None:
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
                "slopweb runs Vite and React apps that live wholly in the browser."
            )
    if "react" not in names:
        raise UnreadableError(f"Its {MANIFEST} has no react. Other apps are not supported yet.")
    if "index.html" not in members:
        raise UnreadableError(f"There is no index.html beside its {MANIFEST}, as a Vite app has.")


def _is_usable(path: str) -> bool:
    try:
        return paths.app_path(path) == path
    except paths.PathError:
        return False
