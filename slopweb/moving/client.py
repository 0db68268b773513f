"""Points an app's pages at the backend that slopweb gives it."""

import re

from slopweb.moving import literals, outside
from slopweb.moving.addresses import Addresses, Variables
from slopweb.moving.changes import Changes, listed, text_of
from slopweb.moving.outside import Files
from slopweb.preview import environment
from slopweb.supabase_layout import VARIABLES

_KEY = "import.meta.env.VITE_SUPABASE_PUBLISHABLE_KEY"
# Whatever a page holds is public, so it never gets the service key.
_IN_PAGES = Variables("import.meta.env.VITE_SUPABASE_URL", _KEY, _KEY)
_READ = re.compile(r"""import\.meta\.env(?:\??\.(VITE_\w+)|\[["'](VITE_\w+)["']\])""")
_URL_NAME = re.compile(r"VITE_(\w+_)?SUPABASE_(PROJECT_|API_)?URL")
_KEY_NAME = re.compile(r"VITE_(\w+_)?SUPABASE_(\w+_)?(KEY|ANON)")
_SETTING = re.compile(r"^[ \t]*(?:export[ \t]+)?(VITE_\w+)[ \t]*=(.*)\n?", re.MULTILINE)


def point_here(app: Files, addresses: Addresses) -> Changes:
    changes, values = Changes(), environment.variables(app, "development")
    values = environment.variables(app, "production") | values

    def variable(read: re.Match[str]) -> str:
        name = read[1] or read[2]
        if name in VARIABLES:
            return read[0]
        by_name = _IN_PAGES.url if _URL_NAME.fullmatch(name) else _KEY_NAME.fullmatch(name) and _KEY
        return addresses.in_value(values.get(name, ""), _IN_PAGES) or by_name or read[0]

    def setting(line: re.Match[str]) -> str:
        return "" if line[1] in VARIABLES or addresses.in_value(line[2], _IN_PAGES) else line[0]

    exposing, linking, left = set(), set(), set()
    for path in _sources(app):
        before = after = text_of(app[path])
        if environment.is_env_file(path):
            after = _SETTING.sub(setting, before)
        elif outside.SCRIPT.fullmatch(path) and not path.startswith("public/"):
            after = addresses.in_script(path, _READ.sub(variable, before), _IN_PAGES)
        changes.write(path, before, after)
        if addresses.has_service_key(before):
            exposing.add(path)
        if after != before and any(f"{host}/storage/" in before for host in addresses.hosts):
            linking.add(path)
        if any(
            host in after and host in literals.without_comments(after) for host in addresses.hosts
        ):
            left.add(path)
    told = {
        "Its service key was in {}, where visitors could read it. Pages get only the public key "
        "here. Change that key at Supabase.": exposing,
        "Stored files do not come along. Upload those that are linked in {}.": linking,
        "The old project's address is still written in {}.": left,
    }
    changes.remarks += [text.format(listed(paths)) for text, paths in told.items() if paths]
    return changes


def _sources(app: Files) -> list[str]:
    """Returns the files that make the pages. Beside a `src/`, other scripts are tools for Node."""
    has_src = any(path.startswith("src/") for path in app)
    return [
        path
        for path in filter(outside.can_name_hosts, app)
        if path.startswith(("src/", "public/"))
        or not (outside.SCRIPT.fullmatch(path) and (has_src or ".config." in path))
    ]
