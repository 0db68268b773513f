"""Fits an app's functions to run here, and turns off those that cannot."""

import re
from collections.abc import Mapping

from slopweb.app_files import AppFiles
from slopweb.moving import function_imports, literals
from slopweb.moving.addresses import Addresses, Variables
from slopweb.moving.changes import Changes, listed, text_of
from slopweb.moving.outside import SCRIPT, Files
from slopweb.preview.bundler import Bundler
from slopweb.supabase_layout import CONFIG, FUNCTIONS

_ENTRY = re.compile(rf"{FUNCTIONS}([A-Za-z0-9][\w-]*)/index\.(ts|tsx|js|mjs)")
_IMPORT_MAP = re.compile(r".*/(deno\.json|import_map\.json)")
_EMPTY_PAGE = {"index.html": b'<script type="module" src="/empty.js"></script>', "empty.js": b""}
_IN_FUNCTIONS = Variables(
    'Deno.env.get("SUPABASE_URL")',
    'Deno.env.get("SUPABASE_ANON_KEY")',
    'Deno.env.get("SUPABASE_SERVICE_ROLE_KEY")',
)
_VARIABLE = re.compile(r"""(?:\benv\.get\(\s*["'`]|\bprocess\.env\.)([A-Za-z_]\w*)\b(?!\$)""")
_GIVEN = re.compile(
    r"SUPABASE_(URL|ANON_KEY|SERVICE_ROLE_KEY)|AI_(BASE_URL|API_KEY|MODEL)|MAIL_(URL|API_KEY)"
)
_MAPPED = {
    "RESEND_API_KEY": "Mail that its functions send through Resend goes through slopweb's mail, "
    "so RESEND_API_KEY is not needed.",
    "LOVABLE_API_KEY": "Calls to Lovable's AI gateway go to your model, so LOVABLE_API_KEY is not "
    "needed. AI is off until the owner allows it in Data.",
}
_SECTION = r"""^[ \t]*\[functions\.["']?{}["']?\][^\n]*\n?((?:(?![ \t]*\[)[^\n]*\n?)*)"""
_ENABLED = re.compile(r"^[ \t]*enabled[ \t]*=[ \t]*(\w+).*\n?", re.MULTILINE)


def fit(app: Files, addresses: Addresses) -> Changes:
    """Rewrites the imports that have a twin on npm, and the old project's URL and keys."""
    changes = Changes()
    for path in (path for path in app if path.startswith(FUNCTIONS)):
        before = text_of(app[path])
        if SCRIPT.fullmatch(path):
            after = function_imports.script_with_twins(before)
            changes.write(path, before, addresses.in_script(path, after, _IN_FUNCTIONS))
        elif _IMPORT_MAP.fullmatch(path):
            changes.write(path, before, function_imports.import_map_with_twins(before))
    return changes


def enabled(app: Files) -> dict[str, dict[str, str]]:
    """Returns each function that is not turned off, with the scripts that it is made of."""
    config, found = text_of(app.get(CONFIG, b"")), {}
    for entry in filter(None, map(_ENTRY.fullmatch, sorted(app))):
        section = _section(config, entry[1])
        if not (section and _ENABLED.findall(section[1]) == ["false"]):
            found[entry[1]] = _scripts_from(entry[0], app)
    return found


async def unbuildable(app: Files, bundler: Bundler) -> dict[str, str]:
    """Builds each function alone, in an empty page, and returns the error of each that fails."""
    reasons, names = {}, list(enabled(app))
    shared = AppFiles.of(app).only(lambda path: path.startswith(("supabase/", "src/")))
    for name in names:
        others = turn_off(app, {other: "" for other in names if other != name})
        if isinstance(built := await bundler.build(others.applied_to(shared | _EMPTY_PAGE)), list):
            reasons[name] = built[0].message
    return reasons


def turn_off(app: Files, reasons: Mapping[str, str]) -> Changes:
    changes = Changes()
    before = config = text_of(app.get(CONFIG, b""))
    for name, reason in reasons.items():
        if section := _section(config, name):
            head, rest = config[: section.start(1)].rstrip("\n"), config[section.end() :]
            config = f"{head}\nenabled = false\n{_ENABLED.sub('', section[1])}{rest}"
        else:
            config = f"{config.rstrip()}\n\n[functions.{name}]\nenabled = false\n".lstrip()
        changes.skipped.append(f"the function {name}, which is turned off in {CONFIG}. {reason}")
    changes.write(CONFIG, before, config)
    return changes


def needs(app: Files) -> Changes:
    """Says which secrets the functions read, and which services slopweb stands in for."""
    scripts = (script for one in enabled(app).values() for script in one.values())
    names = {name for one in scripts for name in _VARIABLE.findall(literals.without_comments(one))}
    secrets = sorted(name for name in names - _MAPPED.keys() if not _GIVEN.fullmatch(name))
    remarks = [remark for name, remark in _MAPPED.items() if name in names]
    if secrets:
        remarks.insert(
            0, f"Its functions need these secrets, which you set in Data: {', '.join(secrets)}."
        )
    if working := enabled(app):
        remarks.insert(0, f"Its functions run here: {listed(working)}.")
    return Changes(remarks=remarks, secrets=secrets)


def _section(config: str, name: str) -> re.Match[str] | None:
    return re.search(_SECTION.format(re.escape(name)), config, re.MULTILINE)


def _scripts_from(entry: str, app: Files) -> dict[str, str]:
    scripts, waiting = dict[str, str](), [entry]
    while waiting:
        if (path := waiting.pop()) not in scripts:
            scripts[path] = text_of(app[path])
            named = function_imports.imports(scripts[path])
            waiting += filter(None, (function_imports.file_of(one, path, app) for one in named))
    return scripts
