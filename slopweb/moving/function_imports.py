"""Reads a function's imports, and replaces those of URLs with their twins on npm."""

import posixpath
import re
from collections.abc import Container

from slopweb.moving import literals

_IMPORT = re.compile(r"""(?:\bfrom|\bimport)\s*\(?\s*["']([^"'\n]+)["']""")
_USELESS = re.compile(
    r"""^[ \t]*import\s*(?:\{\s*crypto\s*\}\s*from\s*)?["']https://deno\.land/"""
    r"""(?:x/xhr|(?:x/dotenv|std)(?:@[\w.]+)?/(?:dotenv/)?load\.ts|std(?:@[\w.]+)?/crypto/)"""
    r"""[^"'\n]*["'];?[ \t]*\r?\n?""",
    re.MULTILINE,
)
"""Imports of what a function has anyway: `fetch`, its variables, and the global `crypto`."""
_QUOTED_URL = re.compile(r'"([^"\n]+)"')
_ON_DENO_LAND = re.compile(r"https://deno\.land/x/(\w+)(?:@v?([\w.-]+))?/(?:mod|index)\.[jt]s")
_ON_JSR = re.compile(r"jsr:(@[\w-]+/[\w-]+)(?:@([\w.^~-]+))?")
_ON_A_CDN = re.compile(
    r"https://(?:cdn\.skypack\.dev|esm\.run|unpkg\.com|cdn\.jsdelivr\.net/npm|jspm\.dev)/"
    r"((?:@[\w.-]+/)?[\w.-]+(?:@[\w.^~-]+)?(?:/[\w.-]+)*)(?:/\+esm)?(?:\?.*)?"
)
_OF_NODE = re.compile(r"https://deno\.land/std(?:@[\w.]+)?/node/([\w/]+)\.ts")
_TWINS = {
    "zod": "zod",
    "hono": "hono",
    "jose": "jose",
    "openai": "openai",
    "nanoid": "nanoid",
    "grammy": "grammy",
    "postgresjs": "postgres",
    "@hono/hono": "hono",
    "@panva/jose": "jose",
    "@openai/openai": "openai",
    "@zod/zod": "zod",
}
"""The modules of deno.land/x and JSR that npm has too, with the same exports."""


def script_with_twins(script: str) -> str:
    return _IMPORT.sub(_with_twin, _USELESS.sub("", script))


def import_map_with_twins(import_map: str) -> str:
    return _QUOTED_URL.sub(_with_twin, import_map)


def imports(script: str) -> list[str]:
    return _IMPORT.findall(literals.without_comments(script))


def file_of(specifier: str, importer: str, paths: Container[str]) -> str | None:
    """Returns the app's file that a relative import names."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
    candidates = (path + ending for ending in ("", ".ts", ".js", "/index.ts"))
    return next((one for one in candidates if specifier[0] == "." and one in paths), None)


def _with_twin(found: re.Match[str]) -> str:
    return found[0].replace(found[1], _twin_of(found[1]))


def _twin_of(url: str) -> str:
    if (found := _ON_DENO_LAND.fullmatch(url) or _ON_JSR.fullmatch(url)) and found[1] in _TWINS:
        # The two registries number nanoid's releases differently.
        version = f"@{found[2]}" if found[2] and found[1] != "nanoid" else ""
        return f"npm:{_TWINS[found[1]]}{version}"
    if found := _ON_A_CDN.fullmatch(url):
        return f"npm:{found[1]}"
    return f"node:{found[1]}" if (found := _OF_NODE.fullmatch(url)) else url
