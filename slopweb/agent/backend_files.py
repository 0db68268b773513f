"""The files that give an app a backend, and the guide that the model gets with them."""

from dataclasses import replace
from importlib.resources import files as package_files

from slopweb.agent.journal import Journal, note
from slopweb.agent.outcomes import Files
from slopweb.preview.dependencies import MANIFEST, Manifest
from slopweb.store.apps import files
from slopweb.supabase_layout import CLIENT, MARKER, has_backend

PACKAGE, VERSION = "@supabase/supabase-js", "2.120.1"
GUIDE = package_files("slopweb.agent").joinpath("backend_guide.md").read_text(encoding="utf-8")

_TOPIC = "backend"
_FILES = {
    CLIENT: b"""import { createClient } from "@supabase/supabase-js";
import type { Database } from "./types";

export const supabase = createClient<Database>(
  import.meta.env.VITE_SUPABASE_URL,
  import.meta.env.VITE_SUPABASE_PUBLISHABLE_KEY,
);
""",
    MARKER: b"""# With this file, slopweb runs the app's backend.
#
# To run the app on Supabase instead, apply the migrations there:
#   npx supabase link && npx supabase db push
# Then set VITE_SUPABASE_URL and VITE_SUPABASE_PUBLISHABLE_KEY in .env.
# The rows are not in an export of the app. Take them out as SQL, in slopweb's Data pane.
""",
}


def missing(app: Files) -> dict[str, bytes]:
    """Returns the files that an app still needs for a backend, besides its migrations and types."""
    needed = {path: content for path, content in _FILES.items() if path not in app}
    if PACKAGE not in (manifest := Manifest(app)).dependencies:
        needed[MANIFEST] = manifest.with_dependency(PACKAGE, VERSION)
    return needed


async def give_guide(journal: Journal) -> None:
    """Appends the guide, once the app has a backend, unless the conversation has it."""
    if any(entry.topic == _TOPIC for entry in await journal.transcript()):
        return
    if has_backend(await journal.db.read(files.listing, journal.lease.project_id)):
        await journal.record(entries=[replace(note(GUIDE.strip()), topic=_TOPIC)])
