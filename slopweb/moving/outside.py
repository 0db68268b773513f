"""Finds the Supabase project that an app talks to, and hides its address from a preview."""

import re
from collections.abc import Collection, Mapping

from slopweb.preview import environment
from slopweb.preview.dependencies import MANIFEST
from slopweb.supabase_layout import has_backend

Files = Mapping[str, bytes]

FOLDER = "supabase/"
NOWHERE = "not-connected.invalid"
"""No resolver answers for a name under `invalid`."""
SCRIPT = re.compile(r".*\.[cm]?[jt]sx?")

_NOT_FOR_BROWSERS = re.compile(r"(supabase|scripts|server|api|netlify|docs|tests?|e2e)/|\.\w+/")
_HOSTED = re.compile(r"//([a-z0-9-]+)\.(?:functions\.)?supabase\.(co|in)\b(?!/storage/)")
_ANY_HOSTED = re.compile(rb"\.supabase\.(?:co|in)\b")
_NAMED = re.compile(
    r"""(?:supabase\w{0,20}url["']?\s*[:=][^\n"'`;,]{0,99}|createClient(?:<\w+>)?\(\s*)"""
    r"""["'`]https?://([\w.-]+(?::\d+)?)(?=["'`/])""",
    re.IGNORECASE,
)
_URL_VARIABLE = re.compile(r"VITE_\w*SUPABASE\w*_URL")
_AUTHORITY = re.compile(r"https?://([\w.-]+(?::\d+)?)")


def uses_supabase(paths: Collection[str], manifest: bytes) -> bool:
    """Returns whether an app has Supabase's client or folder, and no backend here."""
    has_signs = b'"@supabase/' in manifest or any(path.startswith(FOLDER) for path in paths)
    return has_signs and not has_backend(paths)


def can_move_in(app: Files) -> bool:
    return uses_supabase(app, app.get(MANIFEST, b""))


def is_for_browsers(path: str) -> bool:
    """Returns whether a file is source that can end up in the app's pages."""
    is_source = SCRIPT.fullmatch(path) or path.endswith((".html", ".css", ".json"))
    return bool(is_source) and not (_NOT_FOR_BROWSERS.match(path) or path.endswith("-lock.json"))


def can_name_hosts(path: str) -> bool:
    return is_for_browsers(path) or environment.is_env_file(path)


def hosts(app: Files) -> list[str]:
    """Returns the hosts, with any port, of the Supabase projects that an app's pages talk to.

    A project of which they only show a stored file does not count.
    """
    found: set[str] = set()
    for path in filter(is_for_browsers, app):
        if b"supabase" in app[path].lower():
            text = app[path].decode(errors="replace")
            found.update(_NAMED.findall(text), _hosted_in(text))
    for mode in ("development", "production"):
        for name, value in environment.variables(app, mode).items():
            found.update(_hosted_in(value))
            if _URL_VARIABLE.fullmatch(name):
                found.update(_AUTHORITY.findall(value))
            elif name == "VITE_SUPABASE_PROJECT_ID" and re.fullmatch(r"[a-z0-9-]+", value):
                found.add(f"{value}.supabase.co")
    return sorted(found)


def without_addresses(content: bytes, withheld: Collection[str]) -> bytes:
    """Returns a built file in which these hosts, and all of Supabase's, lead nowhere.

    A Content-Security-Policy can only list what is allowed, and an app may need any other host. A
    page that lacks the address cannot reach it by any kind of request.
    """
    content = _ANY_HOSTED.sub(f".{NOWHERE}".encode(), content)
    for host in withheld:
        whole = rb"(?<=//)%s(?![\w.:-])" % re.escape(host.encode())
        content = re.sub(whole, NOWHERE.encode(), content)
    return content


def _hosted_in(text: str) -> list[str]:
    return [f"{name}.supabase.{ending}" for name, ending in _HOSTED.findall(text)]
